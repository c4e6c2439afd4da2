package sshtest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Relay is the network between a client and a host, which a test can break.
type Relay struct {
	// Address is where clients connect.
	Address string

	mu       sync.Mutex
	target   string
	down     bool
	open     []net.Conn
	accepted int
}

func newRelay(t testing.TB) *Relay {
	listener := listen(t, "127.0.0.1:0")
	r := &Relay{Address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.join(client)
		}
	}()
	return r
}

func listen(t testing.TB, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	return listener
}

func (r *Relay) lead(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = target
}

func (r *Relay) join(client net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted++
	var server net.Conn
	if !r.down {
		server, _ = net.Dial("tcp", r.target)
	}
	if server == nil {
		// A client does not try again at once after this, as it does after a hang-up.
		_, _ = client.Write(make([]byte, 4096))
		r.open = append(r.open, client)
		return
	}
	r.open = append(r.open, client, server)
	go pass(client, server)
	go pass(server, client)
}

func pass(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// Drop closes the connections that are open.
func (r *Relay) Drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		_ = conn.Close()
	}
	r.open = nil
}

// Down drops them, and lets no more through until Up.
func (r *Relay) Down() {
	r.setDown(true)
	r.Drop()
}

// Up ends Down.
func (r *Relay) Up() { r.setDown(false) }

func (r *Relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// Connections counts those that clients have made.
func (r *Relay) Connections() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accepted
}
