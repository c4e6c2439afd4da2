package store

import (
	"fmt"

	"gorm.io/gorm"
)

// mayStart leaves out the queued runs that a pause holds. What a person starts by hand is never held.
// The pause of a restore also holds the runs that had begun, which may have gone on elsewhere since the backup.
const mayStart = `wake_at > 0 AND planned_at > COALESCE(
	(SELECT MAX(paused_at) FROM pauses WHERE paused_until > @now AND paused_by = '` + ByRestore + `'), 0)
	AND (status <> 'queued' OR source = 'manual' OR (
	NOT EXISTS (SELECT 1 FROM pauses WHERE paused_until > @now) AND
	NOT EXISTS (SELECT 1 FROM triggers t WHERE t.id = runs.trigger_id AND (t.paused_until > @now OR t.flow_paused_until > @now))))`

// An Outlook is when the engine next has work. Each instant is 0 if there is none.
type Outlook struct {
	Trigger, Run, CommandRun Millis
	// Cancels says that some run of this server is to be canceled.
	Cancels bool
}

// Outlook is all that an idle engine asks, in one query.
func (r *Reader) Outlook(owner int64, now Millis) (o Outlook, err error) {
	const nextRun = "COALESCE((SELECT wake_at FROM runs WHERE commands = %s AND " + mayStart + " ORDER BY wake_at LIMIT 1), 0), "
	err = r.db.Raw("SELECT COALESCE((SELECT MIN(wake_at) FROM triggers WHERE wake_at > 0 AND wake_at <= @forever), 0), "+
		fmt.Sprintf(nextRun, "FALSE")+fmt.Sprintf(nextRun, "TRUE")+
		"EXISTS (SELECT 1 FROM runs WHERE cancel <> '' AND owner = @owner)",
		map[string]any{"now": now, "owner": owner, "forever": Forever}).Row().Scan(&o.Trigger, &o.Run, &o.CommandRun, &o.Cancels)
	return o, err
}

// LockReadyRuns locks up to limit runs that may be picked up now, longest waiting first.
func (tx *EngineTx) LockReadyRuns(now Millis, commands bool, limit int) ([]*Run, error) {
	return scanAll[Run](tx.db.Clauses(skipLocked).
		Where("commands = @commands AND wake_at <= @now AND "+mayStart, map[string]any{"now": now, "commands": commands}).
		Order("wake_at, id").Limit(limit))
}

// Unfinished returns the ID, Lane, Blocked, Source and Owner of the unfinished runs in these lanes, in each lane's order.
func (r *Reader) Unfinished(lanes []int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, lane, blocked, source, owner").
		Where("finished_at = 0").Where(r.among("lane", lanes)).Order("lane, blocked, id"))
}

// LockUnfinishedRuns locks the unfinished runs of a flow that are in these lanes.
func (tx *EngineTx) LockUnfinishedRuns(flowID int64, lanes []int64) ([]*Run, error) {
	// The sum keeps SQLite off the index of all the flow's runs.
	return scanAll[Run](tx.db.Clauses(forUpdate).Where("finished_at = 0 AND flow_id + 0 = ?", flowID).Where(tx.among("lane", lanes)))
}

// Unblock lets the next planned time go in each of these lanes that has nothing else going.
// It reports whether there was any.
func (tx *EngineTx) Unblock(lanes []int64, now Millis) (bool, error) {
	ids := tx.among("lane", lanes)
	const inLane = "FROM runs WHERE finished_at = 0 AND lane = l.lane AND blocked = "
	source := gorm.Expr("(SELECT value AS lane FROM json_each(?)) l", ids.Vars...)
	if tx.postgres {
		source = gorm.Expr("unnest(CAST(? AS BIGINT[])) AS l (lane)", ids.Vars...)
	}
	var stalled []int64
	err := tx.db.Raw("SELECT DISTINCT l.lane FROM ? WHERE (SELECT MIN(id) "+inLane+"1) > 0 AND (SELECT MIN(id) "+inLane+"0) IS NULL", source).
		Scan(&stalled).Error
	if err != nil {
		return false, fmt.Errorf("finding queued runs: %w", err)
	}
	for _, lane := range stalled {
		// Rules that name the same instant start together, and a trigger has at most 50.
		const head = "FROM runs WHERE finished_at = 0 AND lane = @lane AND blocked = 1 ORDER BY id"
		err := tx.db.Exec(`UPDATE runs SET blocked = 0, wake_at = CASE WHEN due_at > @now THEN due_at ELSE @now END
			WHERE id IN (SELECT id `+head+` LIMIT 50) AND planned_at = (SELECT planned_at `+head+` LIMIT 1)`,
			map[string]any{"lane": lane, "now": now}).Error
		if err != nil {
			return false, fmt.Errorf("releasing queued runs: %w", err)
		}
	}
	return len(stalled) > 0, nil
}

// UnblockAll lets every run in these lanes go.
func (tx *EngineTx) UnblockAll(lanes []int64, now Millis) error {
	if len(lanes) == 0 {
		return nil
	}
	return tx.db.Exec("UPDATE runs SET blocked = 0, wake_at = ? WHERE finished_at = 0 AND blocked = 1 AND ?", now, tx.among("lane", lanes)).Error
}

// RewindQueue lets go now the queued runs that a wrong clock let go in the future.
func (tx *EngineTx) RewindQueue(now Millis) error {
	return tx.db.Exec(`UPDATE runs SET wake_at = @now WHERE commands IN (FALSE, TRUE) AND wake_at > 0 AND wake_at > @now
		AND status = 'queued' AND (due_at <= @now OR slot < 0)`, map[string]any{"now": now}).Error
}

// LockOwnedRuns returns the ID and Cancel of those of the runs that a server still owns.
func (tx *EngineTx) LockOwnedRuns(owner int64, ids []int64) ([]*Run, error) {
	return scanAll[Run](tx.db.Clauses(forUpdate).Select("id, cancel").Where(tx.among("id", ids)).Where("owner = ?", owner))
}

// Cancellations returns the ID and Cancel of the runs that a server is asked to cancel.
func (r *Reader) Cancellations(owner int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, cancel").Where("cancel <> '' AND owner = ?", owner))
}

// RunsOwnedBy returns the ID and TriggerID of a server's unfinished runs.
func (r *Reader) RunsOwnedBy(owner int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, trigger_id").Where("finished_at = 0 AND owner = ?", owner))
}

// RefreshLastSuccess gives runs that are about to start their trigger's LastSuccessAt as it is now.
func (r *Reader) RefreshLastSuccess(runs []*Run) error {
	if len(runs) == 0 {
		return nil
	}
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.TriggerID
	}
	triggers, err := scanAll[Trigger](r.db.Select("id, last_success_at").Where(r.among("id", ids)))
	latest := make(map[int64]Millis, len(triggers))
	for _, trigger := range triggers {
		latest[trigger.ID] = trigger.LastSuccessAt
	}
	for _, run := range runs {
		run.LastSuccessAt = max(run.LastSuccessAt, latest[run.TriggerID])
	}
	return err
}

// Orphans returns the ID, TriggerID and Owner of up to limit unfinished runs whose server is gone.
func (r *Reader) Orphans(limit int) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, trigger_id, owner").
		Where("finished_at = 0 AND owner <> 0 AND owner NOT IN (SELECT id FROM replicas)").Limit(limit))
}
