package upkeep

import (
	"context"

	"belfry/internal/engine"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// batchBytes is how much one transaction drops, unless one run has more.
const batchBytes = 2 << 20

// A need is a reason to drop details, and the order in which they go.
type need struct {
	cause ledger.DropCause
	// keep is how many bytes of them may stay.
	keep int64
	next func(r *store.Reader, limit int) ([]*store.RunDetail, error)
}

func oldestSuccesses(r *store.Reader, limit int) ([]*store.RunDetail, error) {
	return r.DetailsToDrop(false, limit)
}

func oldestOfAny(r *store.Reader, limit int) ([]*store.RunDetail, error) {
	return r.DetailsToDrop(true, limit)
}

// dropDetails goes on until few enough are left, or the need has no more to offer.
func dropDetails(ctx context.Context, p *pacer, need need) (dropped int64, err error) {
	for {
		var droppings []store.Dropping
		// Other replicas drop too, so the sum and the runs must be of one instant.
		err := p.store.Snapshot(ctx, func(r *store.Reader) (err error) {
			droppings, err = need.choose(r)
			return err
		})
		if err != nil || len(droppings) == 0 {
			return dropped, err
		}
		for i := range droppings {
			records, err := p.store.Read(ctx).StepRecords(droppings[i].RunID)
			if err != nil {
				return dropped, err
			}
			droppings[i].Bare = bare(records)
			dropped += droppings[i].Bytes
		}
		err = p.write(ctx, func(tx *store.Tx) error { return tx.DropDetails(droppings, need.cause, p.now()) })
		if err != nil {
			return dropped, err
		}
	}
}

// choose returns the runs for one transaction.
func (n need) choose(r *store.Reader) ([]store.Dropping, error) {
	total, err := r.DetailBytes()
	if err != nil || total <= n.keep {
		return nil, err
	}
	candidates, err := n.next(r, batch)
	var chosen []store.Dropping
	wanted := min(total-n.keep, batchBytes)
	for _, candidate := range candidates {
		if wanted <= 0 {
			break
		}
		chosen = append(chosen, store.Dropping{RunDetail: candidate})
		wanted -= candidate.Bytes
	}
	return chosen, err
}

// bare keeps of each attempt its times, its status, its error and the way that it took. It leaves out a damaged one.
func bare(rows []*store.StepRecord) []*store.StepRecord {
	var kept []*store.StepRecord
	for _, row := range rows {
		records, err := engine.DecodeRecords([]*store.StepRecord{row})
		if err != nil {
			continue
		}
		record := records[0]
		record.Input = nil
		record.Output = nil
		record.Log = ""
		record.Sealed = nil
		record.Learned = nil
		record.Reading = nil
		record.Remembered = nil
		kept = append(kept, store.NewStepRecord(row.RunID, row.Seq, record.AppendJSON(nil)))
	}
	return kept
}
