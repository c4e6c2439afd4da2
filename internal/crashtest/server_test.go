//go:build linux

package crashtest

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

func TestKillingTheServerMidBurst(t *testing.T) {
	t.Parallel()
	const flows = 300
	s := newSite(t, store.Options{Dir: t.TempDir()})
	s.publish(flows, 2*time.Second)
	s.resume()
	for _, into := range []int{flows + flows/3, flows + 1} {
		killAt, reached, killed := s.count()+into, make(chan struct{}), make(chan struct{})
		s.mu.Lock()
		s.onRequest = func(number int) {
			if number == killAt {
				close(reached)
			}
			if number >= killAt {
				<-killed
			}
		}
		s.mu.Unlock()
		running := s.serve()
		<-reached
		running.kill()
		close(killed)
	}
	s.serve()
	s.awaitMore(flows)
	if statuses := s.settle(); statuses[ledger.Interrupted] == 0 {
		t.Error("no run was cut off, so this proved nothing")
	}
}

func TestAFullDiskLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	const flows = 40
	s := newSite(t, store.Options{Dir: t.TempDir()})
	s.publish(flows, time.Second)
	s.resume()
	running := s.serve()
	// To the server, a limit on the size of its files is a disk with no room.
	limitFiles := func(size uint64) {
		if err := unix.Prlimit(running.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Error(err)
		}
	}
	fullAt := s.count() + 2*flows + flows/2
	s.mu.Lock()
	s.onRequest = func(number int) {
		if number == fullAt {
			limitFiles(1)
		}
	}
	s.mu.Unlock()
	if body := running.awaitHealth(t, http.StatusServiceUnavailable); !bytes.Contains(body, []byte("cannot")) {
		t.Errorf("/healthz does not say what is wrong: %s", body)
	}
	limitFiles(unix.RLIM_INFINITY)
	running.awaitHealth(t, http.StatusOK)
	s.awaitMore(2 * flows)
	if statuses := s.settle(); statuses[ledger.Interrupted] > 0 {
		t.Errorf("results were lost: %v", statuses)
	}
}
