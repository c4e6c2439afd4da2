package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/ledger"
)

// A Period is a day or an hour for which a trigger runs once, when all the flows that it follows have succeeded.
// It is waiting while it has a WakeAt, then perhaps missed, and Closed once it has had its run.
type Period struct {
	FlowID      int64
	TriggerName string
	// Name tells it from the trigger's other periods, and Words is for people. Per is its length, such as "day".
	Name, Per, Words string
	StartsAt, EndsAt ledger.Millis
	// PlannedAt is the latest planned time of the runs that it has heard of, and Since what its wait counts from.
	PlannedAt, Since ledger.Millis
	// Successes is JSON, which Succeeded reads.
	Successes string
	// Excuse and ExcuseWords are set if the trigger was paused or frozen at PlannedAt, so that the period is not missed but skipped.
	Excuse      ledger.Cause
	ExcuseWords string
	// WakeAt is when it is missed, or AtOnce if that is to be worked out again.
	WakeAt ledger.Millis
	// MissedID is the row of the ledger that says that the wait ran out, or 0.
	MissedID int64
	Closed   bool
	// FirstName is set once it is closed. Its row then stands for all the periods from that one up to itself.
	FirstName string

	// Damaged names a column that could not be read.
	Damaged string `gorm:"-"`
}

func (p *Period) markDamaged(column string) { p.Damaged = column }

// A Success is a run of a published version that succeeded, with the time that it acted for.
type Success struct {
	RunID       int64         `json:"run"`
	ScheduledAt ledger.Millis `json:"at"`
}

// Successes are by their flows' slugs.
type Successes map[string]Success

// Lacking lists those of the flows that have no success.
func (s Successes) Lacking(slugs []string) []string {
	var lacking []string
	for _, slug := range slugs {
		if _, succeeded := s[slug]; !succeeded {
			lacking = append(lacking, slug)
		}
	}
	return lacking
}

// Succeeded returns each flow's latest success for the period, as far as it has heard.
func (p *Period) Succeeded() Successes {
	successes := Successes{}
	_ = json.Unmarshal([]byte(p.Successes), &successes) // what is lost here is found again in the ledger
	return successes
}

// SetSucceeded is the reverse of Succeeded.
func (p *Period) SetSucceeded(successes Successes) {
	encoded, _ := json.Marshal(successes) // numbers always encode
	p.Successes = string(encoded)
}

// Close leaves only what must be remembered for good.
func (p *Period) Close() {
	*p = Period{FlowID: p.FlowID, TriggerName: p.TriggerName, Name: p.Name, Per: p.Per, Closed: true, FirstName: p.Name}
}

const ofPeriod = "flow_id = ? AND trigger_name = ? AND name = ?"

// Period returns the row that stands for one of a trigger's periods, or ErrNotFound. Names of one length sort by time.
func (r *Reader) Period(flowID int64, triggerName string, named *Period) (*Period, error) {
	return scanOne[Period](r.db.Where(`flow_id = @flow AND trigger_name = @trigger AND name >= @name
		AND (name = @name OR closed AND per = @per AND first_name <= @name)`,
		map[string]any{"flow": flowID, "trigger": triggerName, "name": named.Name, "per": named.Per}).Order("name"))
}

// JoinPeriods has a closed period's row stand for the one before it too, if that is closed. So the table does not grow with each.
func (tx *EngineTx) JoinPeriods(p *Period, nameBefore string) error {
	var first []string
	err := tx.db.Raw("DELETE FROM periods WHERE "+ofPeriod+" AND closed RETURNING first_name", p.FlowID, p.TriggerName, nameBefore).Scan(&first).Error
	if err != nil || len(first) == 0 {
		return err
	}
	return tx.db.Exec("UPDATE periods SET first_name = ? WHERE "+ofPeriod, first[0], p.FlowID, p.TriggerName, p.Name).Error
}

// forgetMissedPeriods is for rows of the ledger that expire. A period whose missed row was made good has had its run.
func (tx *Tx) forgetMissedPeriods(rowIDs []int64) error {
	err := tx.db.Exec(`UPDATE periods SET closed = TRUE, first_name = name, starts_at = 0, missed_id = 0, successes = ''
		WHERE missed_id > 0 AND ? AND EXISTS (SELECT 1 FROM made_good WHERE row_id = missed_id)`, tx.among("missed_id", rowIDs)).Error
	if err != nil {
		return fmt.Errorf("closing old periods: %w", err)
	}
	if err := tx.db.Exec("DELETE FROM periods WHERE missed_id > 0 AND ?", tx.among("missed_id", rowIDs)).Error; err != nil {
		return fmt.Errorf("deleting old periods: %w", err)
	}
	return nil
}

