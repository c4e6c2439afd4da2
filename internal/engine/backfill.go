package engine

import (
	"cmp"
	"slices"

	"belfry/internal/store"
)

func backfillLane(t *store.Trigger) int64 { return -t.ID }

// Backfill queues a run of a locked flow's live trigger for each gap. They go oldest first and one at a time,
// beside the trigger's live runs. The gaps must have been found since the flow was locked.
func (c *Change) Backfill(flow *store.Flow, name string, gaps []Gap, actor string) ([]*store.Run, error) {
	triggers, err := c.take(c.tx.LockFlowTriggers(flow.ID))
	if err != nil || len(gaps) == 0 {
		return nil, err
	}
	t := findTrigger(triggers, name, false)
	if t == nil || t.VersionID == 0 {
		return nil, store.ErrNotFound
	}
	v := c.versions[t.VersionID]
	gaps = slices.SortedStableFunc(slices.Values(gaps), func(a, b Gap) int { return cmp.Compare(a.At, b.At) })
	runs := make([]*store.Run, len(gaps))
	atInstant := map[store.Millis]int{}
	for i, gap := range gaps {
		runs[i] = &store.Run{
			FlowID: t.FlowID, VersionID: v.id, Version: v.number, Commands: v.hasCommand(),
			TriggerID: t.ID, TriggerName: t.Name, Source: store.Backfill, Status: store.Queued, Count: 1, Actor: actor,
			PlannedAt: gap.At, LastPlannedAt: gap.At, ScheduledAt: gap.At, DueAt: c.now, Lane: backfillLane(t), Blocked: 1,
			PreviousAt: gap.previous(atInstant[gap.At]), LastSuccessAt: t.LastSuccessAt,
		}
		atInstant[gap.At]++
		if gap.row != nil {
			runs[i].StandsFor = gap.row.ID
		}
	}
	if err := c.add(runs); err != nil {
		return nil, err
	}
	_, err = c.tx.Unblock([]int64{backfillLane(t)}, c.now)
	return runs, err
}

// makeGood records what some runs, which have just been saved as ended, have made good.
func (c *Change) makeGood(ended []*store.Run) error {
	for _, run := range ended {
		if run.Status != store.Succeeded || run.StandsFor == 0 && run.ResumedBy == "" {
			continue
		}
		if err := c.tx.MakeGood(run, c.now); err != nil {
			return err
		}
	}
	return nil
}
