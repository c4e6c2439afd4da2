package store_test

import (
	"sync"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func rollUp(t *testing.T, s *store.Store) {
	t.Helper()
	for more := true; more; {
		mustWrite(t, s, func(tx *store.EngineTx) (err error) {
			more, err = tx.RollUp(historyEnd)
			return err
		})
	}
}

func activity(t *testing.T, s *store.Store, filter store.RunFilter) (ledger.Grid, []ledger.Tally, *ledger.Tally) {
	t.Helper()
	grid, ok := filter.Grid(historyEnd)
	if !ok {
		t.Fatalf("no grid for %+v", filter)
	}
	bars, err := s.Read(t.Context()).Activity(filter, grid, historyEnd)
	if err != nil {
		t.Fatal(err)
	}
	var total ledger.Tally
	for i := range bars {
		total.Add(&bars[i])
	}
	return grid, bars, &total
}

func lastSpan(span time.Duration, flows ...int64) store.RunFilter {
	return store.RunFilter{FlowIDs: flows, From: historyEnd.Add(-span), To: historyEnd + 1}
}

func TestChartsAgreeWithTheLedgerBeforeDuringAndAfterRollingUp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		all := addHistory(t, s, 1500, 30*time.Hour)
		compare := func() {
			for _, span := range []time.Duration{time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour} {
				scheduled := lastSpan(span)
				scheduled.Source, scheduled.WithCatchUp = ledger.Scheduled, true
				for _, filter := range []store.RunFilter{lastSpan(span), lastSpan(span, 2), lastSpan(span, 1, 3), scheduled} {
					grid, bars, _ := activity(t, s, filter)
					for i, bar := range bars {
						start, part := grid.From+ledger.Millis(i)*grid.Width, filter
						part.From = max(start, filter.From)
						part.To = min(start+grid.Width, filter.To)
						compareBar(t, &bar, matching(all, part))
					}
				}
			}
		}
		compare()
		if busy, err := s.Read(t.Context()).Busy(historyEnd); !busy {
			t.Errorf("not busy as a thousand runs end (%v)", err)
		}
		mustWrite(t, s, func(tx *store.EngineTx) error { _, err := tx.RollUp(historyEnd); return err })
		compare()
		rollUp(t, s)
		compare()
		if busy, err := s.Read(t.Context()).Busy(historyEnd); busy || err != nil {
			t.Errorf("still busy (%v)", err)
		}
	})
}

func compareBar(t *testing.T, bar *ledger.Tally, runs []*store.Run) {
	t.Helper()
	for _, status := range ledger.Statuses {
		if got, want := bar.Count(status), len(matching(runs, store.RunFilter{Status: status})); got != int64(want) {
			t.Fatalf("a bar has %d %s, want %d", got, status, want)
		}
	}
	var want ledger.Durations
	for _, run := range runs {
		if delay, ok := run.Delay(); ok {
			want = ledger.Durations{Count: want.Count + 1, Sum: want.Sum + delay, Max: max(want.Max, delay)}
		}
	}
	if bar.Delay != want || bar.DelayAt(1) != want.Longest() {
		t.Fatalf("a bar has delays %+v up to %v, want %+v", bar.Delay, bar.DelayAt(1), want)
	}
}

func TestServersThatRollUpAtOnceCountEachOutcomeOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		all := addHistory(t, s, 3000, 30*time.Hour)
		var servers sync.WaitGroup
		for range 3 {
			servers.Go(func() {
				for waiting := true; waiting; waiting, _ = s.Read(t.Context()).OutcomesWait() {
					if err := s.WriteAsEngine(t.Context(), func(tx *store.EngineTx) error { _, err := tx.RollUp(historyEnd); return err }); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		servers.Wait()
		_, _, total := activity(t, s, lastSpan(7*24*time.Hour))
		compareBar(t, total, all)
	})
}

func TestASpanOfMissedTimesIsSpreadAndLosesNone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const year = 365 * 24 * 60
		last := historyEnd.Add(-30 * time.Second)
		mustWrite(t, s, func(tx *store.EngineTx) error {
			return tx.Tally([]*store.Run{{
				FlowID: 1, Version: 1, Status: ledger.Missed, Source: ledger.Scheduled, Count: year + 1,
				PlannedAt: last.Add(-year * time.Minute), LastPlannedAt: last, FinishedAt: historyEnd,
			}}, historyEnd)
		})
		rollUp(t, s)
		for _, filter := range []store.RunFilter{lastSpan(time.Hour), lastSpan(24*time.Hour, 1), lastSpan(30 * 24 * time.Hour)} {
			grid, bars, _ := activity(t, s, filter)
			if got, want := bars[3].Count(ledger.Missed), int64(grid.Width/60_000); got != want {
				t.Errorf("a bar of %d ms has %d, want %d", grid.Width, got, want)
			}
		}
		if totals, err := s.Read(t.Context()).Totals(); err != nil || totals[ledger.Scheduled].Count(ledger.Missed) != year+1 {
			t.Errorf("the total is %d (%v)", totals[ledger.Scheduled].Count(ledger.Missed), err)
		}
	})
}

func TestAResumedRunCountsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		addFlows(t, s, &store.Flow{Slug: "a"}, &store.Flow{Slug: "b"})
		run := store.Run{FlowID: 1, Version: 1, Status: ledger.Failed, Source: ledger.Scheduled, Count: 1,
			PlannedAt: historyEnd, DueAt: historyEnd, StartedAt: historyEnd + 1234, FinishedAt: historyEnd + 2000}
		draft, resumed := run, run
		draft.FlowID, draft.Version, draft.Source, resumed.Status = 2, 0, ledger.Trial, ledger.Succeeded
		mustWrite(t, s, func(tx *store.EngineTx) error { return tx.Tally([]*store.Run{&run, &draft}, historyEnd) })
		rollUp(t, s)
		mustWrite(t, s, func(tx *store.EngineTx) error { return tx.Untally([]*store.Run{&run}, historyEnd) })
		mustWrite(t, s, func(tx *store.EngineTx) error { return tx.Tally([]*store.Run{&resumed}, historyEnd) })
		rollUp(t, s)
		_, _, total := activity(t, s, store.RunFilter{FlowIDs: []int64{1}, From: historyEnd.Add(-24 * time.Hour), To: historyEnd.Add(2 * time.Hour)})
		if total.Count(ledger.Failed) != 0 || total.Count(ledger.Succeeded) != 1 || total.StartedWithin(1300*time.Millisecond) != 1 || total.StartedWithin(time.Second) != 0 {
			t.Errorf("the flow's tally is %+v", total)
		}
	})
}
