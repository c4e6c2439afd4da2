package store

import (
	"fmt"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// A Lane is a group of one trigger's runs that count as overlapping one another. The zero value is the trigger's own.
type Lane struct {
	backfills bool
	name      string
}

// Backfills is the lane of a trigger's backfills, which go on beside its live runs.
var Backfills = Lane{backfills: true}

// NamedLane is a further lane, such as one for each customer. The name "" is the trigger's own.
func NamedLane(name string) Lane { return Lane{name: name} }

const (
	// NoLane is the LaneID of runs that belong to no published trigger, and are in nobody's way.
	NoLane int64 = 0
	// The IDs of named lanes begin above that of any trigger.
	firstNamedLane int64 = 1 << 62
)

var inNamedLane = gorm.Expr("lane >= ?", firstNamedLane)

// Of is the Run.LaneID of this lane of a trigger.
func (l Lane) Of(triggerID int64) int64 {
	switch {
	case l.backfills:
		return -triggerID
	case l.name != "":
		return Hash(triggerID, l.name) | firstNamedLane
	default:
		return triggerID
	}
}

// OwnLane is the Run.LaneID of the trigger's own lane.
func (t *Trigger) OwnLane() int64 { return Lane{}.Of(t.ID) }

// A Turn says whether an unfinished run may go, as far as its lane is concerned. Queries have the numbers in their text.
type Turn int64

// The turns.
const (
	HasTurn    Turn = 0
	AwaitsTurn Turn = 1
)

// RunsInLanes returns the ID, LaneID, Turn, Source and Owner of the unfinished runs in these lanes:
// in each lane, those that have their turn and then those that await it, oldest first.
func (r *Reader) RunsInLanes(lanes []int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, lane, blocked, source, owner").
		Where("finished_at = 0").Where(r.among("lane", lanes)).Order("lane, blocked, id"))
}

// FirstAwaitingTurn is RunsInLanes for just the first run of a lane that awaits its turn, if there is one.
func (r *Reader) FirstAwaitingTurn(lane int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, lane, blocked, source, owner").
		Where("finished_at = 0 AND lane = ? AND blocked = 1", lane).Order("lane, blocked, id").Limit(1))
}

// CountQueued counts the runs in a lane that have yet to start.
func (r *Reader) CountQueued(lane int64) (count int, err error) {
	err = r.db.Raw("SELECT COUNT(*) FROM runs WHERE finished_at = 0 AND lane = ? AND status = 'queued'", lane).Row().Scan(&count)
	return count, err
}

// A LaneLoad is how many of a lane's runs have yet to start, and the size of what all its unfinished runs were given.
type LaneLoad struct{ Queued, Bytes int64 }

// LoadOfTrigger measures a trigger's own lane.
func (r *Reader) LoadOfTrigger(flowID int64, name string, trial bool) (load LaneLoad, err error) {
	err = r.db.Raw(`SELECT COUNT(CASE WHEN status = 'queued' THEN 1 END), CAST(COALESCE(SUM(`+inputSize+`), 0) AS BIGINT)
		FROM runs LEFT JOIN run_inputs ON run_id = id
		WHERE finished_at = 0 AND lane = (SELECT id FROM triggers WHERE flow_id = ? AND name = ? AND trial = ?)`,
		flowID, name, trial).Row().Scan(&load.Queued, &load.Bytes)
	return load, err
}

// LockRunsInLanes locks the unfinished runs of a flow that are in these lanes.
func (tx *EngineTx) LockRunsInLanes(flowID int64, lanes []int64) ([]*Run, error) {
	return scanAll[Run](tx.lockingUnfinished(flowID).Where(tx.among("lane", lanes)))
}

// LockLastQueued locks up to limit of a lane's queued runs that no server has, from the end of the line.
func (tx *EngineTx) LockLastQueued(lane int64, limit int) ([]*Run, error) {
	return scanAll[Run](tx.db.Clauses(forUpdate).
		Where("finished_at = 0 AND lane = ? AND status = 'queued' AND owner = 0", lane).Order("lane DESC, blocked DESC, id DESC").Limit(limit))
}

// LockRunsInNamedLanes locks the unfinished runs of a flow that are in any NamedLane.
func (tx *EngineTx) LockRunsInNamedLanes(flowID int64) ([]*Run, error) {
	return scanAll[Run](tx.lockingUnfinished(flowID).Where(inNamedLane))
}

func (tx *EngineTx) lockingUnfinished(flowID int64) *gorm.DB {
	// The sum keeps SQLite off the index of all the flow's runs.
	return tx.db.Clauses(forUpdate).Where("finished_at = 0 AND flow_id + 0 = ?", flowID)
}

// PassTurn lets the next run go in each of these lanes that has nothing else going. It reports whether there was any.
func (tx *EngineTx) PassTurn(lanes []int64, now ledger.Millis) (bool, error) {
	ids := tx.among("lane", lanes)
	source := gorm.Expr("(SELECT value AS lane FROM json_each(?)) l", ids.Vars...)
	if tx.postgres {
		source = gorm.Expr("unnest(CAST(? AS BIGINT[])) AS l (lane)", ids.Vars...)
	}
	const (
		firstWaiting = "(SELECT MIN(id) FROM runs WHERE finished_at = 0 AND lane = l.lane AND blocked = 1)"
		firstGoing   = "(SELECT MIN(id) FROM runs WHERE finished_at = 0 AND lane = l.lane AND blocked = 0)"
	)
	var idle []int64
	err := tx.db.Raw("SELECT DISTINCT l.lane FROM ? WHERE "+firstWaiting+" > 0 AND "+firstGoing+" IS NULL", source).Scan(&idle).Error
	if err != nil {
		return false, fmt.Errorf("finding queued runs: %w", err)
	}
	for _, lane := range idle {
		// Rules that name the same instant start together, and a trigger has at most 50.
		// Requests that merely arrived at the same instant go one by one.
		const waiting = "FROM runs WHERE finished_at = 0 AND lane = @lane AND blocked = 1 ORDER BY id"
		err := tx.db.Exec(`UPDATE runs SET blocked = 0, wake_at = CASE WHEN due_at > @now THEN due_at ELSE @now END
			WHERE id IN (SELECT id `+waiting+` LIMIT 50) AND planned_at = (SELECT planned_at `+waiting+` LIMIT 1)
			AND (`+hasRule+` OR source = 'backfill' OR id = (SELECT id `+waiting+` LIMIT 1))`,
			map[string]any{"lane": lane, "now": now}).Error
		if err != nil {
			return false, fmt.Errorf("releasing queued runs: %w", err)
		}
	}
	return len(idle) > 0, nil
}

// OpenLanes gives every run in these lanes its turn. One that is not due yet still waits until it is.
func (tx *EngineTx) OpenLanes(lanes []int64, now ledger.Millis) error {
	if len(lanes) == 0 {
		return nil
	}
	return tx.db.Exec(`UPDATE runs SET blocked = 0, wake_at = CASE WHEN due_at > ? THEN due_at ELSE ? END
		WHERE finished_at = 0 AND blocked = 1 AND ?`, now, now, tx.among("lane", lanes)).Error
}
