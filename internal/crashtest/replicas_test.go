//go:build linux

package crashtest

import (
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const replicaFlows = 30

// threeReplicas fire runs that last long enough to be in flight at any moment. No replica has room for them all.
func threeReplicas(t *testing.T, url string) (*site, map[string]*server) {
	s := newSite(t, store.Options{Dir: t.TempDir(), URL: url})
	s.onRequest = func(int) { time.Sleep(1200 * time.Millisecond) }
	s.publish(replicaFlows, time.Second)
	servers := map[string]*server{}
	for _, name := range []string{"a", "b", "c"} {
		servers[name] = s.replica(name)
	}
	s.resume()
	return s, servers
}

func (s *site) replica(name string) *server {
	return s.serve("--replica-name", name, "--max-runs", "25")
}

// awaitBusy waits until a replica has runs in flight.
func (s *site) awaitBusy(name string) (id int64) {
	apptest.Eventually(s.t, name+" is busy", func() bool {
		replicas, _ := s.store.Read(s.t.Context()).Replicas()
		i := slices.IndexFunc(replicas, func(r *store.Replica) bool { return r.Name == name && r.Running > 0 })
		if i >= 0 {
			id = replicas[i].ID
		}
		return i >= 0
	})
	return id
}

func (s *site) awaitRecovered(id int64) {
	apptest.Eventually(s.t, "its runs are recovered", func() bool {
		owned, err := s.store.Read(s.t.Context()).RunsOwnedBy(id)
		replicas, _ := s.store.Read(s.t.Context()).Replicas()
		return err == nil && len(owned) == 0 && !slices.ContainsFunc(replicas, func(r *store.Replica) bool { return r.ID == id })
	})
}

func TestReplicasUnderAKillAFreezeAndADatabaseRestart(t *testing.T) {
	t.Parallel()
	postgres := storetest.StartPostgres(t)
	s, servers := threeReplicas(t, postgres.NewDatabase(t))

	killed, frozen := s.awaitBusy("a"), s.awaitBusy("b")
	servers["a"].kill()
	s.must(servers["b"].Process.Signal(syscall.SIGSTOP))
	began := time.Now()
	s.awaitMore(2 * replicaFlows)
	s.awaitRecovered(killed)
	s.awaitRecovered(frozen)
	t.Logf("their runs were recovered after %v", time.Since(began).Round(100*time.Millisecond))
	s.must(servers["b"].Process.Signal(syscall.SIGCONT))
	servers["a"] = s.replica("a")
	s.awaitBusy("b")
	interrupted := func() (n int) {
		for _, row := range slices.Concat(s.ledger()...) {
			if row.Status == ledger.Interrupted {
				n++
			}
		}
		return n
	}
	before := interrupted()

	s.must(postgres.Stop())
	for _, running := range servers {
		running.awaitHealth(t, http.StatusServiceUnavailable)
	}
	s.must(postgres.Start())
	for _, running := range servers {
		running.awaitHealth(t, http.StatusOK)
	}
	s.awaitMore(3 * replicaFlows)
	if statuses := s.settle(); before == 0 || statuses[ledger.Interrupted] != before {
		t.Errorf("%d runs were cut off with their replicas, and %d by the database's restart", before, statuses[ledger.Interrupted]-before)
	}
}

func TestARollingRestartInterruptsNothing(t *testing.T) {
	t.Parallel()
	s, servers := threeReplicas(t, storetest.PostgresURL(t))
	for name, running := range servers {
		s.awaitBusy(name)
		s.must(running.Process.Signal(syscall.SIGTERM))
		s.must(running.Wait())
		s.replica(name)
	}
	if statuses := s.settle(); statuses[ledger.Interrupted] > 0 {
		t.Errorf("the ledger has %v", statuses)
	}
}
