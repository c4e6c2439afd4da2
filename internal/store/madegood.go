package store

import (
	"cmp"
	"errors"
	"fmt"

	"belfry/internal/ledger"
)

// A time that failed or did not run is made good when a later run stands in for it and succeeds.
// The row keeps its status. What became of the time is recorded here, for as long as the row is kept.

// A madeGood says that one time of a row was made good.
type madeGood struct {
	RowID, RunID int64
	// FlowID, PlannedAt, Status and Source are the row's, so that figures need not read it.
	FlowID    int64
	PlannedAt ledger.Millis
	Status    ledger.Status
	Source    ledger.Source
	// StandIn says that the row is itself an earlier try for the time of another.
	StandIn bool
	// RunSource and Actor are the run's, which expires sooner than the row.
	RunSource ledger.Source
	Actor     string
}

func (madeGood) TableName() string { return "made_good" }

// A Fate is what became of the times of a row that did not succeed.
type Fate struct {
	RowID int64
	// MadeGood counts the times that were made good. RunID, RunSource and Actor tell of the last run that did so.
	MadeGood  int64
	RunID     int64
	RunSource ledger.Source
	Actor     string
	// UnderWay counts the times for which a run has yet to end. UnderWayID is the first of those runs.
	UnderWay   int64
	UnderWayID int64
}

// Unmet reports whether the row has ended without a success of its own.
func (r *Run) Unmet() bool { return r.Finished() && r.Status != ledger.Succeeded }

// isOfPlannedTimes reports whether the row may stand for several times, which its stand-ins then tell apart by their own.
func (r *Run) isOfPlannedTimes() bool { return !r.Ran() && r.RuleHash != NoRule(r.ID) }

// Original is the ID of the row whose time the run is about: its own, unless it stands in for another.
func (r *Run) Original() int64 { return cmp.Or(r.StandsFor, r.ID) }

// Fates returns, by row, what became of the rows' times in [from, to).
func (r *Reader) Fates(rows []*Run, from, to ledger.Millis) (map[int64]Fate, error) {
	var unmet, stretches []int64
	for _, row := range rows {
		if row.Unmet() {
			unmet = append(unmet, row.ID)
		}
		if row.isOfPlannedTimes() {
			stretches = append(stretches, row.ID)
		}
	}
	if len(unmet) == 0 {
		return nil, nil
	}
	// Runs under way are read first, so that one which succeeds meanwhile is in one answer or the other.
	underWay, err := scanAll[Fate](r.db.Raw(`SELECT stands_for AS row_id, COUNT(*) AS under_way, MIN(id) AS under_way_id
		FROM `+r.indexed("runs", "runs_standing_in")+` WHERE stands_for > 0 AND ? AND finished_at + 0 = 0
		AND (scheduled_at >= ? AND scheduled_at < ? OR NOT (?)) GROUP BY stands_for`,
		r.among("stands_for", unmet), from, to, r.among("stands_for", stretches)))
	if err != nil {
		return nil, err
	}
	good, err := scanAll[Fate](r.db.Raw(`SELECT counted.*, latest.run_source, latest.actor FROM (
			SELECT row_id, COUNT(*) AS made_good, MAX(run_id) AS run_id FROM made_good
			WHERE ? AND planned_at + 0 >= ? AND planned_at + 0 < ? GROUP BY row_id) counted
		JOIN made_good latest ON latest.row_id = counted.row_id AND latest.run_id = counted.run_id`,
		r.among("row_id", unmet), from, to))
	if err != nil {
		return nil, err
	}
	fates := make(map[int64]Fate, len(good))
	for _, fate := range good {
		fates[fate.RowID] = *fate
	}
	for _, going := range underWay {
		fate := fates[going.RowID]
		fate.UnderWay = going.UnderWay
		fate.UnderWayID = going.UnderWayID
		fates[going.RowID] = fate
	}
	return fates, nil
}

// Fate is Fates for one whole row. For a stand-in that stopped, any other run for its time counts as under way.
func (r *Reader) Fate(row *Run) (Fate, error) {
	var others []int64
	if row.StandsFor != 0 && row.Unmet() {
		err := r.db.Raw(`SELECT id FROM runs WHERE id = @original AND finished_at + 0 = 0 UNION ALL
			SELECT id FROM runs WHERE stands_for > 0 AND stands_for = @original AND scheduled_at = @at AND finished_at + 0 = 0`,
			map[string]any{"original": row.StandsFor, "at": row.ScheduledAt}).Scan(&others).Error
		if err != nil {
			return Fate{}, fmt.Errorf("reading runs: %w", err)
		}
	}
	fates, err := r.Fates([]*Run{row}, 0, ledger.Forever)
	fate := fates[row.ID]
	if len(others) > 0 {
		fate.UnderWay = 1
		fate.UnderWayID = others[0]
	}
	return fate, err
}

