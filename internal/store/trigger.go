package store

import "belfry/internal/ledger"

// A Trigger is the live state of one of a flow's triggers. The row outlives the trigger's removal
// from the flow, so that one that comes back keeps its anchors and counts.
type Trigger struct {
	ID     int64
	FlowID int64
	// Name is the trigger's id in the document.
	Name  string
	Trial bool
	// VersionID is the version that it fires, or 0 if it is in none.
	VersionID int64
	// Revision is drawn afresh whenever the trigger's plan changes.
	Revision int64
	Calendar string
	// States is what the trigger's kind has it remember.
	States string
	// ExpiresAt is when a trial stops planning times.
	ExpiresAt ledger.Millis
	Pause     ledger.Pause `gorm:"embedded;embeddedPrefix:paused_"`
	// The FlowPaused fields copy the flow's pause, so that firing needs one row.
	FlowPausedAt    ledger.Millis
	FlowPausedUntil ledger.Millis
	FlowPausedNote  string
	// Fault says why the trigger is set aside, or is "".
	Fault string

	// WakeAt is when the engine next has to look at the trigger, or 0 for never.
	WakeAt ledger.Millis
	// NextAt is the next time that runs unless a pause stops it, or 0 if there is none.
	NextAt ledger.Millis
	// RecordedUpTo is the instant up to which every planned time has its record.
	RecordedUpTo  ledger.Millis `gorm:"column:through"`
	LastFireAt    ledger.Millis
	LastSuccessAt ledger.Millis
	// Started counts scheduled and catch-up runs, for max_runs.
	Started      int64
	OverlapSkips int64
	// StretchID is the last row of times that did not run, which ends at StretchEnd.
	StretchID  int64         `gorm:"column:open_id"`
	StretchEnd ledger.Millis `gorm:"column:open_through"`
	// HoldID is the Hold of the runs last written ahead; the BeforeHold fields undo that.
	HoldID             int64
	RecordedBeforeHold ledger.Millis `gorm:"column:held_through"`
	LastFireBeforeHold ledger.Millis `gorm:"column:held_last_fire_at"`

	// Damaged names a column that could not be read.
	Damaged string `gorm:"-"`
}

func (t *Trigger) markDamaged(column string) { t.Damaged = column }

// FlowPause is the span and note of the flow's pause.
func (t *Trigger) FlowPause() ledger.Pause {
	return ledger.Pause{At: t.FlowPausedAt, Until: t.FlowPausedUntil, Note: t.FlowPausedNote}
}

// SetFlowPause copies the flow's pause.
func (t *Trigger) SetFlowPause(pause ledger.Pause) {
	t.FlowPausedAt = pause.At
	t.FlowPausedUntil = pause.Until
	t.FlowPausedNote = pause.Note
}

// Live reports whether the trigger is in a version that fires.
func (t *Trigger) Live() bool { return t.VersionID != 0 }

// EndsInStretch reports whether the trigger's last record is its StretchID, which further times may then join.
func (t *Trigger) EndsInStretch() bool { return t.StretchID != 0 && t.StretchEnd == t.RecordedUpTo }

// AsOf returns the trigger as it stands at now, leaving out runs that are only written ahead.
// Anything that shows a trigger reads it through this.
func (t *Trigger) AsOf(now ledger.Millis) *Trigger {
	if t.HoldID == 0 || t.LastFireAt <= now {
		return t
	}
	shown := *t
	shown.undoHold()
	return &shown
}

// undoHold winds the trigger back to before the run that was written ahead.
func (t *Trigger) undoHold() {
	t.NextAt = t.LastFireAt
	t.RecordedUpTo = t.RecordedBeforeHold
	t.LastFireAt = t.LastFireBeforeHold
	t.Started--
}

// Trigger returns the row of a flow's trigger, even a removed one, but not of its trial.
func (r *Reader) Trigger(flowID int64, name string) (*Trigger, error) {
	return scanOne[Trigger](r.db.Where("flow_id = ? AND name = ? AND NOT trial", flowID, Text(name)))
}

// Triggers returns the rows of these flows' triggers, removed and trial ones included.
func (r *Reader) Triggers(flowIDs ...int64) ([]*Trigger, error) {
	return scanAll[Trigger](r.db.Where(r.among("flow_id", flowIDs)).Order("id"))
}

// TriggersAtFault returns up to limit triggers that are set aside, of these flows or, with nil, of all.
func (r *Reader) TriggersAtFault(flowIDs []int64, limit int) ([]*Trigger, error) {
	query := r.db.Where("fault <> ''")
	if flowIDs != nil {
		query = query.Where(r.among("flow_id", flowIDs))
	}
	return scanAll[Trigger](query.Order("flow_id").Limit(limit))
}

