package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"syscall"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	// slowDial is how long a host that is serving other connections may take to accept a new one.
	slowDial = 2 * time.Second
	askEvery = 5 * time.Millisecond
)

var (
	// errHostFull sends a request back to wait for its turn. Nothing of it has left.
	errHostFull = errors.New("the host takes no more connections")
	errNoNeed   = errors.New("the request has found another connection")
)

func (p *pool) dialPlain(ctx context.Context, _, address string) (net.Conn, error) {
	return p.dialFor(ctx, address, false)
}

func (p *pool) dialTLS(ctx context.Context, _, address string) (net.Conn, error) {
	return p.dialFor(ctx, address, true)
}

// dialFor finds a new connection for the request in ctx. The address is its host's, or a proxy's.
// Meanwhile net/http gives the request any connection that comes free.
func (p *pool) dialFor(ctx context.Context, address string, secure bool) (net.Conn, error) {
	s := sendingOf(ctx)
	h := s.host
	if spare := p.takeSpare(h, s.repeatable); spare != nil {
		return spare, nil
	}
	h.dials <- struct{}{}
	defer func() { <-h.dials }()
	if err := p.awaitRoom(s); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := p.watchDial(ctx, h, cancel)
	defer watch.Stop()
	opened, err := p.openCounted(ctx, h, address, secure)
	if err == nil {
		return opened, nil
	}
	p.awaitOtherDials(ctx, h)
	if errors.Is(context.Cause(ctx), errHostFull) || p.turnsAway(h, err) {
		return nil, errHostFull
	}
	return nil, err
}

// awaitOtherDials is for a dial that has failed. How the others fare shows whether the host is full or down.
func (p *pool) awaitOtherDials(ctx context.Context, h *host) {
	undecided := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return h.opening > 0 && !h.serving(time.Now())
	}
	for began := time.Now(); undecided() && ctx.Err() == nil && time.Since(began) < slowDial; {
		time.Sleep(askEvery)
	}
}

// awaitRoom counts a connection that is about to be opened, unless it is no longer wanted.
// Requests never outnumber the limit, so it waits only for dials that have lost theirs.
func (p *pool) awaitRoom(s *sending) error {
	for !s.connected.Load() {
		counted, err := p.makeRoom(s.host)
		if counted || err != nil {
			return err
		}
		time.Sleep(askEvery)
	}
	return errNoNeed
}

func (p *pool) makeRoom(h *host) (counted bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.ceiling > 0 && h.admitted > h.ceiling {
		return false, errHostFull
	}
	if front := p.conns.Front(); p.open >= p.limit && front != nil && front.Value.(*conn).idle() {
		p.drop(front.Value.(*conn))
	}
	return p.count(h), nil
}

// count is false at the limit. It needs the lock.
func (p *pool) count(h *host) bool {
	if p.open >= p.limit {
		return false
	}
	p.open++
	h.open++
	h.opening++
	return true
}

// watchDial gives up a dial that hangs because the host is full.
func (p *pool) watchDial(ctx context.Context, h *host, cancel context.CancelCauseFunc) *time.Timer {
	return time.AfterFunc(slowDial, func() {
		for ctx.Err() == nil {
			if p.turnsAway(h, context.DeadlineExceeded) {
				cancel(errHostFull)
			}
			select {
			case <-ctx.Done():
			case <-time.After(slowDial):
			}
		}
	})
}

// turnsAway reports whether a dial failed only for want of room, here or at the host, and notes it if so.
func (p *pool) turnsAway(h *host, err error) bool {
	_, refused := errors.AsType[Refusal](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if refused || untrusted {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		p.dropIdle(func(*conn) bool { return true })
		h.noteFull(h.busy, now)
		return true
	}
	if h.ceiling == 0 || now.Sub(h.fullAt) > tendEvery {
		// Connections that the request cannot use may be what fills the host.
		p.dropIdle(func(c *conn) bool { return c.host == h && now.Sub(c.since) > briefIdle })
	}
	if !h.serving(now) {
		return false
	}
	h.noteFull(h.busy, now)
	return true
}

// openCounted opens a connection that count has allowed for.
func (p *pool) openCounted(ctx context.Context, h *host, address string, secure bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		h.opening--
	}()
	raw, err := p.connect(ctx, "tcp", address)
	p.mu.Lock()
	if err != nil {
		p.open--
		h.open--
		p.mu.Unlock()
		return nil, err
	}
	c := &conn{Conn: raw, pool: p, host: h, since: time.Now(), opening: secure}
	c.listed = p.conns.PushBack(c)
	p.mu.Unlock()
	if !secure {
		return c, nil
	}
	return p.handshake(ctx, c, address)
}

func (p *pool) handshake(ctx context.Context, c *conn, address string) (net.Conn, error) {
	config := cmp.Or(c.host.ownTLS, p.tls).Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	secured := tls.Client(c, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c.opening = false
	c.since = time.Now()
	c.host.multiplexes = secured.ConnectionState().NegotiatedProtocol == "h2"
	// Only a server that has taken the connection out of its backlog shakes hands.
	c.proven = true
	c.host.lastAnswer = c.since
	return secured, nil
}
