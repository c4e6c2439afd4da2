package alert

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

func TestRefusedStateIsToldUnlessSomeoneAskedForAnOldRun(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		remember := func(refused bool, adjust func(*store.Run)) {
			w.now = w.now.Add(time.Hour)
			run := w.run(f, ok)
			run.StateRefused = refused
			adjust(run)
			w.observe(run)
		}
		planned := func(*store.Run) {}
		backfill := func(run *store.Run) { run.Source = ledger.Backfill }

		remember(true, backfill)
		remember(true, func(run *store.Run) { run.ResumedBy = "editor@example.com" })
		remember(true, func(run *store.Run) { run.Version = 0 })
		w.expect()

		remember(true, planned)
		remember(true, planned)
		w.expect("ops: Sync could not keep its state")
		remember(false, backfill)
		w.expect()
		w.expectTroubled(1)

		remember(false, func(run *store.Run) { run.TriggerName = "another" })
		w.expect("ops: Sync has recovered")
		w.expectTroubled(0)
	})
}
