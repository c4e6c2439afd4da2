package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

var historyEnd = ledger.At(time.Date(2027, 3, 9, 19, 0, 30, 0, time.UTC))

// addHistory stores rows of every status and source, many sharing a planned time, and returns them newest first.
func addHistory(t *testing.T, s *store.Store, n int, span time.Duration) []*store.Run {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var runs, finished []*store.Run
	for i := range int64(n) {
		planned := historyEnd.Add(-span / 40 * time.Duration(random.IntN(40)))
		run := &store.Run{
			ID: i + 1, RuleHash: i + 1, FlowID: random.Int64N(3) + 1, Version: 1, Count: 1,
			Status: ledger.Statuses[random.IntN(len(ledger.Statuses))], Source: ledger.Sources[random.IntN(len(ledger.Sources))],
			PlannedAt: planned, LastPlannedAt: planned, DueAt: planned,
		}
		if !run.Status.Unfinished() {
			run.FinishedAt, finished = planned+900, append(finished, run)
		}
		if run.Finished() && run.Ran() {
			run.StartedAt = planned + ledger.Millis(random.IntN(90))
		}
		runs = append(runs, run)
	}
	mustWrite(t, s, func(tx *store.EngineTx) error {
		if _, err := tx.AddRuns(runs); err != nil {
			return err
		}
		return tx.Tally(finished, historyEnd)
	})
	slices.Reverse(runs)
	slices.SortStableFunc(runs, func(a, b *store.Run) int { return int(b.PlannedAt - a.PlannedAt) })
	return runs
}

func matching(runs []*store.Run, f store.RunFilter) []*store.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run *store.Run) bool {
		source := run.Source
		if f.Source == ledger.Scheduled && f.WithCatchUp && source == ledger.CatchUp {
			source = ledger.Scheduled
		}
		return len(f.FlowIDs) > 0 && !slices.Contains(f.FlowIDs, run.FlowID) || f.Status != "" && f.Status != run.Status ||
			f.Source != "" && f.Source != source || run.PlannedAt < f.From || f.To != 0 && run.PlannedAt >= f.To
	})
}

func TestPagingGivesEveryMatchOnceUnderEveryFilter(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		all := addHistory(t, s, 400, 40*time.Hour)
		for _, flows := range [][]int64{nil, {2}, {1, 3}} {
			for _, status := range []ledger.Status{"", ledger.Queued, ledger.Succeeded, ledger.Failed} {
				for i, source := range []ledger.Source{"", ledger.Scheduled, ledger.Scheduled, ledger.CatchUp} {
					filter := store.RunFilter{FlowIDs: flows, Status: status, Source: source, WithCatchUp: i > 1}
					if i%2 == 0 {
						filter.From, filter.To = historyEnd.Add(-30*time.Hour), historyEnd.Add(-time.Hour)
					}
					var got []*store.Run
					for position := (store.RunPosition{}); ; position = got[len(got)-1].Position() {
						page, err := s.Read(t.Context()).Runs(filter, position, historyEnd, 7)
						if err != nil {
							t.Fatal(err)
						}
						if got = append(got, page...); len(page) < 7 {
							break
						}
					}
					if want := store.RunIDs(matching(all, filter)); !slices.Equal(store.RunIDs(got), want) {
						t.Errorf("%+v:\n got %v\nwant %v", filter, store.RunIDs(got), want)
					}
				}
			}
		}
	})
}

func TestRunsWrittenAheadAreNotListedBeforeTheirTime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		addFlows(t, s, &store.Flow{Slug: "a"})
		mustWrite(t, s, func(tx *store.EngineTx) error {
			_, err := tx.AddRuns([]*store.Run{{ID: 1, FlowID: 1, Status: ledger.Running, PlannedAt: historyEnd, DueAt: historyEnd, HoldID: 4}})
			return err
		})
		for now, want := range map[ledger.Millis]int{historyEnd - 1: 0, historyEnd: 1} {
			listed, err := s.Read(t.Context()).Runs(store.RunFilter{}, store.RunPosition{}, now, 5)
			recent, recentErr := s.Read(t.Context()).RecentRuns([]int64{1}, now, 5)
			if len(listed) != want || len(recent) != want || err != nil || recentErr != nil {
				t.Errorf("listed %d (%v) and recent %d (%v), want %d", len(listed), err, len(recent), recentErr, want)
			}
		}
	})
}