// DuePeriods returns up to limit of these flows' periods whose WakeAt has come.
func (r *Reader) DuePeriods(flowIDs []int64, now ledger.Millis, limit int) ([]*Period, error) {
	return scanAll[Period](r.db.Where("wake_at > 0 AND wake_at <= ?", now).Where(r.among("flow_id", flowIDs)).Order("wake_at").Limit(limit))
}

// WaitingPeriods returns up to limit of a flow's periods that are waiting, latest first.
func (r *Reader) WaitingPeriods(flowID int64, limit int) ([]*Period, error) {
	return scanAll[Period](r.db.Where("wake_at > 0 AND flow_id = ?", flowID).Order("starts_at DESC").Limit(limit))
}

// SavePeriods adds or replaces periods.
func (tx *EngineTx) SavePeriods(periods []*Period) error {
	_, err := insertAll(tx.Tx, periods, `ON CONFLICT (flow_id, trigger_name, name) DO UPDATE SET per = excluded.per, words = excluded.words,
		starts_at = excluded.starts_at, ends_at = excluded.ends_at, planned_at = excluded.planned_at, since = excluded.since,
		successes = excluded.successes, excuse = excluded.excuse, excuse_words = excluded.excuse_words,
		wake_at = excluded.wake_at, missed_id = excluded.missed_id, closed = excluded.closed, first_name = excluded.first_name`)
	return err
}

// DeletePeriod forgets a period.
func (tx *EngineTx) DeletePeriod(p *Period) error {
	return tx.db.Where(ofPeriod, p.FlowID, p.TriggerName, p.Name).Delete(&Period{}).Error
}

// WakePeriods has the engine look at a flow's waiting periods again.
func (tx *EngineTx) WakePeriods(flowID int64) error {
	return tx.db.Exec("UPDATE periods SET wake_at = ? WHERE wake_at > 0 AND flow_id = ?", AtOnce, flowID).Error
}

// RewindPeriods is for a clock that went back to now. It forgets the periods that begin after an instant and have had no run,
// and returns the IDs of their missed rows.
func (tx *EngineTx) RewindPeriods(now, after ledger.Millis) (missedIDs []int64, err error) {
	if err := tx.db.Exec("DELETE FROM handoffs WHERE scheduled_at > ? AND status <> 'succeeded'", after).Error; err != nil {
		return nil, err
	}
	err = tx.db.Exec("UPDATE periods SET since = ?, wake_at = ? WHERE wake_at > 0 AND since > ? AND since > ends_at", now, AtOnce, after).Error
	if err != nil {
		return nil, err
	}
	err = tx.db.Raw("DELETE FROM periods WHERE starts_at > 0 AND starts_at > ? RETURNING missed_id", after).Scan(&missedIDs).Error
	return slices.DeleteFunc(missedIDs, func(id int64) bool { return id == 0 }), err
}

// LatestSuccess returns that of the flow with this slug for a time in [from, until), or ErrNotFound.
func (r *Reader) LatestSuccess(slug string, from, until ledger.Millis) (Success, error) {
	flow, err := r.Flow(slug)
	if err != nil {
		return Success{}, err
	}
	const counts = "status = 'succeeded' AND version > 0 AND scheduled_at >= ? AND scheduled_at < ?"
	run, err := scanOne[Run](r.db.Select("id, scheduled_at").Table(r.indexed("runs", "runs_once")).Where(r.ofFlow("?"), flow.ID).
		Where("planned_at >= ? AND planned_at < ?", from, until).Where(counts, from, until).Order("flow_id DESC, planned_at DESC"))
	if errors.Is(err, ErrNotFound) {
		// A rerun has its place in the ledger at the moment of asking.
		run, err = scanOne[Run](r.db.Select("id, scheduled_at").Table(r.indexed("runs", "runs_by_flow_source")).
			Where("flow_id = ? AND source <> 'schedule' AND source = 'manual' AND planned_at >= ?", flow.ID, until).
			Where(counts, from, until).Order("planned_at"))
	}
	if err != nil {
		return Success{}, err
	}
	return Success{RunID: run.ID, ScheduledAt: run.ScheduledAt}, nil
}
