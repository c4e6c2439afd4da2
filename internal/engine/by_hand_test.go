package engine

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/trigger"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/scheduled"
)

// batchByHand asks for a run of the live version, as a caller that has locked nothing does.
func (r *rig) batchByHand(slug, inputs, key string) trigger.Batch {
	read := r.store.Read(r.t.Context())
	row, err := read.Flow(slug)
	r.must(err)
	version, err := read.Version(row.LiveVersionID)
	r.must(err)
	start := manual.Start{Version: version, Document: &flow.Document{}, Inputs: inputs, Key: key}
	batch, err := start.Batch(scheduled.Past{Reader: read, Now: r.now()})
	r.must(err)
	batch.ByHand.IfLive = true
	batch.ByHand.Audit = trigger.Audit{Action: "ran flow", Subject: slug}
	return batch
}

func TestSimulatedCallersGetOneAuditedRunForEachKey(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		const keys = 40
		s := newSimulation(t, options, 1)
		s.began = nil
		s.publishTriggers("form")
		runs := map[string]int64{}
		for len(runs) < keys {
			inputs := fmt.Sprintf(`{"n":%d}`, s.random.IntN(keys))
			batch := s.batchByHand("form", inputs, inputs)
			overtaken := s.random.IntN(10) == 0
			if overtaken {
				s.publishTriggers("form")
			}
			receipts, err := s.engine.Submit(t.Context(), batch)
			switch {
			case errors.Is(err, errInjected) || overtaken && errors.Is(err, ErrNotLive):
			case err != nil || overtaken:
				t.Fatalf("overtaken by a publish: %t, and the answer is %v", overtaken, err)
			case runs[inputs] != 0 && runs[inputs] != receipts[0].Row.ID:
				t.Fatalf("%s has the runs %d and %d", inputs, runs[inputs], receipts[0].Row.ID)
			default:
				runs[inputs] = receipts[0].Row.ID
			}
			pick(s, s.runFor, s.runFor, s.runFor, s.down)(s.upTo(time.Minute))
		}
		s.runFor(3 * time.Hour)
		for _, e := range s.effects {
			if runs[e.Inputs] != e.run {
				t.Errorf("run %d acted twice, or with the inputs of another: %s", e.run, e.Inputs)
			}
			delete(runs, e.Inputs)
		}
		for inputs, id := range runs {
			if row, err := s.store.Read(t.Context()).Run(id, s.now()); err != nil || row.Status != ledger.Interrupted {
				t.Errorf("the run for %s never acted, and is %+v, %v", inputs, row, err)
			}
		}
		entries, err := s.store.Read(t.Context()).AuditEntries(store.AuditFilter{Subject: "form", Limit: 2 * keys})
		if err != nil || len(entries) != keys {
			t.Errorf("%d runs have %d audit entries: %v", keys, len(entries), err)
		}
	})
}
