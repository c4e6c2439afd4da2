package runner_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"belfry/internal/capacity"
	"belfry/internal/runner"
)

// meet has a path answer only once so many requests are there together, and counts the most that ever were.
func (r *rig) meet(path string, together int64) (most *atomic.Int64) {
	most = new(atomic.Int64)
	var present atomic.Int64
	met := make(chan struct{})
	open := sync.OnceFunc(func() { close(met) })
	r.routes[path] = func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		r.mu.Lock()
		most.Store(max(most.Load(), present.Add(1)))
		r.mu.Unlock()
		if most.Load() >= together {
			open()
		}
		<-met
		present.Add(-1)
		_, _ = io.WriteString(w, request.URL.RawQuery)
	}
	return most
}

func (r *rig) askedInOrder() []string { return slices.Sorted(strings.FieldsSeq(r.asked())) }

func TestItemsRunSeveralAtATimeAndKeepTheirOrder(t *testing.T) {
	r := newRig(t, `
- {id: each, for_each: "1..9", parallel: 3, http: {url: "URL/meet?{{ $.item }}"}}
- {id: all, set: {bodies: "{{ map($.steps.each, .body) }}"}}`)
	most := r.meet("/meet", 3)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(most.Load(), 3)
	r.same(r.value("steps", "all", "bodies"), "[1 2 3 4 5 6 7 8 9]")
}

func TestAStepCanGoOnPastItemsThatFail(t *testing.T) {
	for _, parallel := range []string{"1", "3"} {
		r := newRig(t, `
- {id: each, for_each: "1..4", parallel: `+parallel+`, on_item_error: Continue, retry: {attempts: 2}, http: {url: "URL/{{ $.item }}"}}
- {id: all, set: {statuses: "{{ map($.steps.each, .status) }}", errors: "{{ map(filter($.steps.each, .error != nil), .error) }}"}}`)
		r.answer("/2", 500)
		r.answer("/3", 503, 200)
		r.expect(r.finish(runner.Orderly), runner.Succeeded, "each: 1 of 4 items failed")
		r.same(r.askedInOrder(), "[1 2 2 3 3 4]")
		r.same(r.value("steps", "all"), "map[errors:[500 Internal Server Error] statuses:[200 500 200 200]]")
		r.same(strings.Count(r.value("steps", "each"), "error:500"), 1)
	}
}

func TestAFailureBeginsNoMoreItemsAndLetsTheOthersFinish(t *testing.T) {
	r := newRig(t, ` [{id: each, for_each: "1..5", parallel: 2, http: {url: "URL/{{ $.item }}"}}]`)
	failed := make(chan struct{})
	hasFailed := sync.OnceFunc(func() { close(failed) })
	r.onNote = func(record runner.Record) {
		if record.Status == runner.Failed {
			hasFailed()
		}
	}
	r.routes["/1"] = func(http.ResponseWriter, *http.Request) { <-failed }
	r.answer("/2", 404, 200)
	r.expect(r.run(runner.Orderly), runner.Failed, "each (item 2 of 5): 404")
	r.same(r.trace(), "each:failed each[0]:succeeded each[1]:failed")
	r.expect(r.run(runner.Resumed), runner.Succeeded, "")
	r.same(r.askedInOrder(), "[1 2 2 3 4 5]")
}

func TestOnErrorGetsTheFirstItemThatFailed(t *testing.T) {
	r := newRig(t, `
- {id: each, for_each: "1..3", parallel: 3, http: {url: "URL/{{ $.item }}"}, on_error: nap}
- {id: nap, wait: {for: 1h}, next: tell}
- {id: tell, set: {status: "{{ $.steps.each.status }}"}}`)
	r.answer("/1", 404)
	r.answer("/3", 410)
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "tell", "status"), 404)
	r.same(strings.Count(r.asked(), "1"), 1)
}

func TestACancelStopsEveryItemAndAResumeTakesEachUp(t *testing.T) {
	r := newRig(t, ` [{id: each, for_each: "1..4", parallel: 2, on_item_error: continue, http: {url: "URL/{{ $.item }}"}}]`)
	first := r.hang("/1")
	third := r.hang("/3")
	go func() { <-first; <-third; r.cancel(errors.New("by Ann")) }()
	r.expect(r.run(runner.Orderly), runner.Canceled, "by Ann")
	r.same(r.trace(), "each:canceled each[0]:canceled each[1]:succeeded each[2]:canceled")

	again := newRig(t, ` [{id: each, for_each: "1..4", parallel: 2, on_item_error: continue, http: {url: "URL/{{ $.item }}"}}]`)
	again.stored = r.snapshot()
	again.expect(again.run(runner.Resumed), runner.Succeeded, "")
	again.same(again.askedInOrder(), "[1 3 4]")
}

