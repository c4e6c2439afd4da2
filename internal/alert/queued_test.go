package alert

import (
	"strings"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

func TestALongWaitAlertsByDefaultAndSaysWhatFor(t *testing.T) {
	eachWorld(t, func(w *world) {
		run := w.run(w.flows(1)[0], ledger.Queued)
		run.QueuedFor = "a command slot"
		run.QueuedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { _, err := tx.AddRuns([]*store.Run{run}); return err })
		w.pass(30 * time.Second)
		w.expect()
		w.pass(30*time.Second - quiet)
		if sent := w.expect("ops: Sync has had a run queued for 1 min"); !strings.Contains(sent[0].Text, "a command slot") {
			t.Errorf("it says %q", sent[0].Text)
		}
		run.QueuedAt = 0
		w.write(func(tx *store.EngineTx) error { return tx.SaveRuns([]*store.Run{run}) })
		w.expect("ops: Sync has recovered")
	})
}
