//go:build linux

package crashtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// Each run sends its flow's count with each of its items, and remembers one more.
const countingFlow = `
name: Count
lock: count
steps:
  - {id: keep, remember: {count: "{{ ($.state.count ?? 0) + 1 }}"}}
  - id: send
    for_each: 1..6
    parallel: 3
    idempotent: true
    http: {url: "%s/?run={{ $.run.id }}&count={{ $.state.count ?? 0 }}&item={{ $.item }}"}`

func TestKillsLoseNoCountAndNoItem(t *testing.T) {
	t.Parallel()
	const runs = 12
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		var mu sync.Mutex
		heard := map[string]bool{}
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			heard[request.URL.RawQuery] = true
		}))
		defer receiver.Close()
		hasHeard := func(requests int) func() bool {
			return func() bool {
				mu.Lock()
				defer mu.Unlock()
				return len(heard) >= requests
			}
		}
		s := newSite(t, options)
		apptest.Publish(t, s.admin, "count", fmt.Sprintf(countingFlow, receiver.URL))
		var ids []int64
		// Each kill comes at another point of a run: among its items, and around its end.
		for _, killAt := range []int{2, 6, 10} {
			for range runs / 3 {
				run, err := s.admin.Control.RunNow(t.Context(), apptest.Admin, "count", control.RunRequest{})
				s.must(err)
				ids = append(ids, run.ID)
			}
			running := s.serve()
			apptest.Eventually(t, "items arrive", hasHeard(6*(len(ids)-runs/3)+killAt))
			running.kill()
		}
		s.serve()
		for _, id := range ids {
			if run := apptest.Await(t, s.admin, id); run.Status != ledger.Succeeded || run.Reason != "" {
				t.Errorf("run %d %s (%s)", id, run.Status, run.Reason)
			}
		}
		state, err := s.admin.Values.State(t.Context(), apptest.Admin, "count")
		s.must(err)
		if got := string(state.Shown()); got != fmt.Sprintf(`{"count":%d}`, runs) {
			t.Errorf("%d runs left %s", runs, got)
		}
		mu.Lock()
		defer mu.Unlock()
		for count, id := range ids {
			for item := 1; item <= 6; item++ {
				if query := fmt.Sprintf("run=%d&count=%d&item=%d", id, count, item); !heard[query] {
					t.Errorf("%s never came", query)
				}
			}
		}
		if len(heard) != 6*runs {
			t.Errorf("%d different requests came, so some run saw two counts", len(heard))
		}
	})
}
