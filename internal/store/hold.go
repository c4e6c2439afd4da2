package store

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"belfry/internal/ledger"
)

// A Hold stands for runs that were written ahead of their time. While its row exists none of them
// has started, so they can be taken back; deleting the row is the one write that lets them all go.
type Hold struct {
	ID    int64
	Owner int64
	DueAt ledger.Millis
	// Changed says that some of its runs were taken back.
	Changed bool
}

// AddHold stores a hold and sets its ID.
func (tx *EngineTx) AddHold(hold *Hold) error { return tx.db.Create(hold).Error }

// ReleaseHold deletes a hold and returns those of its runs that were not taken back.
func (tx *EngineTx) ReleaseHold(id int64, runs []*Run) ([]*Run, error) {
	var changed bool
	err := tx.db.Raw("DELETE FROM holds WHERE id = ? RETURNING changed", id).Row().Scan(&changed)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("releasing runs: %w", err)
	case !changed:
		return runs, nil
	}
	return tx.storedAmong(runs)
}

// TakeBack deletes the runs that locked triggers have under a hold, and winds the triggers
// back to before them, in the database and in place.
func (tx *EngineTx) TakeBack(triggers []*Trigger) error {
	byHold := map[int64][]*Trigger{}
	for _, trigger := range triggers {
		if trigger.HoldID != 0 {
			byHold[trigger.HoldID] = append(byHold[trigger.HoldID], trigger)
		}
	}
	if len(byHold) == 0 {
		return nil
	}
	// A trigger still names a hold that was released, and has nothing to give back to that.
	var standing []int64
	named := tx.among("id", slices.Sorted(maps.Keys(byHold)))
	if err := tx.db.Raw("UPDATE holds SET changed = TRUE WHERE ? RETURNING id", named).Scan(&standing).Error; err != nil {
		return fmt.Errorf("taking back runs: %w", err)
	}
	for _, id := range standing {
		if err := tx.takeBackFrom(id, byHold[id]); err != nil {
			return fmt.Errorf("taking back runs: %w", err)
		}
	}
	return nil
}

func (tx *EngineTx) takeBackFrom(holdID int64, triggers []*Trigger) error {
	var lanes []int64
	for _, t := range triggers {
		lanes = append(lanes, t.OwnLane())
		t.undoHold()
		t.WakeAt = t.NextAt
		t.HoldID = 0
	}
	var deleted []int64
	err := tx.db.Raw("DELETE FROM runs WHERE finished_at = 0 AND hold_id = ? AND ? RETURNING id", holdID, tx.among("lane", lanes)).Scan(&deleted).Error
	if err != nil {
		return err
	}
	if err := tx.deleteInputs(deleted); err != nil {
		return err
	}
	return tx.AdvanceTriggers(triggers)
}

// VoidHold takes back all the runs of a hold, and deletes it.
func (tx *EngineTx) VoidHold(id int64) error {
	triggers, err := tx.lockTriggers("id IN (SELECT trigger_id FROM runs WHERE finished_at = 0 AND hold_id = ?) AND hold_id = ?", id, id)
	if err != nil {
		return err
	}
	if err := tx.TakeBack(triggers); err != nil {
		return err
	}
	return tx.db.Delete(&Hold{}, id).Error
}

// HoldsOf returns the IDs of a server's holds.
func (r *Reader) HoldsOf(owner int64) (ids []int64, err error) {
	err = r.db.Model(&Hold{}).Where("owner = ?", owner).Pluck("id", &ids).Error
	return ids, err
}

// UnattendedHolds returns the IDs of holds whose server has not been seen since an instant.
func (r *Reader) UnattendedHolds(since ledger.Millis) (ids []int64, err error) {
	err = r.db.Model(&Hold{}).Where("owner NOT IN (SELECT id FROM replicas WHERE seen_at >= ?)", since).Pluck("id", &ids).Error
	return ids, err
}

// A Burst is the triggers that wake at one instant.
type Burst struct {
	At   ledger.Millis
	Size int
}

// Bursts returns the whole seconds in (after, until] at which triggers wake, earliest first.
func (r *Reader) Bursts(after, until ledger.Millis) (bursts []Burst, err error) {
	err = r.db.Raw(`SELECT wake_at AS at, COUNT(*) AS size FROM triggers WHERE wake_at > 0 AND wake_at > ? AND wake_at <= ?
		AND wake_at % 1000 = 0 GROUP BY wake_at ORDER BY wake_at`, after, until).Scan(&bursts).Error
	return bursts, err
}
