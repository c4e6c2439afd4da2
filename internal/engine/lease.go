package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	heartbeat = time.Second
	leaseTerm = 10 * time.Second
	// effectMargin is how much of its lease a server must have left to begin an effect.
	effectMargin = 2 * time.Second
	// judgeAfter is how long a server must have been in touch before it revokes the leases of others:
	// after the database restarts, every lease looks lapsed.
	judgeAfter = 3 * time.Second
	// outOfTouch is how long steps go on without the database. It is longer than a lease,
	// since a restart of the database looks just like being cut off from it.
	outOfTouch = time.Minute
)

// A lease is this server's right to write for its runs: its row among the replicas, which it must keep renewing.
type lease struct {
	store *store.Store
	// clock is the host's, as the database's is no use for telling how long the database has been away.
	clock func() time.Time

	// replicaID is 0 before the server has joined, and lostID the last one that was found revoked.
	replicaID, lostID atomic.Int64
	renewed           atomic.Pointer[time.Time]
	// inTouchSince belongs to the goroutine that renews.
	inTouchSince time.Time
}

func newLease(s *store.Store, clock func() time.Time) *lease {
	return &lease{store: s, clock: clock, inTouchSince: clock()}
}

// id is the Owner of this server's runs and holds.
func (l *lease) id() int64 { return l.replicaID.Load() }

// valid reports whether the server has a lease, as far as it knows.
func (l *lease) valid() bool {
	id := l.id()
	return id != 0 && !l.wasLost(id)
}

func (l *lease) wasLost(id int64) bool { return l.lostID.Load() == id }

func (l *lease) markLost() { l.lostID.Store(l.id()) }

// age goes by the wall clock too, as the monotonic one stands still while a machine is suspended.
func (l *lease) age() time.Duration {
	now := l.clock()
	renewed := *l.renewed.Load()
	return max(now.Sub(renewed), now.Round(0).Sub(renewed))
}

// acquire takes a new lease with addReplica, which commits the server's row and returns its ID.
func (l *lease) acquire(addReplica func() (int64, error)) error {
	asked := l.clock()
	id, err := addReplica()
	if err != nil {
		return err
	}
	l.renewed.Store(&asked)
	l.replicaID.Store(id)
	return nil
}

// renew is one heartbeat. If the lease is lost by it, the server's runs must stop, and err says why.
func (l *lease) renew(ctx context.Context, running int) (lost bool, err error) {
	id := l.id()
	if l.age() > judgeAfter {
		l.inTouchSince = l.clock()
	}
	err = l.write(ctx, id, running)
	if errors.Is(err, store.ErrLeaseLost) || err != nil && l.age() > outOfTouch {
		l.lostID.Store(id)
		return true, err
	}
	return false, err
}

func (l *lease) write(ctx context.Context, id int64, running int) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm/2)
	defer cancel()
	judgesOthers := l.clock().Sub(l.inTouchSince) >= judgeAfter
	if err := l.store.SyncClock(ctx); err != nil {
		return err
	}
	asked := l.clock()
	err := l.store.WriteAsEngine(ctx, func(tx *store.EngineTx) error {
		now := ledger.At(l.store.Now())
		if err := tx.RenewLease(id, now, running); err != nil {
			return err
		}
		if !judgesOthers {
			return nil
		}
		return tx.RevokeLeases(now.Add(-leaseTerm))
	})
	if err == nil {
		l.renewed.Store(&asked)
	}
	return err
}

// mayHaveLapsed reports whether others may have been given this server's runs by the time an effect takes place.
func (l *lease) mayHaveLapsed() bool { return l.store.Shared() && l.age() > leaseTerm-effectMargin }

// await keeps a server that was frozen or cut off from any effect until it has renewed the lease with this ID.
// It fails if that lease turns out to be lost, or ctx ends.
func (l *lease) await(ctx context.Context, id int64) error {
	for {
		// The age is read first: a later lease is taken only once this one is known to be lost.
		doubtful := l.mayHaveLapsed()
		switch {
		case l.id() != id || l.wasLost(id):
			return errAbandoned
		case !doubtful:
			return nil
		case !sleep(ctx, 50*time.Millisecond, nil):
			return context.Cause(ctx)
		}
	}
}
