package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"belfry/internal/capacity"
)

// longestIdle carries a session through a burst or a for_each, and then frees the server of it.
const longestIdle = 10 * time.Second

// A Pool is the connection.Live of a database. A session goes from one query to another only after it has been reset.
type Pool struct {
	name    string
	dialect *Dialect
	target  Target
	slots   *capacity.Slots[int64]

	mu   sync.Mutex
	idle []*idleSession
}

type idleSession struct {
	Session
	expiry *time.Timer
}

func newPool(name string, dialect *Dialect, target Target, sessions int) *Pool {
	return &Pool{name: name, dialect: dialect, target: target, slots: capacity.NewSlots[int64](sessions)}
}

// Query runs a statement once it has its turn. Turns are shared among holders, such as flows.
// The result is returned beside an error too, for its log.
func (p *Pool) Query(ctx context.Context, holder int64, query Query) (*Result, error) {
	if query.Preview && !query.Begins("select", "with", "values", "table", "show", "explain", "describe", "desc") {
		return &Result{}, ErrNotReadOnly
	}
	if err := p.slots.Await(ctx, "a connection to "+p.name, p.slots.Take(holder)); err != nil {
		return &Result{}, err
	}
	capacity.Begun(ctx)
	rows := newCollector(ctx, query)
	defer rows.discard()
	err := p.run(ctx, holder, query, rows)
	if query.Preview && errors.Is(err, errTooManyRows) {
		rows.result.More = true
		err = nil
	}
	if err == nil {
		err = rows.load(ctx)
	}
	return rows.result, err
}

// run gives the slot back, so that nobody waits for it while the result waits for memory.
func (p *Pool) run(ctx context.Context, holder int64, query Query, rows *Collector) error {
	defer p.slots.Release(holder)
	if session := p.takeIdle(); session != nil {
		err := p.runOn(ctx, session, query, rows)
		// The server may have closed the session while it was idle.
		if failure, ok := errors.AsType[*Failure](err); !ok || !failure.Unsent {
			return err
		}
	}
	session, err := p.connect(ctx)
	if err != nil {
		return err
	}
	return p.runOn(ctx, session, query, rows)
}

func (p *Pool) runOn(ctx context.Context, session Session, query Query, rows *Collector) error {
	err := session.Run(ctx, query, rows)
	resetting, cancel := context.WithTimeout(ctx, StopTimeout)
	defer cancel()
	// After a failure, a request to stop may still be on its way, and must not meet another's query.
	if err == nil && ctx.Err() == nil && session.Reset(resetting) && resetting.Err() == nil {
		p.putIdle(session)
	} else {
		session.Close()
	}
	return err
}

func (p *Pool) connect(ctx context.Context) (Session, error) {
	ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	return p.dialect.Connect(ctx, p.target)
}

func (p *Pool) takeIdle() Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	newest := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	newest.expiry.Stop()
	return newest.Session
}

func (p *Pool) putIdle(session Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := &idleSession{Session: session}
	idle.expiry = time.AfterFunc(longestIdle, func() {
		if p.forget(idle) {
			session.Close()
		}
	})
	p.idle = append(p.idle, idle)
}

// forget reports whether the session was still idle.
func (p *Pool) forget(idle *idleSession) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.idle, idle)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	return i >= 0
}

// Test implements connection.Live.
func (p *Pool) Test(ctx context.Context) (string, error) {
	session, err := p.connect(ctx)
	if err != nil {
		return "", err
	}
	defer session.Close()
	server, encrypted, err := session.Describe(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Signed in to %s as %s. %s", server, p.target.User, p.target.words(encrypted)), nil
}

// Close implements connection.Live.
func (p *Pool) Close() {
	for session := p.takeIdle(); session != nil; session = p.takeIdle() {
		session.Close()
	}
}
