package store

import (
	"fmt"

	"gorm.io/gorm"

	"belfry/internal/flowstate"
	"belfry/internal/ledger"
)

// A Run is a row of the ledger: one run, or consecutive planned times that did not run for one Cause.
type Run struct {
	ID        int64
	FlowID    int64
	VersionID int64
	// Version is the version's number, or 0 for a run of a draft.
	Version     int64
	TriggerID   int64
	TriggerName string
	// RuleHash identifies the trigger and rule of a planned time, which has one record because FlowID, PlannedAt
	// and RuleHash are unique together. A row that no rule planned has NoRule.
	RuleHash int64 `gorm:"column:slot"`
	Source   ledger.Source
	Status   ledger.Status
	Cause    ledger.Cause
	Reason   string
	// RelatedID is the run that was in the way, the row that a manual run repeats, or a backfill's first run.
	RelatedID int64
	// StandsFor is the row whose time this run makes good if it succeeds, or 0.
	StandsFor int64
	Count     int64
	// AtLeast says that Count is a lower bound.
	AtLeast bool
	// Spacing holds each time of a stretch. Times reads it.
	Spacing string

	// PlannedAt orders the ledger. For a manual run it is the moment of asking.
	PlannedAt     ledger.Millis
	LastPlannedAt ledger.Millis
	// DueAt is what delay counts from: the planned time plus jitter, or the moment of asking.
	DueAt     ledger.Millis
	StartedAt ledger.Millis
	// FinishedAt is 0 while the run is unfinished. For times that did not run, it is when that was recorded.
	FinishedAt ledger.Millis

	// ScheduledAt, PreviousAt and LastSuccessAt are the run's $.fire.
	ScheduledAt   ledger.Millis
	PreviousAt    ledger.Millis
	LastSuccessAt ledger.Millis
	// Actor is who asked for the run, ResumedBy who last resumed it, and RanOn the server that last worked on it.
	Actor     string
	ResumedBy string
	RanOn     string

	// Input is JSON that the run sees in place of its trigger's input, or "". KeyHash is from HashKey.
	// AddRuns stores both, and only LoadInputs reads Input back.
	Input   string `gorm:"-"`
	KeyHash string `gorm:"-"`
	// Inputs is JSON that the run sees as $.inputs in place of its trigger's values, or "". It is stored and read with Input.
	Inputs string `gorm:"-"`
	// Request is what the run sees as $.request, or "". It too is stored and read with Input.
	Request string `gorm:"-"`

	// Queue names the kind of room that a server needs for the run, such as "commands". Most need none, and have "".
	Queue string
	// QueuedFor is what the run last had to wait for, such as "a command slot", and QueuedAt since when, or 0 once it has that.
	QueuedFor string
	QueuedAt  ledger.Millis
	// Crashes counts the crashes of a server at which the run was in flight.
	Crashes int64
	// LaneID is from Lane.Of, or is NoLane.
	LaneID int64 `gorm:"column:lane"`
	Turn   Turn  `gorm:"column:blocked"`
	// WakeAt is when any server may pick the run up, or 0 if none may.
	WakeAt ledger.Millis
	// Owner is the Replica that is working on the run, or 0.
	Owner int64
	// HoldID is the Hold under which the run was written ahead, or 0.
	HoldID int64
	// Entry is the runner.Entry with which it is next picked up.
	Entry int64
	// Cancel is the reason of a cancellation that the owner has yet to carry out.
	Cancel string

	// Remembered is what a run that has just succeeded leaves for its flow's state, or nil.
	Remembered *flowstate.Write `gorm:"-"`
	// StateRefused says that the state has just refused it.
	StateRefused bool `gorm:"-"`

	// Damaged names a column that could not be read.
	Damaged string `gorm:"-"`
}

func (r *Run) markDamaged(column string) { r.Damaged = column }

// HasBegun reports whether a server has taken an unfinished run on. A run may be queued again between its steps.
func (r *Run) HasBegun() bool { return r.Status != ledger.Queued || r.StartedAt > 0 }

// ShownStatus is the status that people and programs are given. The engine keeps a run that has begun as waiting, so that
// no pause holds it, but one that could go on and lacks its lock or room is queued.
func (r *Run) ShownStatus() ledger.Status {
	if r.Status == ledger.Waiting && (r.QueuedAt > 0 || r.NeedsLock()) {
		return ledger.Queued
	}
	return r.Status
}

// shownStatus is ShownStatus as an expression.
const shownStatus = "CASE WHEN status = 'waiting' AND (queued_at > 0 OR queue LIKE '" + linePrefix + "%') THEN 'queued' ELSE status END"

// Finished reports whether the row has reached its outcome.
func (r *Run) Finished() bool { return r.FinishedAt > 0 }

// Ran reports whether the row is a run, not a record of times that had none.
func (r *Run) Ran() bool { return r.Status.Ran() }

// NoRule is the RuleHash of the row with this ID if no rule planned it. It differs from that of any other row.
func NoRule(id int64) int64 { return -id }

// HasRule reports whether the row is for times that a rule planned.
func (r *Run) HasRule() bool { return r.RuleHash > 0 }

// hasRule is HasRule as a condition.
const hasRule = "slot > 0"

// ByHand reports whether a person asked for the run, and not its trigger.
func (r *Run) ByHand() bool { return r.Source == ledger.Manual || r.Source == ledger.Backfill }