// LockDueTriggers locks up to limit triggers that wake in (after, until], earliest first,
// passing over those that another server has locked.
func (tx *EngineTx) LockDueTriggers(after, until ledger.Millis, limit int) ([]*Trigger, error) {
	return scanAll[Trigger](tx.db.Clauses(skipLocked).
		Where("wake_at > 0 AND wake_at > ? AND wake_at <= ?", after, until).Order("wake_at, id").Limit(limit))
}

// LockTriggersWakingAt is LockDueTriggers for one instant, a page at a time.
func (tx *EngineTx) LockTriggersWakingAt(instant ledger.Millis, afterID int64, limit int) ([]*Trigger, error) {
	return scanAll[Trigger](tx.db.Clauses(skipLocked).
		Where("wake_at > 0 AND wake_at = ? AND id > ?", instant, afterID).Order("id").Limit(limit))
}

// LockFlowTriggers locks all the triggers of these flows.
func (tx *EngineTx) LockFlowTriggers(flowIDs ...int64) ([]*Trigger, error) {
	if len(flowIDs) == 1 {
		return tx.lockTriggers("flow_id = ?", flowIDs[0]) // quicker to plan than a list
	}
	return tx.lockTriggers(tx.among("flow_id", flowIDs))
}

// LockCalendarTriggers locks the triggers that go by a calendar.
func (tx *EngineTx) LockCalendarTriggers(name string) ([]*Trigger, error) {
	return tx.lockTriggers("calendar <> '' AND calendar = ?", name)
}

// LockTriggersAhead locks, a page at a time, the triggers that are recorded past an instant for any reason but a Hold.
func (tx *EngineTx) LockTriggersAhead(instant ledger.Millis, afterID int64, limit int) ([]*Trigger, error) {
	return scanAll[Trigger](tx.db.Clauses(forUpdate).
		Where("id > ? AND through > ? AND version_id > 0 AND hold_id NOT IN (SELECT id FROM holds)", afterID, instant).Order("id").Limit(limit))
}

// LockTriggers locks triggers by ID.
func (tx *EngineTx) LockTriggers(ids []int64) ([]*Trigger, error) {
	return tx.lockTriggers(tx.among("id", ids))
}

// Locks are taken in ID order, so that two transactions cannot wait for each other.
func (tx *EngineTx) lockTriggers(condition any, args ...any) ([]*Trigger, error) {
	return scanAll[Trigger](tx.db.Clauses(forUpdate).Where(condition, args...).Order("id"))
}

// LockTriggersUnread is LockTriggers for a caller that does not need the rows.
func (tx *EngineTx) LockTriggersUnread(ids []int64) error {
	return tx.onPostgres("SELECT count(*) FROM (SELECT 1 FROM triggers WHERE ? ORDER BY id FOR UPDATE) locked", tx.among("id", ids))
}

// AddTrigger stores a new trigger and sets its ID.
func (tx *EngineTx) AddTrigger(trigger *Trigger) error { return tx.db.Create(trigger).Error }

// SaveTriggers writes locked triggers whole.
func (tx *EngineTx) SaveTriggers(triggers []*Trigger) error {
	return updateAll(tx.Tx, triggers, columnsBesideID[Trigger]()...)
}

// AdvanceTriggers writes the columns that firing changes.
func (tx *EngineTx) AdvanceTriggers(triggers []*Trigger) error {
	return updateAll(tx.Tx, triggers, "wake_at", "next_at", "through", "last_fire_at", "started", "overlap_skips",
		"open_id", "open_through", "hold_id", "held_through", "held_last_fire_at")
}

// SetTriggersAside writes only Fault and WakeAt, leaving the rest as it is for repair.
func (tx *EngineTx) SetTriggersAside(triggers []*Trigger) error {
	return updateAll(tx.Tx, triggers, "fault", "wake_at")
}

// NoteSuccesses moves each trigger's LastSuccessAt forward to the planned time of a run.
func (tx *EngineTx) NoteSuccesses(runs []*Run) error {
	b := newBulk(tx.Tx, runs, []string{"trigger_id", "planned_at"})
	statement := "UPDATE triggers SET last_success_at = $2 WHERE id = $1 AND last_success_at < $2"
	if b.arrays {
		statement = `UPDATE triggers t SET last_success_at = v.at
			FROM (SELECT id, MAX(at) AS at FROM unnest($1::BIGINT[], $2::BIGINT[]) AS u (id, at) GROUP BY id) v
			WHERE t.id = v.id AND t.id = ANY($1) AND t.last_success_at < v.at`
	}
	_, err := b.exec(statement)
	return err
}

// ReplanAll has the engine work out every trigger's next time afresh.
func (tx *EngineTx) ReplanAll() error {
	return tx.db.Exec("UPDATE triggers SET wake_at = through, next_at = 0 WHERE version_id > 0").Error
}
