// Package remote runs jobs on other hosts over SSH, where they go on without Belfry.
//
// A Host has one connection with one session: a shell (agent.sh) that answers requests for all of its jobs. So any number of
// them stay within sshd's limits. Each job is a folder on the host, with a supervisor (supervisor.sh) that keeps its
// timeout, its output and its result. Values travel only through that shell's standard input and files in that folder.
//
// A job is staged and then begun, and the caller stores the Job in between. Beginning is safe to repeat and never makes
// the folder, so a job runs once even if a request arrives late over a connection that was given up.
package remote

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// redialAfter is how long a failure to connect stands for all who ask, so that a burst does not hammer a host.
const redialAfter = time.Second

var errClosed = errors.New("the connection has been closed")

// Config says how to reach a host.
type Config struct {
	// Address is its name and port.
	Address string
	User    string
	Key     ssh.Signer
	// HostKey is who must answer. With none, nothing is sent.
	HostKey Pin
	Dial    func(ctx context.Context, address string) (net.Conn, error)
}

// A Host connects when it is first needed, and again whenever that connection is gone. It is safe for concurrent use.
type Host struct {
	config Config
	// ctx ends at Close.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu     sync.Mutex
	latest *dialing
}

// A dialing is one try at connecting, which all who come meanwhile share. Its fields are set once done is closed.
type dialing struct {
	done  chan struct{}
	link  *link
	err   error
	ended time.Time
}

// NewHost returns a Host that has not connected yet.
func NewHost(config Config) *Host {
	h := &Host{config: config}
	h.ctx, h.cancel = context.WithCancelCause(context.Background())
	return h
}

// Account names the account and the host, as in "deploy@web-1:22".
func (h *Host) Account() string { return h.config.User + "@" + h.config.Address }

// Close drops the connection. Jobs go on.
func (h *Host) Close() { h.cancel(errClosed) }

func (h *Host) connect(ctx context.Context) (*link, error) {
	h.mu.Lock()
	if h.latest == nil || h.latest.spent() {
		h.latest = h.startDialing()
	}
	d := h.latest
	h.mu.Unlock()
	select {
	case <-d.done:
		return d.link, d.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (h *Host) startDialing() *dialing {
	d := &dialing{done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.link, d.err = dial(h.ctx, h.config)
		d.ended = time.Now()
	}()
	return d
}

func (d *dialing) spent() bool {
	select {
	case <-d.done:
	default:
		return false
	}
	if d.err != nil {
		return time.Since(d.ended) > redialAfter
	}
	return d.link.ctx.Err() != nil
}
