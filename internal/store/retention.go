package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"belfry/internal/ledger"
)

// KeptRows is how many of a trigger's latest rows are kept whatever their age, unless its flow has a keep.
const KeptRows = 50

// A Holding is what retention needs to know of one flow.
type Holding struct {
	FlowID    int64
	DeletedAt ledger.Millis
	// Oldest is the planned time of its oldest row in the ledger, or 0 if it has none.
	Oldest ledger.Millis
	// Rows counts its rows in the ledger, as far as one more than KeptRows.
	Rows int64
	// Snapshots counts the stored copies of its draft.
	Snapshots int64
	// Document is the live version, or else the draft. It is "" if it cannot have a keep.
	Document string
}

// Holdings returns those of up to limit flows that follow an ID, deleted ones included.
func (r *Reader) Holdings(afterID int64, limit int) ([]*Holding, error) {
	return scanAll[Holding](r.db.Raw(`SELECT id AS flow_id, deleted_at,
		COALESCE((SELECT planned_at FROM runs WHERE `+r.ofFlow("f.id")+` ORDER BY flow_id, planned_at LIMIT 1), 0) AS oldest,
		(SELECT COUNT(*) FROM (SELECT 1 FROM runs WHERE `+r.ofFlow("f.id")+` ORDER BY flow_id, planned_at LIMIT `+strconv.Itoa(KeptRows+1)+`) few) AS "rows",
		(SELECT COUNT(*) FROM versions WHERE flow_id = f.id AND number = 0) AS snapshots,
		COALESCE(CASE WHEN live_version_id > 0
			THEN (SELECT document FROM versions WHERE id = f.live_version_id AND document LIKE '%"keep"%')
			ELSE (SELECT document FROM drafts WHERE flow_id = f.id AND document LIKE '%"keep"%') END, '') AS document
		FROM flows f WHERE id > ? ORDER BY id LIMIT ?`, afterID, limit))
}

// An Expiry says which of a flow's finished rows are past keeping: those that ended before these instants.
type Expiry struct {
	FlowID          int64
	Successes, Rest ledger.Millis
}

// ExpiredRuns returns the ID, TriggerID, Version and PlannedAt of up to limit expired rows that follow a position, oldest first.
// It spares a row that a trigger may yet add times to.
func (r *Reader) ExpiredRuns(expiry Expiry, after RunPosition, limit int) ([]*Run, error) {
	return scanAll[Run](r.db.Raw(`SELECT id, trigger_id, version, planned_at FROM `+r.indexed("runs", "runs_once")+`
		WHERE `+r.ofFlow("@flow")+` AND planned_at >= @from AND (planned_at > @from OR id > @after) AND planned_at < @latest AND finished_at > 0
		AND (status = 'succeeded' AND finished_at < @successes OR status <> 'succeeded' AND finished_at < @rest)
		AND id NOT IN (SELECT open_id FROM triggers WHERE flow_id = @flow AND version_id > 0 AND open_through = through AND wake_at > 0)
		ORDER BY flow_id, planned_at, id LIMIT @limit`,
		map[string]any{
			"flow": expiry.FlowID, "from": after.PlannedAt, "after": after.ID, "latest": max(expiry.Successes, expiry.Rest),
			"successes": expiry.Successes, "rest": expiry.Rest, "limit": limit,
		}))
}

// OldestKept returns the position of the oldest of a trigger's latest KeptRows rows, drafts aside.
// It is the zero position if there are fewer.
func (r *Reader) OldestKept(flowID, triggerID int64) (RunPosition, error) {
	rows, err := scanAll[Run](r.db.Select("id, planned_at").Table(r.indexed("runs", "runs_once")).
		Where(r.ofFlow("?"), flowID).Where("trigger_id = ? AND version > 0", triggerID).
		Order("flow_id DESC, planned_at DESC, id DESC").Offset(KeptRows - 1).Limit(1))
	if err != nil || len(rows) == 0 {
		return RunPosition{}, err
	}
	return rows[0].Position(), nil
}

// An expiry says up to which planned time a flow's ledger may have lost rows to retention.
type expiry struct {
	FlowID  int64
	Through ledger.Millis
}

