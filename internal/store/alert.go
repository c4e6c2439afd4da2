package store

import (
	"errors"
	"slices"

	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Watch is the alerts of a flow's live version. A flow that uses the defaults has none.
type Watch struct {
	FlowID int64 `gorm:"primaryKey;autoIncrement:false"`
	// Alerts is a list of flow.Alert as JSON.
	Alerts string
	// QuietFor, RunsFor and QueuedFor are the shortest durations, in milliseconds, of its no_success,
	// running_over and queued_over alerts, or 0.
	QuietFor  int64
	RunsFor   int64
	QueuedFor int64
	// QuietSince is when the flow last succeeded or was paused, or else when it was given a no_success alert.
	QuietSince ledger.Millis
}

// An Incident is a spell of trouble of one kind, from its first sign until it is over.
type Incident struct {
	FlowID      int64
	TriggerName string
	// Kind is an alert's when.
	Kind  string
	Since ledger.Millis
	// Latest is the latest planned time that it is about. A success for an earlier one does not end it.
	Latest ledger.Millis
	// OfTrigger says that more went wrong than runs by hand. A manual run with other inputs does not end it then.
	OfTrigger bool
	// Count is how many came in a row; RunID and Reason are the latest's.
	Count  int64
	RunID  int64
	Reason string
	// DueAt is when the mere passing of time makes an alert due, or 0.
	DueAt ledger.Millis
	// Told lists the alerts that have been raised, one to a line.
	Told string
}

// LockAlerts makes other servers' changes to incidents wait for this transaction.
func (tx *Tx) LockAlerts() error {
	const alertLock = 0x62656c66a1e7
	return tx.onPostgres("SELECT pg_advisory_xact_lock(?)", alertLock)
}

// Watches returns those of the flows' watches that exist.
func (r *Reader) Watches(flowIDs []int64) ([]*Watch, error) {
	return scanAll[Watch](r.db.Where(r.among("flow_id", flowIDs)))
}

// SaveWatch adds or replaces a watch.
func (tx *Tx) SaveWatch(watch *Watch) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(watch).Error
}

// DeleteWatch returns a flow to the default alerts.
func (tx *Tx) DeleteWatch(flowID int64) error { return tx.db.Delete(&Watch{}, flowID).Error }

// ForgetAlerts removes a flow's watch and incidents.
func (tx *Tx) ForgetAlerts(flowID int64) error {
	return errors.Join(tx.DeleteWatch(flowID), tx.ReplaceIncidents([]int64{flowID}, nil))
}

// RestartQuiet makes the flows' no_success alerts count from now.
func (tx *Tx) RestartQuiet(flowIDs []int64, now ledger.Millis) error {
	if len(flowIDs) == 0 {
		return nil
	}
	return tx.db.Model(&Watch{}).Where(tx.among("flow_id", flowIDs)).Update("quiet_since", now).Error
}

// AwaitingSuccess returns those of the flows for whose alerts a success matters.
func (r *Reader) AwaitingSuccess(flowIDs []int64) (found []int64, err error) {
	// Mostly there are none at all, which is far quicker to learn than matching a batch.
	var some bool
	err = r.db.Raw("SELECT EXISTS (SELECT 1 FROM incidents) OR EXISTS (SELECT 1 FROM watches WHERE quiet_for > 0)").Row().Scan(&some)
	if err != nil || !some {
		return nil, err
	}
	err = r.db.Raw("SELECT flow_id FROM (SELECT flow_id FROM incidents UNION ALL SELECT flow_id FROM watches WHERE quiet_for > 0) AS awaiting WHERE ?",
		r.among("flow_id", flowIDs)).Scan(&found).Error
	return found, err
}

// AlertFlows returns the names, live versions and pauses of those of the flows that are not deleted.
func (r *Reader) AlertFlows(ids []int64) ([]*Flow, error) {
	return scanAll[Flow](r.db.Select("id, slug, name, live_version_id, paused_until").Where(r.among("id", ids)).Where("deleted_at = 0"))
}

// Incidents returns the flows' incidents.
func (r *Reader) Incidents(flowIDs []int64) ([]*Incident, error) {
	return scanAll[Incident](r.db.Where(r.among("flow_id", flowIDs)))
}

// ToldIncidents returns the newest incidents that have raised an alert.
func (r *Reader) ToldIncidents(limit int) ([]*Incident, error) {
	return scanAll[Incident](r.db.Where("told <> ''").Order("since DESC, flow_id").Limit(limit))
}

// ReplaceIncidents stores incidents in place of all that the flows had.
func (tx *Tx) ReplaceIncidents(flowIDs []int64, incidents []*Incident) error {
	if len(flowIDs) == 0 {
		return nil
	}
	if err := tx.db.Where(tx.among("flow_id", flowIDs)).Delete(&Incident{}).Error; err != nil {
		return err
	}
	if _, err := insertAll(tx, incidents, ""); err != nil {
		return err
	}
	return tx.indexTroubles(flowIDs)
}

// troubling selects the incidents that put their flow in trouble: those of a time that went wrong, and any that has raised an alert.
const troubling = "(kind IN ('failed', 'interrupted', 'missed') OR told <> '')"

// indexTroubles keeps the table by which the flows list sorts and filters in step with the flows' incidents.
func (tx *Tx) indexTroubles(flowIDs []int64) error {
	flows := tx.among("flow_id", flowIDs)
	if err := tx.db.Exec("DELETE FROM troubles WHERE ?", flows).Error; err != nil {
		return err
	}
	return tx.db.Exec("INSERT INTO troubles (flow_id) SELECT DISTINCT flow_id FROM incidents WHERE ? AND "+troubling+" ON CONFLICT DO NOTHING", flows).Error
}

