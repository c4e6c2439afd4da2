package store

import (
	"errors"
	"slices"

	"belfry/internal/ledger"
)

// fatesMigration added what a run stands in for. Older backfills and reruns get that from linkStandIns.
const fatesMigration = "008_fates"

// linkStandIns goes through the runs that people started, in order, as if they had been linked when they were asked for.
func (tx *EngineTx) linkStandIns() error {
	var ids []int64
	err := tx.db.Model(&Run{}).Where("source <> 'schedule' AND source IN ('manual', 'backfill') AND related_id > 0").Pluck("id", &ids).Error
	if err != nil {
		return err
	}
	slices.Sort(ids)
	for batch := range slices.Chunk(ids, 1000) {
		runs, err := tx.LockRuns(batch)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if err := tx.linkStandIn(run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *EngineTx) linkStandIn(run *Run) error {
	candidates, err := tx.possibleOriginals(run)
	if err != nil {
		return err
	}
	for _, row := range candidates {
		open, err := tx.openAt(row, run.ScheduledAt)
		if err != nil {
			return err
		}
		if row.Unmet() && open > 0 {
			run.StandsFor = row.Original()
			break
		}
	}
	if run.StandsFor == 0 {
		return nil
	}
	if err := updateAll(tx.Tx, []*Run{run}, "stands_for"); err != nil || !run.Finished() {
		return err
	}
	counted := outcomeOf(run)
	counted.Facets = 1 << ledger.StandIns
	if err := tx.addOutcomes(counted.AppendTo(nil), 1, run.FinishedAt); err != nil || run.Status != ledger.Succeeded {
		return err
	}
	return tx.MakeGood(run, run.FinishedAt)
}

func (r *Reader) possibleOriginals(run *Run) ([]*Run, error) {
	if run.Source == ledger.Manual {
		row, err := r.Run(run.RelatedID, ledger.Forever)
		if errors.Is(err, ErrNotFound) {
			return nil, nil
		}
		return []*Run{row}, err
	}
	instant := RunFilter{FlowIDs: []int64{run.FlowID}, From: run.PlannedAt, To: run.PlannedAt + 1}
	rows, err := r.Runs(instant, RunPosition{}, ledger.Forever, 1000)
	return slices.DeleteFunc(rows, func(row *Run) bool {
		sameBackfill := row.Source == ledger.Backfill && row.RelatedID == run.RelatedID
		return row.ID >= run.ID || row.TriggerID != run.TriggerID || row.Source == ledger.Manual || row.StandsFor != 0 || sameBackfill
	}), err
}
