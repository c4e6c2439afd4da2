package engine

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A room is how many more runs this server accepts: in all, and from each queue that has a size.
type room struct {
	total  int
	queues map[string]int
}

func (e *Engine) room() room {
	r := room{total: e.config.Capacity - e.active.countRunning()}
	if !e.store.Shared() {
		return r // no other server could do better
	}
	r.queues = make(map[string]int, len(e.config.QueueSizes))
	for queue, size := range e.config.QueueSizes {
		r.queues[queue] = size() - e.active.countUsing(queue)
	}
	return r
}

func (r *room) in(queue string) int {
	if left, sized := r.queues[queue]; sized {
		return min(left, r.total)
	}
	return r.total
}

// use reports whether there is room for a run from a queue, and if so counts it.
func (r *room) use(queue string) bool {
	if r.in(queue) <= 0 {
		return false
	}
	r.total--
	if _, sized := r.queues[queue]; sized {
		r.queues[queue]--
	}
	return true
}

func (e *Engine) roomIn(queue string) int {
	r := e.room()
	return r.in(queue)
}

// pickUp claims and starts the queued and waiting runs of a queue whose time has come, and counts them.
func (e *Engine) pickUp(ctx context.Context, queue string) (int, error) {
	var claimed []*execution
	err := e.underLease(ctx, func(c *Change) (err error) {
		claimed, err = c.claimReady(queue)
		return err
	})
	if err != nil {
		return 0, err
	}
	e.start(claimed)
	return len(claimed), nil
}

func (c *Change) claimReady(queue string) ([]*execution, error) {
	e := c.engine
	limit := min(e.roomIn(queue), batchSize)
	if limit <= 0 {
		return nil, nil
	}
	runs, err := c.tx.LockReadyRuns(c.now, queue, limit)
	if err != nil {
		return nil, err
	}
	// The committer may not yet know that it has put a run down.
	runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return e.active.has(run.ID) })
	var fresh []*store.Run
	for _, run := range runs {
		e.claim(run)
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
	return executions, c.tx.SaveRuns(runs)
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
	if err := c.tx.LoadInputs(runs...); err != nil {
		return nil, err
	}
	stored, err := c.tx.StepRecords(store.RunIDs(runs)...)
	if err != nil {
		return nil, err
	}
	byRun := map[int64][]*store.StepRecord{}
	for _, row := range stored {
		byRun[row.RunID] = append(byRun[row.RunID], row)
	}
	executions := make([]*execution, len(runs))
	for i, run := range runs {
		x := c.engine.newExecution(run, c.versions[run.VersionID])
		x.entry = runner.Entry(run.Entry)
		x.awaited = true
		x.records, x.fault = DecodeRecords(byRun[run.ID])
		if run.Damaged != "" {
			x.fault = fmt.Errorf("its stored %s cannot be read", run.Damaged)
		}
		executions[i] = x
	}
	return executions, nil
}
