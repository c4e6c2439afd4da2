package store

import "belfry/internal/ledger"

// BackfillProgress returns a Run for each status among the runs queued with first, with its Count and LastPlannedAt.
func (r *Reader) BackfillProgress(first *Run) ([]*Run, error) {
	filter := RunFilter{FlowIDs: []int64{first.FlowID}, Source: ledger.Backfill, From: first.PlannedAt}
	return scanAll[Run](r.matchingRuns(filter, ledger.Forever).Where("related_id = ?", first.ID).
		Select("status, COUNT(*) AS count, MAX(planned_at) AS last_planned_at").Group("status"))
}

// BackfillsUnderWay returns the IDs of the backfills of these triggers that have unfinished runs.
func (r *Reader) BackfillsUnderWay(triggers []*Trigger) (ids []int64, err error) {
	lanes := make([]int64, len(triggers))
	for i, trigger := range triggers {
		lanes[i] = Backfills.Of(trigger.ID)
	}
	err = r.unfinishedRuns(ledger.Forever).Where(r.among("lane", lanes)).Distinct().Order("related_id").Pluck("related_id", &ids).Error
	return ids, err
}