// ExpiredThrough returns the latest planned time of a flow whose row has expired, or 0.
func (r *Reader) ExpiredThrough(flowID int64) (through ledger.Millis, err error) {
	err = r.db.Raw("SELECT COALESCE(MAX(through), 0) FROM expiries WHERE flow_id = ?", flowID).Row().Scan(&through)
	return through, err
}

// ForgetRuns deletes rows with all that belongs to them.
// It spares any that has been reopened since the instant at which it was found to be expired.
func (tx *Tx) ForgetRuns(ids []int64, found ledger.Millis) error {
	gone, err := scanAll[Run](tx.db.Raw(`DELETE FROM runs WHERE ? AND finished_at + 0 BETWEEN 1 AND ?
		RETURNING id, flow_id, slot, version, last_planned_at`, tx.among("id", ids), found-1))
	if err != nil {
		return err
	}
	if _, err := tx.uncountDetails(RunIDs(gone)); err != nil {
		return err
	}
	if err := tx.db.Where(tx.among("run_id", RunIDs(gone))).Delete(&StepRecord{}).Error; err != nil {
		return fmt.Errorf("deleting old steps: %w", err)
	}
	if err := tx.forgetMissedPeriods(RunIDs(gone)); err != nil {
		return err
	}
	if err := tx.db.Where(tx.among("row_id", RunIDs(gone))).Delete(&madeGood{}).Error; err != nil {
		return fmt.Errorf("deleting what old runs made good: %w", err)
	}
	if err := tx.deleteInputs(RunIDs(gone)); err != nil {
		return err
	}
	if err := tx.deleteCauses(RunIDs(gone)); err != nil {
		return err
	}
	return tx.noteExpired(gone)
}

func (tx *Tx) noteExpired(gone []*Run) error {
	latest := map[int64]ledger.Millis{}
	for _, row := range gone {
		if row.HasRule() && row.Version > 0 {
			latest[row.FlowID] = max(latest[row.FlowID], row.LastPlannedAt)
		}
	}
	var rows []*expiry
	// In order, so that servers which sweep together cannot wait for each other.
	for _, flowID := range slices.Sorted(maps.Keys(latest)) {
		rows = append(rows, &expiry{flowID, latest[flowID]})
	}
	_, err := insertAll(tx, rows, "ON CONFLICT (flow_id) DO UPDATE SET through = excluded.through WHERE expiries.through < excluded.through")
	return err
}

// UnusedSnapshots returns the IDs of a flow's draft snapshots that no run or trial needs.
// The newest stays, since the next run of the draft may take it up.
func (r *Reader) UnusedSnapshots(flowID int64) (ids []int64, err error) {
	err = r.db.Raw(`SELECT id FROM versions WHERE flow_id = @flow AND number = 0
		AND id < (SELECT MAX(id) FROM versions WHERE flow_id = @flow AND number = 0)
		AND id NOT IN (SELECT version_id FROM triggers WHERE flow_id = @flow)
		AND id NOT IN (SELECT version_id FROM `+r.indexed("runs", "runs_by_flow_source")+` WHERE flow_id = @flow AND source <> 'schedule')`,
		map[string]any{"flow": flowID}).Scan(&ids).Error
	return ids, err
}

// ForgetSnapshots deletes draft snapshots.
func (tx *Tx) ForgetSnapshots(ids []int64) error {
	return tx.db.Where(tx.among("id", ids)).Where("number = 0").Delete(&Version{}).Error
}

// ForgetFlow deletes all that is left of a deleted flow that has no runs.
func (tx *Tx) ForgetFlow(id int64) error {
	tables := []string{
		"triggers", "versions", "drafts", "flow_words", "troubles", "activations", "expiries", "lock_holders", "handoffs", "periods", "flow_details",
		"monitors", "webhook_samples", "webhook_refusals",
	}
	for _, table := range tables {
		if err := tx.db.Exec("DELETE FROM "+table+" WHERE flow_id = ?", id).Error; err != nil {
			return fmt.Errorf("deleting a flow's %s: %w", table, err)
		}
	}
	return tx.db.Delete(&Flow{}, id).Error
}