// Covered counts, by row and planned time, the times of these rows that are made good or under way.
func (r *Reader) Covered(rows []*Run) (map[RunPosition]int, error) {
	going, err := scanAll[Run](r.db.Select("stands_for, scheduled_at").Table(r.indexed("runs", "runs_standing_in")).
		Where("stands_for > 0 AND finished_at + 0 = 0").Where(r.among("stands_for", RunIDs(rows))))
	if err != nil {
		return nil, err
	}
	good, err := scanAll[madeGood](r.db.Select("row_id, planned_at").Where(r.among("row_id", RunIDs(rows))))
	covered := make(map[RunPosition]int, len(going)+len(good))
	for _, run := range going {
		covered[RunPosition{PlannedAt: run.ScheduledAt, ID: run.StandsFor}]++
	}
	for _, fact := range good {
		covered[RunPosition{PlannedAt: fact.PlannedAt, ID: fact.RowID}]++
	}
	return covered, err
}

// MakeGood records what a run that has just been saved as succeeded makes good: the time that it stands
// in for, and the other runs for that time that failed.
func (tx *EngineTx) MakeGood(run *Run, now ledger.Millis) error {
	var facts []*madeGood
	stillOpen := false
	if run.StandsFor != 0 {
		original, err := tx.Run(run.StandsFor, ledger.Forever)
		switch {
		case errors.Is(err, ErrNotFound): // it has expired
		case err != nil:
			return err
		default:
			facts = append(facts, madeGoodBy(run, original))
			open, err := tx.openAt(original, run.ScheduledAt)
			if err != nil {
				return err
			}
			stillOpen = open > 1
		}
	}
	if !stillOpen {
		failed, err := scanAll[Run](tx.db.Table(tx.indexed("runs", "runs_standing_in")).
			Where("stands_for > 0 AND stands_for = ? AND scheduled_at = ?", run.Original(), run.ScheduledAt).
			Where("finished_at + 0 > 0 AND status <> 'succeeded' AND NOT EXISTS (SELECT 1 FROM made_good WHERE row_id = runs.id)"))
		if err != nil {
			return err
		}
		for _, row := range failed {
			facts = append(facts, madeGoodBy(run, row))
		}
	}
	if _, err := insertAll(tx.Tx, facts, ""); err != nil {
		return err
	}
	return tx.tallyMadeGood(facts, 1, now)
}

func madeGoodBy(run, row *Run) *madeGood {
	fact := &madeGood{
		RowID: row.ID, FlowID: row.FlowID, PlannedAt: row.PlannedAt, Status: row.Status, Source: row.Source,
		StandIn: row.StandsFor != 0, RunID: run.ID, RunSource: run.Source, Actor: cmp.Or(run.ResumedBy, run.Actor),
	}
	if row.isOfPlannedTimes() {
		fact.PlannedAt = run.ScheduledAt
	}
	return fact
}

// openAt counts a row's times at an instant that are not made good. It is 2 where two rules name the instant.
func (r *Reader) openAt(row *Run, at ledger.Millis) (int64, error) {
	if !row.isOfPlannedTimes() {
		at = row.PlannedAt
	}
	times, _ := row.Times()
	var good int64
	err := r.db.Model(&madeGood{}).Where("flow_id = ? AND planned_at = ? AND row_id + 0 = ?", row.FlowID, at, row.ID).Count(&good).Error
	if err != nil {
		return 0, fmt.Errorf("reading what was made good: %w", err)
	}
	return max(times.Between(at, at+1).Count(), 1) - good, nil
}

// RetractMadeGood forgets what was made good of these rows after an instant, because the rows no longer reach there.
func (tx *EngineTx) RetractMadeGood(rows []int64, after ledger.Millis) error {
	facts, err := scanAll[madeGood](tx.db.Raw("DELETE FROM made_good WHERE ? AND planned_at + 0 > ? RETURNING *", tx.among("row_id", rows), after))
	if err != nil {
		return err
	}
	return tx.tallyMadeGood(facts, -1, after)
}
