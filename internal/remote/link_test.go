//go:build linux

package remote

import (
	"bufio"
	"errors"
	"net"
	"testing"
	"time"

	"belfry/internal/remote/sshtest"
)

func TestAHostThatTurnsNewcomersAwayIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Settings: []string{"MaxStartups 1"}})
	loiterer, err := net.Dial("tcp", r.Address)
	r.must(err)
	_, err = bufio.NewReader(loiterer).ReadString('\n')
	r.must(err)
	connected := make(chan error, 1)
	go func() {
		_, err := r.host.connect(t.Context())
		connected <- err
	}()
	r.eventually("it has been turned away", func() bool { return r.Connections() > 2 })
	r.must(loiterer.Close())
	r.must(<-connected)
}

func TestALinkThatGoesSilentIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	l, err := r.host.connect(t.Context())
	r.must(err)
	go func() {
		for ; l.ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			l.mu.Lock()
			l.active = time.Now().Add(-longestSilence)
			l.mu.Unlock()
		}
	}()
	_, err = l.ask(t.Context(), "sleep 300")
	r.same(errors.Is(err, ErrDropped), true)
	r.same(r.run(script("echo again")).log, "again\n")
}
