package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/capacity"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// pickUp claims and starts the queued and waiting runs of some queues whose time has come, and counts those that it dealt with.
func (e *Engine) pickUp(ctx context.Context, queues ...string) (handled int, err error) {
	var claimed []*execution
	err = e.underLease(ctx, func(c *Change) error {
		runs, err := c.lockReady(queues)
		if err != nil {
			return err
		}
		handled = len(runs)
		claimed, err = c.claimReady(runs)
		if err != nil || len(queues) > 1 || len(runs) == batchSize {
			return err
		}
		return c.clearQueue(queues[0], runs)
	})
	if err != nil {
		return 0, err
	}
	e.start(claimed)
	return handled, nil
}

// lockReady locks as many runs as there may be room for, up to a batch.
func (c *Change) lockReady(queues []string) ([]*store.Run, error) {
	room := c.engine.room()
	var runs []*store.Run
	for _, queue := range queues {
		limit := min(room.in(queue), batchSize-len(runs), room.total-len(runs))
		if limit <= 0 {
			continue
		}
		ready, err := c.tx.LockReadyRuns(c.now, queue, limit)
		if err != nil {
			return nil, err
		}
		runs = append(runs, ready...)
	}
	// The committer may not yet know that it has put a run down.
	return slices.DeleteFunc(runs, func(run *store.Run) bool { return c.engine.active.has(run.ID) }), nil
}

// claimReady claims those of the runs whose flows have not had their share. The others go to their flows' backlogs.
func (c *Change) claimReady(ready []*store.Run) ([]*execution, error) {
	free, err := c.putOffFrozen(ready)
	if err != nil {
		return nil, err
	}
	room := c.engine.room()
	var runs []*store.Run
	for _, run := range free {
		_, run.Queue = store.ParseBacklog(run.Queue)
		if lack := room.use(run); lack != "" {
			putInBacklog(run, lack)
		} else {
			runs = append(runs, run)
		}
	}
	return c.claimAll(runs, ready)
}

// clearQueue sends more of a queue's runs after those of their flows that have just gone to a backlog.
// With little room few are picked up at a time, and other flows' runs would stand behind a flood for long.
func (c *Change) clearQueue(queue string, handled []*store.Run) error {
	lacks := map[int64]string{}
	for _, run := range handled {
		if run.Queue == store.FlowBacklog(run.FlowID, queue) {
			lacks[run.FlowID] = run.QueuedFor
		}
	}
	if len(lacks) == 0 {
		return nil
	}
	runs, err := c.tx.LockReadyRuns(c.now, queue, batchSize)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return lacks[run.FlowID] == "" || c.engine.active.has(run.ID) })
	for _, run := range runs {
		putInBacklog(run, lacks[run.FlowID])
	}
	return c.tx.SaveRuns(runs)
}

// claimAll claims locked runs for which there is room. It saves changed, which includes them.
func (c *Change) claimAll(runs, changed []*store.Run) ([]*execution, error) {
	var fresh []*store.Run
	for _, run := range runs {
		c.engine.claim(run)
		if run.StartedAt == 0 && !run.ByHand() {
			fresh = append(fresh, run)
		}
	}
	if err := c.tx.RefreshLastSuccess(fresh); err != nil {
		return nil, err
	}
	executions, err := c.loadExecutions(runs)
	if err != nil {
		return nil, err
	}
	for _, x := range executions {
		if x.run.Cancel != "" {
			x.cancel(errors.New(x.run.Cancel))
		}
	}
	markClaimed(executions)
	return executions, c.tx.SaveRuns(changed)
}

// loadExecutions readies stored runs to go on from their records.
func (c *Change) loadExecutions(runs []*store.Run) ([]*execution, error) {
	versionIDs := make([]int64, len(runs))
	for i, run := range runs {
		versionIDs[i] = run.VersionID
	}
	if err := c.loadVersions(versionIDs); err != nil {
		return nil, err
	}
	large, err := c.tx.LoadSmallInputs(capacity.SmallData, runs...)
	if err != nil {
		return nil, err
	}
	executions := make([]*execution, len(runs))
	for i, run := range runs {
		x := c.engine.newExecution(run, c.versions[run.VersionID])
		x.entry = runner.Entry(run.Entry)
		x.awaited = true
		x.unreadInput = large[run.ID]
		if run.Damaged != "" {
			x.fault = fmt.Errorf("its stored %s cannot be read", run.Damaged)
		}
		executions[i] = x
	}
	return executions, loadSmallRecords(&c.tx.Reader, executions)
}
