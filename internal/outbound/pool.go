package outbound

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	tendEvery = 250 * time.Millisecond
	// A host keeps at most keptIdle connections for longer than crowdIdle. The next burst has its own opened.
	keptIdle  = 64
	crowdIdle = 5 * time.Second
	// rememberedHosts bounds the habits and TLS sessions that are kept.
	rememberedHosts = 4096
)

// A pool opens and counts a Client's connections. net/http decides which request takes which;
// the pool keeps them under a limit, and within what each host can take.
type pool struct {
	connect func(ctx context.Context, network, address string) (net.Conn, error)
	tls     *tls.Config
	limit   int

	mu    sync.Mutex
	hosts map[origin]*host
	// habits is those of hosts that are not in use.
	habits *lru.Cache[origin, habit]
	// conns has the idle connections at its front. open counts them all, with those that are being opened.
	conns list.List
	open  int
	// bursts is those that connections are being opened for.
	bursts  []*burst
	tending bool
}

func newPool(connect func(context.Context, string, string) (net.Conn, error), limit int) *pool {
	habits, _ := lru.New[origin, habit](rememberedHosts) // The only error is a size below 1.
	return &pool{
		connect: connect,
		tls:     newTLSConfig(),
		limit:   limit,
		hosts:   map[origin]*host{},
		habits:  habits,
	}
}

// hostAt needs the lock.
func (p *pool) hostAt(o origin) *host {
	h := p.hosts[o]
	if h == nil {
		h = &host{origin: o, dials: make(chan struct{}, mostDials)}
		h.habit, _ = p.habits.Get(o)
		p.hosts[o] = h
	}
	if !p.tending {
		p.tending = true
		time.AfterFunc(tendEvery, p.tend)
	}
	return h
}

// enter asks for a request's turn at its host. The channel is nil if it has that at once.
func (p *pool) enter(o origin, turnedAway bool) (*host, chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.hostAt(o)
	return h, h.enter(turnedAway)
}

func (p *pool) giveUp(h *host, turn chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h.giveUp(turn)
}

// use notes that a request has taken a connection, in place of an earlier one or nil.
func (p *pool) use(c, earlier *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(earlier)
	c.users++
	now := time.Now()
	c.host.lastSent = now
	if c.users > 1 {
		return
	}
	c.since = now
	c.host.busy++
	if c.listed != nil {
		p.conns.MoveToBack(c.listed)
	}
}

func (p *pool) answered(c *conn, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.proven = true
	h := c.host
	h.lastAnswer = time.Now()
	if h.takes == 0 {
		h.takes = took
	}
	h.takes += (took - h.takes) / 16
}

// leave ends a request's turn. Its connection is nil if it got none.
func (p *pool) leave(h *host, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(c)
	h.admitted--
	if c != nil && c.proven {
		h.admit()
	}
}

func (p *pool) release(c *conn) {
	if c == nil {
		return
	}
	c.users--
	if c.users > 0 {
		return
	}
	c.since = time.Now()
	c.host.busy--
	switch {
	case c.listed == nil:
	case c.host.stalled > 0:
		c.host.stalled--
		p.drop(c)
	default:
		p.conns.MoveToFront(c.listed)
	}
}

// noteDropped reports whether a connection that broke was a new one to a host that is serving others, and so is full.
func (p *pool) noteDropped(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := c.host
	if c.proven || !c.closing.Load() || h.busy < 2 && !h.justAnswered(time.Now()) {
		return false
	}
	h.noteFull(h.busy-1, time.Now())
	return true
}

// noteFailure lets all who wait for a host find out at once if it is down.
func (p *pool) noteFailure(h *host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !h.serving(time.Now()) {
		h.ceiling = 0
	}
	h.admit()
}

// unlist gives a connection up. It needs the lock.
func (p *pool) unlist(c *conn) {
	c.closing.Store(true)
	if c.listed == nil {
		return
	}
	p.conns.Remove(c.listed)
	c.listed = nil
	p.open--
	c.host.open--
}

// drop closes an idle connection. If net/http is just handing it to a request, that writes nothing and takes another.
func (p *pool) drop(c *conn) {
	p.unlist(c)
	c.hangUp()
}

// dropIdle closes the idle connections that match.
func (p *pool) dropIdle(matches func(*conn) bool) {
	for c := range p.each {
		if c.idle() && matches(c) {
			p.drop(c)
		}
	}
}

// each yields the connections. The one that is yielded may be dropped, or moved to the front.
func (p *pool) each(yield func(*conn) bool) {
	for element := p.conns.Front(); element != nil; {
		next := element.Next()
		if !yield(element.Value.(*conn)) {
			return
		}
		element = next
	}
}

// tend closes what is in the way or no longer needed, and lets waiting requests try again.
func (p *pool) tend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	for o, h := range p.hosts {
		h.stalled = 0
		h.relax(now)
		if h.unused() {
			p.habits.Add(o, h.habit)
			delete(p.hosts, o)
		}
	}
	for c := range p.each {
		switch {
		case c.idle():
			p.conns.MoveToFront(c.listed)
		case !c.proven && now.Sub(c.since) > c.host.stallsAfter():
			c.host.stalled++
		}
	}
	p.dropIdle(func(c *conn) bool { return c.host.stalled > 0 || c.host.hasTooMany(c, now) })
	p.tending = len(p.hosts) > 0
	if p.tending {
		time.AfterFunc(tendEvery, p.tend)
	}
}

// hasTooMany reports whether an idle connection is left over from a burst.
func (h *host) hasTooMany(c *conn, now time.Time) bool {
	return h.expected == 0 && (c.spare || h.open-h.busy > keptIdle && now.Sub(c.since) > crowdIdle)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.bursts {
		b.calledOff = true
	}
	p.dropIdle(func(*conn) bool { return true })
}
