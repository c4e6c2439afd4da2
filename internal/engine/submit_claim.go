package engine

import (
	"belfry/internal/capacity"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// borrowLoop lets the intake claim the runs that it stores, which saves each a commit. Only one goroutine may claim at a time,
// so the loop stands still until giveBack. That is done on SQLite alone, where the two would share the writer anyway.
// On PostgreSQL, a wait for one flow's lock would hold up all flows.
func (e *Engine) borrowLoop() (giveBack func(), mayClaim bool) {
	if e.store.Shared() {
		return func() {}, false
	}
	e.loop.mu.Lock()
	if e.loop.sound && e.lease.valid() && e.pool.wantsMore() && !e.loop.lines.crowded.Load() {
		return e.loop.mu.Unlock, true
	}
	e.loop.mu.Unlock()
	return func() {}, false
}

// endLoans waits for the loop to be given back, and lends it no more.
func (e *Engine) endLoans() {
	e.loop.mu.Lock()
	defer e.loop.mu.Unlock()
	e.loop.sound = false
}

// A claimer claims new runs that nothing stands before. Any that it leaves are queued, and the loop picks them up.
type claimer struct {
	room room
	// unblocked says, for the queues that were looked at, whether no earlier run is ready in them.
	unblocked map[string]bool
}

// claimNew claims those of an admission's runs that can start at once.
func (b *submitter) claimNew(batch trigger.Batch, a *admission) error {
	if b.claimer == nil {
		return nil
	}
	// Only saving tells which lock a run of another version needs, and a later request may replace this one.
	ofLiveVersion := !batch.Trial && (batch.ByHand == nil || a.template.VersionID == b.live[batch.FlowID])
	plain := ofLiveVersion && !a.stopped() && a.policy.Overlap != schedule.OverlapReplace
	for _, row := range a.rows {
		if row.WakeAt == 0 || row.WakeAt > b.now {
			continue
		}
		claimable := plain && hasSmallInput(&row.Run)
		if claimable {
			unblocked, err := b.isUnblocked(row.Queue)
			if err != nil {
				return err
			}
			claimable = unblocked
		}
		if claimable && b.claimer.room.use(&row.Run) == "" {
			b.engine.claim(&row.Run)
		} else {
			b.claimer.unblocked[row.Queue] = false
		}
	}
	return nil
}

func (b *submitter) isUnblocked(queue string) (bool, error) {
	if unblocked, known := b.claimer.unblocked[queue]; known {
		return unblocked, nil
	}
	ready, err := b.tx.HasReadyRuns(b.now, queue)
	b.claimer.unblocked[queue] = !ready
	return !ready, err
}

// hasSmallInput is false for an input that must wait on disk for room in the memory budget.
func hasSmallInput(run *store.Run) bool {
	return len(run.Input)+len(run.Inputs) <= capacity.SmallData
}
