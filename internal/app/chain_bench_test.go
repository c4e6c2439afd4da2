package app_test

import (
	"slices"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store/storetest"
)

// BenchmarkChainedStart reports the time from the end of a run to the start of the one that follows it, as the ledger has them.
func BenchmarkChainedStart(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkChainedStart(b, "") })
	b.Run("postgres", func(b *testing.B) { benchmarkChainedStart(b, storetest.PostgresURL(b)) })
}

func benchmarkChainedStart(b *testing.B, url string) {
	a := apptest.New(b, func(config *app.Config) { config.DatabaseURL = url })
	apptest.Publish(b, a, "cause", follower(""))
	apptest.Publish(b, a, "effect", follower("flows: [cause]"))
	var gaps []ledger.Millis
	for b.Loop() {
		cause := runOf(b, a, "cause")
		apptest.Eventually(b, "it leads to a run", func() bool {
			cause = apptest.Await(b, a, cause.ID)
			return len(cause.LedTo) > 0
		})
		effect := apptest.Await(b, a, cause.LedTo[0].ID)
		gaps = append(gaps, effect.StartedAt-cause.FinishedAt)
	}
	slices.Sort(gaps)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(gaps[len(gaps)/2]), "p50-ms")
	b.ReportMetric(float64(gaps[len(gaps)*99/100]), "p99-ms")
}

// BenchmarkLockHandover is the time for each of a line of runs to get one lock and end. It must not grow with the line.
func BenchmarkLockHandover(b *testing.B) {
	a := apptest.New(b)
	apptest.Publish(b, a, "holder", "name: Holder\nlock: db\nsteps: [{id: s, wait: {for: 1h}}]")
	apptest.Publish(b, a, "waiter", "lock: db\n"+follower(""))
	holder := apptest.Await(b, a, runOf(b, a, "holder").ID, ledger.Waiting)
	var last int64
	for range b.N {
		last = runOf(b, a, "waiter").ID
	}
	b.ResetTimer()
	if _, err := a.Control.CancelRun(b.Context(), apptest.Admin, holder.ID); err != nil {
		b.Fatal(err)
	}
	apptest.Await(b, a, last)
}
