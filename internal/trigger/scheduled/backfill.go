package scheduled

import (
	"cmp"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// BackfillLimit is the most runs that one backfill queues.
const BackfillLimit = 10_000

// Backfill asks for a run of a flow's live trigger for each gap. They go oldest first and one at a time,
// beside the trigger's live runs. The flow must stay locked from finding the gaps until the batch is submitted.
// Inputs is as in trigger.Request.
func Backfill(flowID int64, name string, gaps []Gap, inputs, actor string) trigger.Batch {
	policy := trigger.Policy{Overlap: schedule.OverlapQueue, EndlessQueue: true, QueuesWhilePaused: true}
	batch := trigger.Batch{
		FlowID:  flowID,
		Trigger: name,
		Source:  ledger.Backfill,
		Lane:    store.Backfills,
		ByHand:  &trigger.ByHand{Actor: actor, Policy: policy},
	}
	atInstant := map[ledger.Millis]int{}
	for _, gap := range slices.SortedStableFunc(slices.Values(gaps), compareGaps) {
		links := &trigger.Links{PreviousAt: gap.previous(atInstant[gap.At])}
		atInstant[gap.At]++
		if gap.row != nil {
			links.StandsFor = gap.row.ID
		}
		batch.Requests = append(batch.Requests, trigger.Request{At: gap.At, Inputs: inputs, Links: links})
	}
	return batch
}

func compareGaps(a, b Gap) int { return cmp.Compare(a.At, b.At) }