func addFlows(t *testing.T, s *store.Store, flows ...*store.Flow) {
	t.Helper()
	mustWrite(t, s, func(tx *store.EngineTx) error {
		for _, flow := range flows {
			if err := tx.CreateFlow(flow.Slug); err != nil {
				return err
			}
			created, err := tx.LockFlow(flow.Slug)
			if err != nil {
				return err
			}
			flow.ID = created.ID
			if err := tx.SaveFlow(flow); err != nil {
				return err
			}
			if err := tx.IndexFlow(flow); err != nil {
				return err
			}
		}
		return nil
	})
}

func slugsOf(t *testing.T, s *store.Store, filter store.FlowFilter, after string) string {
	t.Helper()
	flows, err := s.Read(t.Context()).Flows(filter, after, historyEnd, 3)
	if err != nil {
		t.Fatal(err)
	}
	var slugs []string
	for _, flow := range flows {
		slugs = append(slugs, flow.Slug)
	}
	return fmt.Sprint(slugs)
}

func TestFlowsAreFoundAsPeopleTypeThem(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		addFlows(t, s,
			&store.Flow{Slug: "a", Name: "Order sync", Tags: `["Shop","eu west"]`, LiveVersionID: 1},
			&store.Flow{Slug: "b", Name: "Überweisung 100%", Tags: `["shopping"]`, LiveVersionID: 2, Pause: ledger.Pause{At: 1, Until: ledger.Forever}},
			&store.Flow{Slug: "c", Name: "毎日の注文同期"},
			&store.Flow{Slug: "d", Name: "Order purge", Tags: `["old"]`, DeletedAt: 5})
		for filter, want := range map[*store.FlowFilter]string{
			{}: "[a b c]", {Search: "  SYNC  ord"}: "[a]", {Search: "order"}: "[a]", {Search: "über"}: "[b]", {Search: "注文"}: "[c]",
			{Search: "shop"}: "[a b]", {Tag: " SHOP"}: "[a]", {Tag: "eu west"}: "[a]", {Search: "order nothing"}: "[]", {Search: "100%"}: "[b]",
			{Live: true}: "[a]", {Paused: true, Search: "shop"}: "[b]", {Unpublished: true}: "[c]", {Troubled: true}: "[]",
			{Only: []int64{2, 4}}: "[b]", {Operators: true}: "[]",
		} {
			if got := slugsOf(t, s, *filter, ""); got != want {
				t.Errorf("%+v gives %s, want %s", filter, got, want)
			}
		}
		if tags, err := s.Read(t.Context()).Tags(10); fmt.Sprint(tags) != "[eu west shop shopping]" {
			t.Errorf("tags are %q (%v)", tags, err)
		}
	})
}

func TestASearchThatMatchesThousandsStillPagesInOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var flows []*store.Flow
		for i := range 2600 {
			flows = append(flows, &store.Flow{Slug: fmt.Sprintf("f%04d", i), Name: "Common"})
		}
		flows[1001].Name = "Rare"
		addFlows(t, s, flows...)
		if got := slugsOf(t, s, store.FlowFilter{Search: "comm"}, "f0999"); got != "[f1000 f1002 f1003]" {
			t.Error(got)
		}
		for after, want := range map[string]string{"": "[f0000 f0001 f0002]", "f2597": "[f2598 f2599]"} {
			if got := slugsOf(t, s, store.FlowFilter{Search: "common f"}, after); got != want {
				t.Errorf("after %q: %s", after, got)
			}
		}
	})
}
