//go:build linux

package crashtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// publishMonitor returns the path of its address, which only a server has the key to make.
func (s *site) publishMonitor(running *server, slug, fields string) string {
	apptest.Publish(s.t, s.admin, slug, "name: Job\ntriggers: [{id: m, monitor: true, "+fields+"}]")
	published, err := s.admin.Flows.Flow(s.t.Context(), apptest.Admin, slug)
	s.must(err)
	s.flows = append(s.flows, published.ID)
	token, err := s.admin.Accounts.CreateToken(s.t.Context(), access.CommandLine, account.TokenRequest{Name: slug, Role: "admin"})
	s.must(err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, running.url+"/api/v1/flows/"+slug+"/triggers/m", nil)
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+token.Secret)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer func() { _ = response.Body.Close() }()
	var trigger struct{ URL string }
	s.must(json.NewDecoder(response.Body).Decode(&trigger))
	return strings.TrimPrefix(trigger.URL, running.url)
}

func pingIsAnswered(url, log string) bool {
	response, err := http.Post(url, "text/plain", strings.NewReader(log))
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func TestAKillLosesNoAnsweredPingAndDoublesNoRetry(t *testing.T) {
	t.Parallel()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		const senders, killAfter = 8, 80
		s := newSite(t, options)
		running := s.serve()
		path := s.publishMonitor(running, "job", "rules: [{kind: once, in: 1h}]")
		send := func(to *server, n int64) bool {
			return pingIsAnswered(fmt.Sprintf("%s%s/0?rid=00000000-0000-4000-8000-%012d", to.url, path, n), fmt.Sprint(n))
		}
		var sent atomic.Int64
		unanswered := make(chan int64, senders)
		var group sync.WaitGroup
		for range senders {
			group.Go(func() {
				n := sent.Add(1)
				for send(running, n) {
					n = sent.Add(1)
				}
				unanswered <- n
			})
		}
		apptest.Eventually(t, "pings are answered", func() bool { return sent.Load() > killAfter })
		running.kill()
		group.Wait()
		close(unanswered)
		running = s.serve()
		for n := range unanswered {
			if !send(running, n) {
				t.Errorf("the retry of ping %d was refused", n)
			}
		}
		rows, err := s.store.Read(t.Context()).Runs(store.RunFilter{FlowIDs: s.flows}, store.RunPosition{}, ledger.Forever-1, 1_000_000)
		s.must(err)
		if int64(len(rows)) != sent.Load() {
			t.Errorf("%d pings left %d rows", sent.Load(), len(rows))
		}
	})
}

func TestTimesLostToAKillAreNotMissed(t *testing.T) {
	t.Parallel()
	s := newSite(t, store.Options{Dir: t.TempDir()})
	running := s.serve()
	s.publishMonitor(running, "silent", "grace: 2s, rules: [{kind: seconds}]")
	missedAfter := func(instant ledger.Millis) func() bool {
		return func() bool {
			for _, row := range s.ledger()[0] {
				if row.Status == ledger.Missed && row.PlannedAt > instant {
					return true
				}
			}
			return false
		}
	}
	apptest.Eventually(t, "silence is noticed", missedAfter(0))
	running.kill()
	killed := ledger.At(time.Now())
	time.Sleep(time.Second)
	restarted := ledger.At(time.Now())
	s.serve()
	apptest.Eventually(t, "silence is noticed again", missedAfter(restarted))
	rows := s.ledger()[0]
	for i, row := range rows {
		if i > 0 && row.PlannedAt != rows[i-1].LastPlannedAt.Add(time.Second) {
			t.Errorf("the ledger has a hole or a double at %v", row.PlannedAt.Time())
		}
		if row.PlannedAt.Add(2*time.Second) > killed && row.PlannedAt < restarted && row.Cause != ledger.CauseUnwatched {
			t.Errorf("%v is %s: %s", row.PlannedAt.Time(), row.Status, row.Reason)
		}
	}
}

func TestReplicasShareAMonitorAndOneThatStaysUpKeepsWatch(t *testing.T) {
	t.Parallel()
	postgres := storetest.StartPostgres(t)
	s := newSite(t, store.Options{Dir: t.TempDir(), URL: postgres.NewDatabase(t)})
	first := s.replica("a")
	second := s.replica("b")
	path := s.publishMonitor(first, "job", "grace: 3s, rules: [{kind: seconds}]")
	count := func(status ledger.Status, after ledger.Millis) (n int) {
		for _, row := range s.ledger()[0] {
			if row.Status == status && row.PlannedAt > after {
				n++
			}
		}
		return n
	}
	for n := 0; count(ledger.Succeeded, 0) < 3; n++ {
		ending := fmt.Sprintf("%s/0?rid=00000000-0000-4000-8000-%012d", path, n)
		var both sync.WaitGroup
		for _, replica := range []*server{first, second} {
			both.Go(func() {
				if !pingIsAnswered(replica.url+ending, "done") {
					t.Error("a ping was refused")
				}
			})
		}
		both.Wait()
		rows, err := s.store.Read(t.Context()).Runs(store.RunFilter{Status: ledger.Succeeded}, store.RunPosition{}, ledger.Forever-1, n+5)
		if err != nil || len(rows) != n+1 {
			t.Fatalf("%d jobs left %d rows (%v)", n+1, len(rows), err)
		}
		time.Sleep(200 * time.Millisecond)
	}
	first.kill()
	killed := ledger.At(time.Now())
	apptest.Eventually(t, "silence is noticed", func() bool { return count(ledger.Missed, killed) > 1 })
	if skipped := count(ledger.Skipped, 0); skipped > 0 {
		t.Errorf("%d times went unwatched", skipped)
	}
}
