package store

import (
	"fmt"

	"belfry/internal/ledger"
)

// A Monitor is what a trigger of that kind remembers between pings. Its trigger's lock covers it.
type Monitor struct {
	// ID is the trigger's.
	ID     int64 `gorm:"primaryKey;autoIncrement:false"`
	FlowID int64
	// Deadline is when the first of its jobs runs out of time, or 0.
	Deadline ledger.Millis
	// Jobs is a ping.Monitor as JSON.
	Jobs string
}

// Monitors returns those that exist for these triggers.
func (r *Reader) Monitors(triggerIDs []int64) ([]*Monitor, error) {
	return scanAll[Monitor](r.db.Where(r.among("id", triggerIDs)))
}

// SaveMonitors adds or replaces monitors whose triggers are locked.
func (tx *EngineTx) SaveMonitors(monitors []*Monitor) error {
	_, err := insertAll(tx.Tx, monitors, "ON CONFLICT (id) DO UPDATE SET deadline = excluded.deadline, jobs = excluded.jobs")
	return err
}

// LockOverdueMonitors locks the triggers of up to limit monitors whose deadline has come,
// passing over those that another server has locked.
func (tx *EngineTx) LockOverdueMonitors(now ledger.Millis, limit int) ([]*Trigger, error) {
	overdue := tx.db.Model(&Monitor{}).Select("id").Where("deadline > 0 AND deadline <= ?", now).Order("deadline").Limit(limit)
	return scanAll[Trigger](tx.db.Clauses(skipLocked).Where("id IN (?)", overdue).Order("id"))
}

// SavePinged writes what pings and deadlines change in a monitor's rows.
func (tx *EngineTx) SavePinged(runs []*Run) error {
	return updateAll(tx.Tx, runs, "status", "cause", "reason", "started_at", "finished_at")
}

// UncountDetails undoes CountDetails for runs whose records are about to change.
func (tx *EngineTx) UncountDetails(runs []*Run) error {
	if len(runs) == 0 {
		return nil
	}
	if _, err := tx.uncountDetails(RunIDs(runs)); err != nil {
		return fmt.Errorf("reopening runs: %w", err)
	}
	return nil
}
