package engine

import (
	"encoding/json"
	"slices"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// Cancel ends a run. One that a server is working on ends as soon as that server hears of it.
func (c *Change) Cancel(run *store.Run, reason string) error {
	if _, err := c.take(c.tx.LockTriggers([]int64{run.TriggerID})); err != nil {
		return err
	}
	return c.cancelByID([]int64{run.ID}, reason)
}

// CancelBackfill cancels the unfinished runs of the backfill that began with first.
func (c *Change) CancelBackfill(first *store.Run, reason string) error {
	if err := c.tx.ExcludeDeciding([]int64{first.TriggerID}); err != nil {
		return err
	}
	runs, err := c.tx.LockUnfinishedRuns(first.FlowID, []int64{first.Lane})
	if err != nil {
		return err
	}
	return c.cancel(slices.DeleteFunc(runs, func(run *store.Run) bool { return run.RelatedID != first.RelatedID }), reason)
}

func (c *Change) cancelByID(ids []int64, reason string) error {
	if len(ids) == 0 {
		return nil
	}
	runs, err := c.tx.LockRuns(ids)
	if err != nil {
		return err
	}
	return c.cancel(runs, reason)
}

// cancel takes locked runs whose triggers are locked.
func (c *Change) cancel(runs []*store.Run, reason string) error {
	runs = slices.DeleteFunc(runs, (*store.Run).Finished)
	var idle []*store.Run
	for _, run := range runs {
		if run.Cancel = store.Text(reason); run.Owner == 0 {
			idle = append(idle, run)
		} else {
			c.stirred = true
		}
	}
	return each(
		func() error { return c.closeCanceled(idle) },
		func() error { return c.tx.SaveRuns(runs) },
		func() error { return c.ended(idle) },
	)
}

// closeCanceled ends runs that nobody is working on, with the steps that they were waiting in.
// The caller saves them.
func (c *Change) closeCanceled(runs []*store.Run) error {
	if len(runs) == 0 {
		return nil
	}
	for _, run := range runs {
		finish(run, store.Canceled, run.Cancel, c.now)
	}
	stored, err := c.tx.StepRecords(store.RunIDs(runs)...)
	if err != nil {
		return err
	}
	var closed []*store.StepRecord
	for _, row := range stored {
		var record runner.Record
		if json.Unmarshal(row.Data, &record) == nil && (record.Status == runner.Running || record.Status == runner.Waiting) {
			record.Status, record.FinishedAt = runner.Canceled, c.now.Time()
			closed = append(closed, encodeRecord(row.RunID, record))
		}
	}
	return c.tx.SaveStepRecords(closed)
}

// finish gives a run its outcome. Without a reason it keeps the one that it started with, such as a move.
func finish(run *store.Run, status store.Status, reason string, now store.Millis) {
	run.Status, run.FinishedAt = status, now
	run.Owner, run.WakeAt, run.Blocked, run.Cancel = 0, 0, 0, ""
	if reason != "" {
		run.Reason = store.Text(reason)
	}
}
