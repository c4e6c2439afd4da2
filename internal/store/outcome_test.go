package store_test

import (
	"testing"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// BenchmarkTally is what charts cost a burst, for a batch of 1,000 runs.
func BenchmarkTally(b *testing.B) {
	s := storetest.Open(b, store.Options{Dir: b.TempDir()})
	runs := make([]*store.Run, 1000)
	for i := range runs {
		runs[i] = &store.Run{FlowID: int64(i + 1), Status: ledger.Succeeded, Source: ledger.Scheduled, Count: 1,
			PlannedAt: historyEnd, DueAt: historyEnd, StartedAt: historyEnd + ledger.Millis(i), FinishedAt: historyEnd + 2000}
	}
	err := s.WriteAsEngine(b.Context(), func(tx *store.EngineTx) (err error) {
		for b.Loop() && err == nil {
			err = tx.Tally(runs, historyEnd)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(runs)), "ns/run")
}
