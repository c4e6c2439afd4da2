package outbound

import (
	"container/list"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A conn is a connection that its pool counts. It knows whether anything was written on it.
type conn struct {
	net.Conn
	pool *pool
	host *host

	gate   gate
	writes atomic.Int64
	// closing refuses writes from the moment that the pool gives the connection up.
	closing   atomic.Bool
	closeOnce sync.Once

	// The pool's lock guards the rest.

	// listed is its place in pool.conns, or nil once it is given up.
	listed *list.Element
	// users counts the requests on it. since is when the first began or, if there are none, when the last ended.
	users int
	since time.Time
	// proven says that the host has answered on it. Until then it may only be in the host's backlog.
	proven bool
	// spare is set while it waits for a burst, unknown to net/http.
	spare bool
	// opening is set during its TLS handshake.
	opening bool
}

func (c *conn) idle() bool { return c.users == 0 && !c.opening }

// unwrap finds the conn below any layers of TLS.
func unwrap(outer net.Conn) *conn {
	for {
		secure, ok := outer.(*tls.Conn)
		if !ok {
			return outer.(*conn)
		}
		outer = secure.NetConn()
	}
}

func (c *conn) Write(data []byte) (int, error) {
	if err := c.gate.pass(); err != nil {
		return 0, err
	}
	if c.closing.Load() {
		return 0, net.ErrClosed
	}
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func (c *conn) Close() error {
	c.pool.mu.Lock()
	c.pool.unlist(c)
	c.pool.mu.Unlock()
	c.hangUp()
	return nil
}

// hangUp returns only once nothing can be written any more, whoever called it first.
func (c *conn) hangUp() { c.closeOnce.Do(func() { _ = c.Conn.Close() }) }

// closedAfter reports whether the connection is closed for good with no more than so many writes.
func (c *conn) closedAfter(writes int64) bool {
	if !c.closing.Load() {
		return false
	}
	c.hangUp()
	return c.writes.Load() == writes
}