func TestACrashAmongParallelItemsRepeatsOnlyWhatItMay(t *testing.T) {
	for _, idempotent := range []bool{false, true} {
		source := fmt.Sprintf(`
- {id: each, for_each: "[1, 2, 0, 4]", parallel: 3, on_item_error: continue, idempotent: %t, http: {url: "URL/{{ 4 / $.item }}"}}
- {id: all, set: {statuses: "{{ map($.steps.each, .status) }}"}}`, idempotent)
		first := newRig(t, source)
		var disks []map[int][]byte
		first.onNote, first.onSync = locked(func(runner.Record) { disks = append(disks, first.snapshot()) }, func() error { return nil })
		first.expect(first.run(runner.Orderly), runner.Succeeded, "1 of 4")
		for _, disk := range disks {
			r := newRig(t, source)
			r.stored = disk
			before := r.trace()
			result := r.run(runner.Recovered)
			inDoubt := !idempotent && strings.Contains(before, "]:running")
			if inDoubt {
				r.expect(result, runner.Interrupted, "each (item ")
				r.same(r.asked(), "")
				result = r.run(runner.Resumed)
			}
			r.expect(result, runner.Succeeded, "1 of 4")
			r.same(r.value("steps", "all", "statuses"), "[200 200 <nil> 200]")
			r.same(len(r.hits), 3-strings.Count(before, "]:succeeded"))
		}
	}
}

func TestParallelItemsStayWithinTheMemoryBudget(t *testing.T) {
	r := newRig(t, `
- {id: fetch, http: {url: URL/large}}
- {id: each, for_each: "1..6", parallel: 6, http: {method: POST, url: URL/meet, body: "{{ $.steps.fetch.body }}"}}
- {id: more, for_each: "1..6", parallel: 6, http: {url: URL/modest}}`)
	r.config.Spool = capacity.NewSpool(t.TempDir())
	r.config.Memory = 4 << 20
	r.routes["/large"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("x", 9<<20)) }
	r.routes["/modest"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("x", 300<<10)) }
	most := r.meet("/meet", 2)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(most.Load(), 2)
	r.same(r.runner.MemoryUsed() < 1<<20, true)
}

func TestAStepCanTryEveryItemBeforeItFailsAndAResumeTakesOnlyThoseThatFailed(t *testing.T) {
	for _, parallel := range []string{"1", "3"} {
		r := newRig(t, `
- {id: each, for_each: "1..5", parallel: `+parallel+`, on_item_error: fail_at_end, http: {url: "URL/{{ $.item }}"}}
- {id: all, set: {statuses: "{{ map($.steps.each, .status) }}"}}`)
		r.answer("/2", 404, 200)
		r.answer("/4", 410, 410, 200)
		r.expect(r.run(runner.Orderly), runner.Failed, "each (item 2 of 5): 404 Not Found; 2 of 5 items failed")
		r.same(r.askedInOrder(), "[1 2 3 4 5]")
		r.expect(r.run(runner.Recovered), runner.Failed, "2 of 5 items failed")
		r.expect(r.run(runner.Resumed), runner.Failed, "each (item 4 of 5): 410")
		r.expect(r.run(runner.Resumed), runner.Succeeded, "")
		r.same(r.askedInOrder(), "[1 2 2 3 4 4 4 5]")
		r.same(r.value("steps", "all", "statuses"), "[200 200 200 200 200]")
	}
}

func TestARunNamesEachStepThatWentOnPastAnItem(t *testing.T) {
	r := newRig(t, `
- {id: a, for_each: "[0, 1]", on_item_error: continue, set: {x: "{{ 1 / $.item }}"}}
- {id: b, for_each: "[0, 0, 1]", on_item_error: continue, set: {x: "{{ 1 / $.item }}"}}`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "a: 1 of 2 items failed; b: 2 of 3 items failed")
}