// shownRuns leaves out runs that are only written ahead of their time, and may yet be taken back.
func (r *Reader) shownRuns(now ledger.Millis) *gorm.DB {
	return r.db.Model(&Run{}).Where("(runs.hold_id = 0 OR runs.due_at <= ?)", now)
}

// Run returns one row of the ledger.
func (r *Reader) Run(id int64, now ledger.Millis) (*Run, error) {
	return scanOne[Run](r.shownRuns(now).Where("id = ?", id))
}

// LockRuns locks rows by ID.
func (tx *EngineTx) LockRuns(ids []int64) ([]*Run, error) {
	return scanAll[Run](tx.db.Clauses(forUpdate).Where(tx.among("id", ids)).Order("id"))
}

// NewRunIDs reserves n IDs, in rising order. One that was ever committed is never given again.
func (tx *EngineTx) NewRunIDs(n int) (ids []int64, err error) {
	if n == 0 {
		return nil, nil
	}
	if tx.postgres {
		err = tx.db.Raw("SELECT nextval('runs_id_seq') AS id FROM generate_series(1, ?) ORDER BY id", n).Scan(&ids).Error
		return ids, err
	}
	var last int64
	if err := tx.db.Raw("UPDATE counters SET value = value + ? WHERE name = 'runs' RETURNING value", n).Row().Scan(&last); err != nil {
		return nil, fmt.Errorf("numbering runs: %w", err)
	}
	for id := last - int64(n) + 1; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids, nil
}

// AddRuns stores new rows and returns those that were written:
// the database turns away a planned time that already has its record.
func (tx *EngineTx) AddRuns(runs []*Run) ([]*Run, error) {
	written, err := insertAll(tx.Tx, runs, "ON CONFLICT (flow_id, planned_at, slot) DO NOTHING")
	if err != nil {
		return nil, err
	}
	if written < len(runs) {
		runs, err = tx.storedAmong(runs)
		if err != nil {
			return nil, err
		}
	}
	return runs, tx.addInputs(runs)
}

// storedAmong returns those of the runs that are in the database, in the same order.
func (r *Reader) storedAmong(runs []*Run) ([]*Run, error) {
	rows, err := scanAll[Run](r.db.Select("id").Where(r.among("id", RunIDs(runs))))
	return Keep(runs, RunIDs(rows)), err
}

// SaveRuns writes the columns that change as runs go on.
func (tx *EngineTx) SaveRuns(runs []*Run) error {
	err := updateAll(tx.Tx, runs, "status", "reason", "started_at", "finished_at", "last_success_at", "ran_on",
		"blocked", "wake_at", "owner", "hold_id", "entry", "cancel")
	if err != nil {
		return err
	}
	// Few runs are ever held up, so a burst does not pay for these columns.
	var heldUp []*Run
	for _, run := range runs {
		if run.QueuedFor != "" || run.Crashes > 0 {
			heldUp = append(heldUp, run)
		}
	}
	return updateAll(tx.Tx, heldUp, "queue", "queued_for", "queued_at", "crashes")
}

// SaveResumed is SaveRuns for a run that a person has resumed.
func (tx *EngineTx) SaveResumed(run *Run) error {
	if err := updateAll(tx.Tx, []*Run{run}, "resumed_by", "crashes"); err != nil {
		return err
	}
	return tx.SaveRuns([]*Run{run})
}

// SaveStretches writes the extent of rows for times that did not run.
func (tx *EngineTx) SaveStretches(rows []*Run) error {
	return updateAll(tx.Tx, rows, "count", "at_least", "spacing", "last_planned_at", "finished_at")
}

// DeleteRuns removes rows that have no step records.
func (tx *EngineTx) DeleteRuns(ids []int64) error {
	if err := tx.deleteInputs(ids); err != nil {
		return err
	}
	return tx.db.Where(tx.among("id", ids)).Delete(&Run{}).Error
}

// PlannedAfter returns a trigger's own rows that reach past an instant, oldest first.
func (r *Reader) PlannedAfter(trigger *Trigger, instant ledger.Millis) ([]*Run, error) {
	own := func() *gorm.DB {
		return r.db.Where("flow_id = ? AND trigger_id = ? AND "+hasRule, trigger.FlowID, trigger.ID)
	}
	// Rows of several times do not interleave, so only the last that begins by then can straddle the instant.
	rows, err := scanAll[Run](own().Where("planned_at <= ? AND finished_at > 0 AND status <> 'succeeded' AND cause <> ''", instant).
		Order("planned_at DESC, id DESC").Limit(1))
	if err != nil {
		return nil, err
	}
	if len(rows) > 0 && rows[0].LastPlannedAt <= instant {
		rows = nil
	}
	later, err := scanAll[Run](own().Where("planned_at > ?", instant).Order("planned_at, id"))
	return append(rows, later...), err
}

// RunIDs lists the IDs of runs.
func RunIDs(runs []*Run) []int64 {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return ids
}

// Keep returns the runs whose IDs are listed.
func Keep(runs []*Run, ids []int64) []*Run {
	listed := make(map[int64]bool, len(ids))
	for _, id := range ids {
		listed[id] = true
	}
	var kept []*Run
	for _, run := range runs {
		if listed[run.ID] {
			kept = append(kept, run)
		}
	}
	return kept
}
