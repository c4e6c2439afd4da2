package engine

import (
	"errors"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// ErrNotResumable is the error of resuming a run that did not stop short.
var ErrNotResumable = errors.New("only a failed, canceled or interrupted run can be resumed")

// Resume has a run that stopped go on from the step where it did.
func (c *Change) Resume(stopped *store.Run, actor string) (*store.Run, error) {
	if _, err := c.open(c.tx.LockTriggers([]int64{stopped.TriggerID})); err != nil {
		return nil, err
	}
	runs, err := c.tx.LockRuns([]int64{stopped.ID})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, store.ErrNotFound
	}
	run := runs[0]
	if run.Status != ledger.Failed && run.Status != ledger.Canceled && run.Status != ledger.Interrupted {
		return nil, ErrNotResumable
	}
	if err := c.tx.Untally(runs, c.now); err != nil {
		return nil, err
	}
	run.Status = ledger.Waiting
	run.Reason = ""
	run.FinishedAt = 0
	run.Turn = store.HasTurn
	run.HoldID = 0
	clearSuspicion(run)
	run.WakeAt = c.now
	run.Entry = int64(runner.Resumed)
	run.ResumedBy = actor
	c.wakesEngines = true
	if err := c.lineUpAgain(run); err != nil {
		return nil, err
	}
	return run, c.tx.SaveResumed(run)
}
