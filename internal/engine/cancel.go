package engine

import (
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// Cancel ends a run. One that a server is working on ends as soon as that server hears of it.
func (c *Change) Cancel(run *store.Run, reason string) error {
	if _, err := c.open(c.tx.LockTriggers([]int64{run.TriggerID})); err != nil {
		return err
	}
	return c.cancelByID([]int64{run.ID}, reason)
}

// CancelBackfill cancels the unfinished runs of the backfill that began with first.
func (c *Change) CancelBackfill(first *store.Run, reason string) error {
	if err := c.tx.LockTriggersUnread([]int64{first.TriggerID}); err != nil {
		return err
	}
	runs, err := c.tx.LockRunsInLanes(first.FlowID, []int64{first.LaneID})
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

// cancel is for locked runs whose triggers are locked.
func (c *Change) cancel(runs []*store.Run, reason string) error {
	runs = slices.DeleteFunc(runs, (*store.Run).Finished)
	var idle []*store.Run
	for _, run := range runs {
		run.Cancel = store.Text(reason)
		if run.Owner == 0 {
			idle = append(idle, run)
		}
		c.wakesEngines = true // its owner must hear of it, or its lock may be free
	}
	ended, err := c.closeCanceled(idle)
	if err != nil {
		return err
	}
	if err := c.tx.SaveRuns(runs); err != nil {
		return err
	}
	return c.afterEnding(ended)
}

// closeCanceled ends runs that nobody is working on, with the steps that they were waiting in, and returns them.
// It leaves a run whose work goes on elsewhere for a server to pick up, which stops that first. The caller saves them all.
func (c *Change) closeCanceled(runs []*store.Run) (ended []*store.Run, err error) {
	if len(runs) == 0 {
		return nil, nil
	}
	stored, err := c.tx.StepRecords(store.RunIDs(runs)...)
	if err != nil {
		return nil, err
	}
	var closed []*store.StepRecord
	detached := map[int64]bool{}
	for _, row := range stored {
		var record runner.Record
		if err := decodeRecord(row, &record); err != nil {
			continue // a damaged record must not keep its run from ending
		}
		if record.Detached() {
			detached[row.RunID] = true
			c.wakesEngines = true
		}
		if record.Status == runner.Running || record.Status == runner.Waiting {
			record.Status = runner.Canceled
			record.FinishedAt = c.now.Time()
			closed = append(closed, encodeRecord(row.RunID, record))
		}
	}
	var stopping []*store.Run
	for _, run := range runs {
		if detached[run.ID] {
			// No step will begin, so it waits neither for a slot nor for its turn among suspects.
			run.Queue = ""
			stopping = append(stopping, run)
			continue
		}
		finish(run, ledger.Canceled, run.Cancel, c.now)
		ended = append(ended, run)
	}
	if err := c.tx.SaveQueues(stopping); err != nil {
		return nil, err
	}
	closed = slices.DeleteFunc(closed, func(row *store.StepRecord) bool { return detached[row.RunID] })
	return ended, c.tx.SaveStepRecords(closed)
}
