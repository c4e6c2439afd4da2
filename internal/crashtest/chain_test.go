//go:build linux

package crashtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// A warehouse is called by flows that share a lock. It notes which run calls when.
type warehouse struct {
	mu sync.Mutex
	// calls is the runs' IDs in the order of arrival. A run makes two calls, so another between them ran beside it.
	calls []string
}

func (w *warehouse) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	w.calls = append(w.calls, request.URL.Query().Get("run"))
	w.mu.Unlock()
	time.Sleep(5 * time.Millisecond)
}

func (w *warehouse) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.calls)
}

func (w *warehouse) checkTurns(t *testing.T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	over := map[string]bool{}
	for i, run := range w.calls {
		if over[run] {
			t.Errorf("run %s went on after another had begun: %v", run, w.calls[max(i-4, 0):i+1])
		}
		if i > 0 && w.calls[i-1] != run {
			over[w.calls[i-1]] = true
		}
	}
}

func TestChainsAndLocksOutlastKills(t *testing.T) {
	t.Parallel()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		const days = 12
		s := newSite(t, options)
		w := &warehouse{}
		receiver := httptest.NewServer(w)
		t.Cleanup(receiver.Close)
		document := fmt.Sprintf(`
name: Flow
lock: warehouse
steps:
  - {id: begin, idempotent: true, http: {url: "%[1]s/?run={{ $.run.id }}"}}
  - {id: end, idempotent: true, http: {url: "%[1]s/?run={{ $.run.id }}"}}
`, receiver.URL)
		apptest.Publish(t, s.admin, "a", document)
		apptest.Publish(t, s.admin, "b", document)
		apptest.Publish(t, s.admin, "load", document+"triggers: [{id: t, after: {flows: [a, b]}}]")
		for day := 1; day <= days; day++ {
			for _, slug := range []string{"a", "b", "a"} {
				_, err := s.admin.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{At: time.Date(2020, 1, day, 9, 0, 0, 0, time.UTC)})
				s.must(err)
			}
		}

		if options.URL != "" {
			s.serve("--replica-name", "steady")
		}
		for _, calls := range []int{5, 30, 55, 80} {
			running := s.serve()
			apptest.Eventually(t, "more calls arrive", func() bool { return w.count() >= calls })
			running.kill()
		}
		s.serve()

		var loads []history.ListedRun
		apptest.Eventually(t, "every day is loaded", func() bool {
			page, err := s.admin.History.ListRuns(t.Context(), apptest.Admin, history.RunQuery{Limit: 1000})
			s.must(err)
			loads = nil
			for _, run := range page.Runs {
				if !run.Finished() {
					return false
				}
				if run.Flow.Slug == "load" {
					loads = append(loads, run)
				}
			}
			return len(loads) >= days
		})
		for i, run := range loads {
			if run.Status != ledger.Succeeded || run.ScheduledAt.Time().Day() != days-i {
				t.Errorf("the load for %v is %s (%s)", run.ScheduledAt.Time(), run.Status, run.Reason)
			}
		}
		w.checkTurns(t)
	})
}
