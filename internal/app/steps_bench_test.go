package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/ledger"
)

// BenchmarkStoredSteps runs a chain of 200 loopback requests on SQLite. Each is on disk before it is sent.
func BenchmarkStoredSteps(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	steps := fmt.Sprintf("{id: s0, http: {url: %q}", server.URL)
	for i := 1; i < flow.MaxSteps; i++ {
		steps += fmt.Sprintf(`, next: s%d}, {id: s%[1]d, http: {url: "%s/{{ $.steps.s%d.status }}"}`, i, server.URL, i-1)
	}
	a := apptest.New(b)
	apptest.Publish(b, a, "chain", "{name: Chain, steps: ["+steps+"}]}")
	var spent ledger.Millis
	for b.Loop() {
		started, err := a.Control.RunNow(b.Context(), apptest.Admin, "chain", control.RunRequest{})
		if err != nil {
			b.Fatal(err)
		}
		// Reading the run's records while it is going would slow it down.
		apptest.Eventually(b, "the run is taken up", func() bool { return a.Health().Running > 0 })
		apptest.Eventually(b, "the run is put down", func() bool { return a.Health().Running == 0 })
		run := apptest.Await(b, a, started.ID, ledger.Succeeded)
		spent += run.FinishedAt - run.StartedAt
	}
	b.ReportMetric(1000*float64(spent)/float64(b.N*flow.MaxSteps), "µs/step")
}

// BenchmarkWaitingRuns counts the goroutines of a server that has 10,000 runs in a wait step.
func BenchmarkWaitingRuns(b *testing.B) {
	for b.Loop() {
		a := apptest.New(b)
		apptest.Publish(b, a, "nap", "{name: Nap, steps: [{id: nap, wait: {for: 1d}}]}")
		before, last := runtime.NumGoroutine(), history.Run{}
		for range 10_000 {
			var err error
			if last, err = a.Control.RunNow(b.Context(), apptest.Admin, "nap", control.RunRequest{}); err != nil {
				b.Fatal(err)
			}
		}
		apptest.Await(b, a, last.ID, ledger.Waiting)
		b.ReportMetric(float64(runtime.NumGoroutine()-before), "goroutines-added")
	}
}
