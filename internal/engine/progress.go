package engine

import (
	"context"

	"belfry/internal/store"
)

func (e *Engine) newCommitter() *committer {
	return &committer{
		store:         e.storeGroup,
		burstStarting: e.burstStarting,
		report:        func(err error) { e.report(committing, err) },
		release:       e.forgetExecutions,
		kicked:        make(chan struct{}, 1),

		bundlesResults: e.store.Shared(),
	}
}

func (e *Engine) forgetExecutions(executions []*execution) {
	for _, x := range executions {
		x.cancel(nil)
		e.active.remove(x)
	}
	e.wake() // there may be room now, or a run to pick up later
}

func (e *Engine) storeGroup(ctx context.Context, group []*progress) error {
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	owner := e.lease.id()
	var rows []*progress
	for _, p := range group {
		p.lost = p.of.owner != owner
		if !p.lost && !p.bundled {
			rows = append(rows, p)
		}
	}
	bundle := e.bundler.pack(owner, group)
	err := e.underLeaseOf(ctx, owner, func(c *Change) error {
		if err := bundle.store(c.tx); err != nil {
			return err
		}
		return c.storeGroup(rows)
	})
	if err == nil {
		e.bundler.stored(bundle, group)
	}
	return err
}

// storeGroup saves the progress of the runs that this server still owns.
func (c *Change) storeGroup(group []*progress) error {
	if len(group) == 0 {
		return nil
	}
	// Copies, as the transaction may be tried again.
	runs := make([]*store.Run, len(group))
	for i, p := range group {
		runs[i] = new(p.run)
	}
	if err := c.tx.LockTriggersUnread(triggerIDs(runs)); err != nil {
		return err
	}
	owned, err := c.tx.LockOwnedRuns(group[0].of.owner, store.RunIDs(runs))
	if err != nil {
		return err
	}
	cancels := make(map[int64]string, len(owned))
	c.unfollowed = map[int64]bool{}
	for _, run := range owned {
		cancels[run.ID] = run.Cancel
		c.unfollowed[run.FlowID] = !run.Followed
	}
	var kept []*store.Run
	var records []*store.StepRecord
	for i, run := range runs {
		reason, isOwned := cancels[run.ID]
		group[i].lost = !isOwned
		if !isOwned {
			continue
		}
		if !run.Finished() {
			run.Cancel = reason
		}
		kept = append(kept, run)
		records = append(records, group[i].encoded...)
	}
	return c.storeProgress(kept, records)
}

// storeProgress saves locked runs with their new records. One that is put down with a cancellation pending ends here.
func (c *Change) storeProgress(runs []*store.Run, records []*store.StepRecord) error {
	var canceled, ended []*store.Run
	for _, run := range runs {
		switch {
		case run.Finished():
			ended = append(ended, run)
		case run.Owner == 0 && run.Cancel != "":
			canceled = append(canceled, run)
		case run.Owner == 0:
			c.wakesEngines = true
		}
	}
	if err := c.tx.SaveStepRecords(records); err != nil {
		return err
	}
	canceled, err := c.closeCanceled(canceled)
	if err != nil {
		return err
	}
	if err := c.giveLocksBack(runs); err != nil {
		return err
	}
	if err := c.keepStates(ended); err != nil {
		return err
	}
	if err := c.tx.SaveRuns(runs); err != nil {
		return err
	}
	return c.afterEnding(append(ended, canceled...))
}

func triggerIDs(runs []*store.Run) []int64 {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.TriggerID
	}
	return ids
}
