package alert

import (
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// hourly has a scheduled run end an hour on, and returns it.
func (w *world) hourly(flowID int64, status ledger.Status) *store.Run {
	w.now = w.now.Add(time.Hour)
	run := w.run(flowID, status)
	w.observe(run)
	return run
}

// repeat has a backfill, or a run by hand, for an earlier time end.
func (w *world) repeat(flowID int64, source ledger.Source, at ledger.Millis, status ledger.Status) {
	w.now = w.now.Add(time.Second)
	run := w.run(flowID, status)
	run.Source = source
	run.ScheduledAt = at
	if source == ledger.Backfill {
		run.PlannedAt = at
		run.LastPlannedAt = at
	}
	w.observe(run)
}

func (w *world) expectTroubled(want int) {
	w.Helper()
	flows, err := w.store.Read(w.Context()).Flows(store.FlowFilter{Troubled: true}, "", ledger.At(w.now), 10)
	if err != nil || len(flows) != want {
		w.Fatalf("the list has %d flows in trouble (%v), want %d", len(flows), err, want)
	}
}

func TestOnlyTheLatestFailedTimeOrThePresentEndsATrouble(t *testing.T) {
	eachWorld(t, func(w *world) {
		for _, source := range []ledger.Source{ledger.Backfill, ledger.Manual} {
			f := w.flows(1, flow.Alert{When: "failed"}, flow.Alert{When: "no_success", After: "2"})[0]
			first, last := w.hourly(f, failed), w.hourly(f, failed)
			w.expect("ops: Sync failed", "ops: Sync has gone without a success 2 times in a row")
			w.repeat(f, source, first.PlannedAt.Add(-24*time.Hour), ok)
			w.repeat(f, source, first.PlannedAt, ok)
			resumed := *first
			resumed.Status = ok
			w.observe(&resumed)
			w.expect()
			w.expectTroubled(1)

			w.repeat(f, ledger.Manual, ledger.At(w.now.Add(time.Second)), failed)
			w.repeat(f, source, last.PlannedAt, ok)
			w.expect("ops: Sync has recovered")
			w.expectTroubled(0)
		}
	})
}

func TestABackfillsFailureOutlastsItsLaterTimes(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		old := ledger.At(w.now.Add(-48 * time.Hour))
		w.repeat(f, ledger.Backfill, old, failed)
		w.repeat(f, ledger.Backfill, old.Add(time.Hour), ok)
		w.expect("ops: Sync failed")
		w.hourly(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestAnOldBackfillDoesNotPutOffNoSuccess(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1, flow.Alert{When: "no_success", After: "2h"})[0]
		old := ledger.At(w.now.Add(-48 * time.Hour))
		w.pass(time.Hour)
		w.repeat(f, ledger.Backfill, old, ok)
		w.pass(time.Hour - time.Second)
		w.expect("ops: Sync has had no success for 2 h")
		w.expectTroubled(1)
		w.repeat(f, ledger.Backfill, old, ok)
		w.expect()
	})
}

func TestMakingGoodTheMissedTimesEndsTheTrouble(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		missed := w.run(f, ledger.Missed)
		missed.Count = 2
		missed.PlannedAt = missed.PlannedAt.Add(-2 * time.Hour)
		missed.LastPlannedAt = missed.PlannedAt.Add(time.Hour)
		w.observe(missed)
		w.repeat(f, ledger.Backfill, missed.PlannedAt, ok)
		w.expect("ops: Sync missed 2 planned times")
		w.repeat(f, ledger.Backfill, missed.LastPlannedAt, ok)
		w.expect("ops: Sync has recovered")
		w.expectTroubled(0)
	})
}

func TestATroubleThatOnlyChangesItsFormIsNoRecovery(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1, flow.Alert{When: "missed", Channel: "dev"})[0]
		w.hourly(f, ledger.Missed)
		w.expect("dev: Sync missed 1 planned time")
		w.hourly(f, ledger.Interrupted)
		w.hourly(f, ledger.Canceled)
		w.expect()
		w.hourly(f, ok)
		w.expect("dev: Sync has recovered")
	})
}

func TestACatchUpAfterACrashIsNoRecovery(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, ledger.Interrupted, ledger.Missed)
		caughtUp := w.run(f, ok)
		caughtUp.Source = ledger.CatchUp
		w.observe(caughtUp)
		w.expect("ops: Sync was interrupted", "ops: Sync missed 1 planned time")
		w.hourly(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestALongRunThatIsInterruptedHasNotRecovered(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1, flow.Alert{When: "running_over", After: "10m"}, flow.Alert{When: "interrupted"})[0]
		run := w.run(f, ledger.Running)
		run.StartedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { _, err := tx.AddRuns([]*store.Run{run}); return err })
		w.pass(10 * time.Minute)
		w.expect("ops: Sync has been running for 10 min")
		run.Status = ledger.Interrupted
		run.FinishedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { return tx.SaveRuns([]*store.Run{run}) })
		w.observe(run)
		w.expect("ops: Sync was interrupted")
		w.hourly(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestAFlowIsInTroubleWhileAnyTriggerIsEvenWithoutAlerts(t *testing.T) {
	eachWorld(t, func(w *world) {
		for i, f := range []int64{w.flows(1, []flow.Alert{}...)[0], w.flows(1)[0]} {
			other := w.run(f, failed)
			other.TriggerName = "nightly"
			w.observe(other)
			w.end(f, failed, ok)
			w.expectTroubled(i + 1)
		}
		w.expect("ops: Sync failed", "ops: Sync failed", "ops: Sync has partly recovered, but its trigger nightly is still in trouble")
	})
}

func TestAPausedTriggerRaisesNoSuccessOnlyIfAnotherShouldHaveBroughtOne(t *testing.T) {
	eachWorld(t, func(w *world) {
		start := ledger.At(w.now)
		pause := ledger.Pause{At: start, Until: start.Add(5 * time.Hour)}
		for _, otherFiresAt := range []ledger.Millis{0, start.Add(720 * time.Hour), start.Add(time.Hour)} {
			f := w.flows(1, flow.Alert{When: "no_success", After: "2h"})[0]
			w.write(func(tx *store.EngineTx) error {
				if otherFiresAt != 0 {
					w.must(tx.AddTrigger(&store.Trigger{FlowID: f, Name: "other", VersionID: 1, NextAt: otherFiresAt}))
				}
				return tx.AddTrigger(&store.Trigger{FlowID: f, Name: "t", VersionID: 1, Pause: pause})
			})
		}
		w.pass(2 * time.Hour)
		w.expect("ops: Sync has had no success for 2 h")
		w.pass(3*time.Hour - time.Minute)
		w.pass(time.Hour)
		w.expect()
		w.pass(time.Hour)
		w.expect("ops: Sync has had no success for 2 h", "ops: Sync has had no success for 2 h")
	})
}

func TestATroubleEndsAfterTheClockIsSetBack(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, failed)
		w.now = w.now.Add(-24 * time.Hour)
		w.end(f, ok)
		w.expectTroubled(0)
	})
}

func TestTheTroubleOfARemovedTriggerEndsWithAnothersSuccess(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.write(func(tx *store.EngineTx) error { return tx.AddTrigger(&store.Trigger{FlowID: f, Name: "removed"}) })
		last := w.run(f, failed)
		last.TriggerName = "removed"
		w.observe(last)
		w.hourly(f, ok)
		w.expect("ops: Sync failed", "ops: Sync has recovered")
		w.expectTroubled(0)
	})
}
