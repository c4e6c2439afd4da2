package runner_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belfry/internal/notify"
	"belfry/internal/runner"
)

const busyFlow = `
- {id: a, http: {url: URL/a}, idempotent: SAFE, next: [b, nap]}
- {id: b, for_each: "[1, 2]", http: {url: "URL/b{{ $.item }}"}, idempotent: SAFE, next: c}
- {id: nap, wait: {for: 1h}, next: c}
- {id: c, condition: {cases: [{if: "len($.steps.b) == 2", next: d}]}}
- {id: d, http: {url: "URL/d{{ $.steps.a.status }}"}, idempotent: SAFE}`

// A crash leaves on disk the records as of any moment since the last Sync.
type crash struct {
	disk map[int][]byte
	sent []string
}

func everyCrash(t *testing.T, source string) []crash {
	r := newRig(t, source)
	var crashes []crash
	possible := []map[int][]byte{{}}
	consider := func() {
		for _, disk := range possible {
			crashes = append(crashes, crash{disk, strings.Fields(r.asked())})
		}
	}
	r.onNote = func(runner.Record) { possible = append(possible, r.snapshot()); consider() }
	r.onSync = func() error { possible = possible[len(possible)-1:]; return nil }
	// With a wait pending, requests are made on a goroutine, but one at a time and after its notes.
	r.onNote, r.onSync = locked(r.onNote, r.onSync)
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	return crashes
}

func locked(note func(runner.Record), sync func() error) (func(runner.Record), func() error) {
	turn := make(chan struct{}, 1)
	return func(record runner.Record) { turn <- struct{}{}; note(record); <-turn },
		func() error { turn <- struct{}{}; defer func() { <-turn }(); return sync() }
}

func TestACrashAtAnyMomentRepeatsNoSideEffect(t *testing.T) {
	source := strings.ReplaceAll(busyFlow, "SAFE", "false")
	outcomes := map[runner.Status]int{}
	for _, c := range everyCrash(t, source) {
		r := newRig(t, source)
		r.stored, r.hits = cloned(c.disk), c.sent
		result := r.finish(runner.Recovered)
		outcomes[result.Status]++
		if all := slices.Sorted(slices.Values(r.hits)); len(slices.Compact(all)) != len(r.hits) {
			t.Fatalf("sent %v after a crash that followed %v", r.hits, c.sent)
		}
		if result.Status == runner.Interrupted {
			result = r.finish(runner.Resumed)
		}
		r.expect(result, runner.Succeeded, "")
		r.same(slices.Compact(r.hits), "[a b1 b2 d200]")
	}
	if outcomes[runner.Interrupted] == 0 || outcomes[runner.Succeeded] == 0 {
		t.Errorf("outcomes: %v", outcomes)
	}
}

func TestIdempotentStepsGoOnAfterACrashAtAnyMoment(t *testing.T) {
	source := strings.ReplaceAll(busyFlow, "SAFE", "true")
	stopped := make(chan struct{})
	close(stopped)
	for _, c := range everyCrash(t, source) {
		r := newRig(t, source)
		r.stored, r.hits, r.job.Stop = cloned(c.disk), c.sent, stopped
		r.run(runner.Recovered)
		r.same(r.hits, c.sent)
		r.job.Stop = nil
		r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
		r.same(slices.Compact(r.hits), "[a b1 b2 d200]")
	}
}

func cloned(disk map[int][]byte) map[int][]byte { return (&journal{stored: disk}).snapshot() }

func TestStopLetsAStepFinishAndBeginsNoMore(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/a}, next: b}, {id: b, http: {url: URL/b}}]`)
	stop := make(chan struct{})
	r.job.Stop, r.routes["/a"] = stop, func(http.ResponseWriter, *http.Request) { close(stop) }
	r.expect(r.run(runner.Orderly), runner.Waiting, "")
	r.job.Stop = nil
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.asked(), "a b")
}

func TestAShutdownThatCannotWaitIsLikeACrash(t *testing.T) {
	for idempotent, want := range map[string]runner.Status{"true": runner.Waiting, "false": runner.Interrupted} {
		r := newRig(t, ` [{id: a, http: {url: URL/a}, idempotent: `+idempotent+`}]`)
		asked := r.hang("/a")
		go func() { <-asked; r.cancel(runner.ErrShutdown) }()
		r.expect(r.run(runner.Orderly), want, "")
		r.same(r.trace(), "a:interrupted")
	}
}

func TestNothingIsDoneOnceTheJournalFails(t *testing.T) {
	r := newRig(t, ` [{id: a, set: {}, next: b}, {id: b, http: {url: URL/b}, idempotent: true}]`)
	r.onSync = func() error { return errors.New("lease lost") }
	r.expect(r.run(runner.Orderly), runner.Interrupted, "lease lost")
	r.same(r.asked(), "")
}

func TestResumeGoesOnFromTheItemThatFailedWithAllItsAttempts(t *testing.T) {
	r := newRig(t, `
- {id: a, http: {url: URL/a}, next: each}
- {id: each, for_each: "1..3", http: {url: "URL/{{ $.item }}"}, retry: {attempts: 2}}`)
	r.answer("/2", 500, 500, 500, 200)
	r.expect(r.finish(runner.Orderly), runner.Failed, "each (item 2 of 3): 500 Internal Server Error after 2 attempts")
	r.expect(r.finish(runner.Resumed), runner.Succeeded, "")
	r.same(r.asked(), "a 1 2 2 2 2 3")
	r.same(r.records()[1].Status, runner.Succeeded)
}

func TestResumeRetriesAFailureThatWasOnlyReported(t *testing.T) {
	for handler, want := range map[string]string{"notify: {channel: ops, message: m}": "a a a done", "http: {url: URL/undo}": "a undo"} {
		r := newRig(t, `
- {id: a, http: {url: URL/a}, next: done, on_error: tell}
- {id: done, http: {url: URL/done}}
- {id: tell, `+handler+`, next: RESOLVE_ERROR}`)
		r.config.Notify = func(context.Context, string, notify.Message) error { return nil }
		r.answer("/a", 500, 500, 200)
		r.expect(r.finish(runner.Orderly), runner.Failed, "a: 500")
		r.expect(r.finish(runner.Resumed), runner.Failed, "a: 500")
		r.finish(runner.Resumed)
		r.same(r.asked(), want)
	}
}