// Troubles returns the incidents that put these flows in trouble, that of the latest run first.
func (r *Reader) Troubles(flowIDs []int64) ([]*Incident, error) {
	return scanAll[Incident](r.db.Where(r.among("flow_id", flowIDs)).Where(troubling).Order("run_id DESC, kind"))
}

// IncidentRuns returns those of the incidents' latest rows that have not expired.
func (r *Reader) IncidentRuns(incidents []*Incident) ([]*Run, error) {
	ids := make([]int64, len(incidents))
	for i, incident := range incidents {
		ids[i] = incident.RunID
	}
	return scanAll[Run](r.db.Where(r.among("id", ids)))
}

// FlowsThatTold returns the flows with an open incident that a channel has heard of.
func (r *Reader) FlowsThatTold(channel string) (ids []int64, err error) {
	err = r.db.Model(&Incident{}).Where("replace(told, ?, '') <> told", " "+channel+"\n").Distinct().Pluck("flow_id", &ids).Error
	return ids, err
}

// DropIncidentsBeside removes a flow's incidents that are of none of the triggers and none of the kinds.
func (tx *Tx) DropIncidentsBeside(flowID int64, triggers, kinds []string) error {
	dropped := tx.db.Where("flow_id = ? AND trigger_name NOT IN ? AND kind NOT IN ?", flowID, triggers, kinds).Delete(&Incident{})
	if dropped.Error != nil || dropped.RowsAffected == 0 {
		return dropped.Error
	}
	return tx.indexTroubles([]int64{flowID})
}

// FlowsDueForAlerts returns the flows for which the passing of time may have made an alert or a recovery due.
// runsFor and queuedFor are those of the default alerts. A flow with a no_success alert and any pause is due once its QuietSince is before stale.
func (r *Reader) FlowsDueForAlerts(now, stale ledger.Millis, runsFor, queuedFor int64) (ids []int64, err error) {
	query := `SELECT flow_id FROM incidents WHERE due_at > 0 AND due_at <= @now
		UNION ALL SELECT flow_id FROM incidents WHERE kind = 'running_over'
		UNION ALL SELECT flow_id FROM incidents WHERE kind = 'queued_over'
		UNION ALL SELECT q.flow_id FROM (SELECT flow_id, MIN(queued_at) AS since FROM runs WHERE queued_at > 0 GROUP BY flow_id) q
			LEFT JOIN watches w ON w.flow_id = q.flow_id
			WHERE coalesce(w.queued_for, @queuedFor) > 0 AND q.since + coalesce(w.queued_for, @queuedFor) <= @now
		UNION ALL SELECT flow_id FROM watches w WHERE quiet_for > 0 AND (quiet_since + quiet_for <= @now OR quiet_since < @stale AND (
			EXISTS (SELECT 1 FROM pauses WHERE paused_until > @now) OR EXISTS (SELECT 1 FROM flows WHERE id = w.flow_id AND paused_until > @now)
			OR EXISTS (SELECT 1 FROM freezes WHERE replaced_at = 0 AND from_at <= @now AND until_at > @now)
			OR w.flow_id IN (` + flowsWithPausedTriggers + `)))
			AND NOT EXISTS (SELECT 1 FROM incidents WHERE flow_id = w.flow_id AND kind = 'no_success' AND told <> '')`
	var shortest int64
	if err := r.db.Raw("SELECT coalesce(min(runs_for), 0) FROM watches WHERE runs_for > 0").Row().Scan(&shortest); err != nil {
		return nil, err
	}
	if shortest > 0 || runsFor > 0 {
		query += ` UNION ALL SELECT r.flow_id FROM runs r LEFT JOIN watches w ON w.flow_id = r.flow_id
			WHERE r.finished_at = 0 AND r.started_at > 0 AND r.version > 0
			AND coalesce(w.runs_for, @runsFor) > 0 AND r.started_at + coalesce(w.runs_for, @runsFor) <= @now`
	}
	err = r.db.Raw(query, map[string]any{"now": now, "stale": stale, "runsFor": runsFor, "queuedFor": queuedFor}).Scan(&ids).Error
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// StartedRuns returns the unfinished runs of published versions that have started, oldest first.
func (r *Reader) StartedRuns() ([]*Run, error) {
	runs, err := scanAll[Run](r.db.Select("id, flow_id, started_at").Where("finished_at = 0 AND started_at > 0 AND version > 0"))
	slices.SortFunc(runs, func(a, b *Run) int { return int(a.StartedAt.Sub(b.StartedAt).Milliseconds()) })
	return runs, err
}

// LongestQueued returns, by flow, the run of a published version that has lacked something for longest, unless a pause holds it.
func (r *Reader) LongestQueued(flowIDs []int64, now ledger.Millis) (map[int64]*Run, error) {
	runs, err := scanAll[Run](r.db.Select("id, flow_id, queued_for, queued_at").Where(`id IN (SELECT (
		SELECT id FROM runs WHERE flow_id = flows.id AND queued_at > 0 AND version > 0 AND `+notPaused+` ORDER BY queued_at LIMIT 1)
		FROM flows WHERE paused_until <= @now AND @flows)`, map[string]any{"now": now, "flows": r.among("id", flowIDs)}))
	byFlow := make(map[int64]*Run, len(runs))
	for _, run := range runs {
		byFlow[run.FlowID] = run
	}
	return byFlow, err
}
