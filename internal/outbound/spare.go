package outbound

import (
	"errors"
	"net"
	"os"
	"time"
)

// travel allows for a request's way to its host. No host is expected to close a new connection within twice that.
const travel = 500 * time.Millisecond

// A spare is a connection that was opened for a burst and has not been used.
type spare struct {
	// whole is conn with its TLS, if it has that.
	whole  net.Conn
	conn   *conn
	opened time.Time
	// stillOpen gets one answer, when the spare is taken or closed.
	stillOpen chan bool
}

// keepSpare returns nil if the connection is of no use. It needs the lock.
func (p *pool) keepSpare(h *host, opened net.Conn) *spare {
	c := unwrap(opened)
	if h.multiplexes || h.expected == 0 {
		p.drop(c)
		return nil
	}
	c.spare = true
	s := &spare{whole: opened, conn: c, opened: time.Now(), stillOpen: make(chan bool, 1)}
	h.spares = append(h.spares, s)
	return s
}

// watch waits until a spare is taken, which it reports, or until the host closes it. A host has nothing else to say yet.
func (p *pool) watch(s *spare) (taken bool) {
	_, err := s.whole.Read(make([]byte, 1))
	taken = errors.Is(err, os.ErrDeadlineExceeded)
	s.stillOpen <- taken
	return taken
}

// noteSpareClosed learns from a spare that was not taken. A host that closes one at once has no room for it.
func (p *pool) noteSpareClosed(s *spare, d *demand) {
	p.mu.Lock()
	defer p.mu.Unlock()
	byHost := s.conn.listed != nil
	p.drop(s.conn)
	if now := time.Now(); byHost && now.Sub(s.opened) < travel {
		d.failed = true
		s.conn.host.noteFull(s.conn.host.open, now)
	}
}

// takeSpare returns an open connection that the request can trust, or nil. The oldest goes first, as hosts accept them in that order.
func (p *pool) takeSpare(h *host, repeatable bool) net.Conn {
	for {
		s := p.nextSpare(h, repeatable)
		if s == nil {
			return nil
		}
		_ = s.whole.SetReadDeadline(time.Unix(1, 0)) // If it fails, the connection is closed and watch has returned.
		if <-s.stillOpen && s.whole.SetReadDeadline(time.Time{}) == nil {
			return s.whole
		}
	}
}

func (p *pool) nextSpare(h *host, repeatable bool) *spare {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(h.spares) > 0 {
		s := h.spares[0]
		h.spares[0] = nil
		h.spares = h.spares[1:]
		if s.conn.listed == nil {
			continue
		}
		age := time.Since(s.opened)
		h.keepsSpares = max(h.keepsSpares, age)
		// The host could close an older one while the request is on its way, unless it has kept one for longer still.
		if repeatable || age < travel || age+travel < h.keepsSpares {
			s.conn.spare = false
			s.conn.since = time.Now()
			p.conns.MoveToBack(s.conn.listed)
			return s
		}
		p.drop(s.conn)
	}
	return nil
}

// dropSpares closes those that were opened before an instant. It needs the lock.
func (p *pool) dropSpares(h *host, before time.Time) {
	for len(h.spares) > 0 && h.spares[0].opened.Before(before) {
		p.drop(h.spares[0].conn)
		h.spares[0] = nil
		h.spares = h.spares[1:]
	}
}
