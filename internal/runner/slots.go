package runner

import (
	"context"

	"belfry/internal/capacity"
)

// A queue bounds how many steps of its kinds are performed at once, and shares that among flows.
type queue struct {
	*capacity.Slots[int64]
	// slot is what those in its line are queued for.
	slot string
}

// joinQueue takes a slot of the task's queue, if that has a limit, or else a place in its line.
// Memory comes first: a run that held a slot while it waited for that could block the runs that would free some.
func (r *run) joinQueue(t *task) {
	t.gate = r.memory.Gate()
	if t.gate != nil {
		t.markQueued(capacity.ForMemory)
		return
	}
	r.takeSlot(t)
	if t.place != nil {
		t.markQueued(r.queues[t.Queue].slot)
	}
}

func (r *run) takeSlot(t *task) {
	t.place = nil
	if q := r.queues[t.Queue]; q != nil {
		t.place = q.Take(r.job.Flow)
		t.hasSlot = t.place == nil
	}
}

// markQueued has the record say that the attempt has not begun.
func (t *task) markQueued(what string) {
	t.record.Status = Waiting
	t.record.QueuedFor = what
	t.startIsOnDisk = false
}

// awaitTurn waits for what joinQueue could not give the task, and reports whether it may go on.
func (r *run) awaitTurn(ctx context.Context, t *task) bool {
	if t.gate == nil && t.place == nil {
		return true
	}
	p := r.newPerformance(ctx, t)
	if t.gate != nil {
		if p.Wait(capacity.ForMemory, t.gate) != nil {
			return false
		}
		r.takeSlot(t)
	}
	if q := r.queues[t.Queue]; q != nil {
		t.hasSlot = q.Await(p, q.slot, t.place) == nil
		return t.hasSlot
	}
	return true
}

func (r *run) releaseSlot(t *task) {
	if t.hasSlot {
		t.hasSlot = false
		r.queues[t.Queue].Release(r.job.Flow)
	}
}

// Queued reports whether the attempt has yet to begin, for lack of QueuedFor.
func (r Record) Queued() bool { return r.Status == Waiting && r.QueuedFor != "" }
