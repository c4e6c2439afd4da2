package engine

import (
	"cmp"

	"belfry/internal/capacity"
	"belfry/internal/store"
)

// mostWaiting is how many runs of one flow may wait in memory before the rest are left in the database.
const mostWaiting = 64

// A room is how many more runs this server accepts: in all, from each queue that has a size, and of each flow.
type room struct {
	engine   *Engine
	total    int
	suspects int
	queues   map[string]queueRoom
	// taken counts by flow the runs that use has accepted.
	taken map[int64]int
}

type queueRoom struct{ free, size int }

func (e *Engine) room() room {
	r := room{engine: e, total: e.config.Capacity - e.active.countRunning(), suspects: 1 - e.active.countSuspects()}
	if !e.store.Shared() {
		return r // no other server could do better
	}
	r.queues = make(map[string]queueRoom, len(e.config.QueueSizes))
	for queue, sizeOf := range e.config.QueueSizes {
		size := sizeOf()
		r.queues[queue] = queueRoom{free: size - e.active.countUsing(queue), size: size}
	}
	return r
}

func (r *room) in(queue string) int {
	left, _ := r.judge(store.ParseBacklog(queue))
	return left
}

// judge returns how many more runs of a flow may start from a queue, and what any more would be queued for.
// The flow 0 stands for many, each of which has nothing in hand.
func (r *room) judge(flowID int64, queue string) (left int, lack string) {
	left = r.total
	lack = capacity.ForRoom
	limit := func(to int, reason string) {
		if to < left {
			left = to
			lack = reason
		}
	}
	if queue == suspectsQueue {
		limit(r.suspects, forTurnAlone)
		return left, lack
	}
	slots, sized := r.queues[queue]
	if sized {
		limit(slots.free, capacity.ForCommandSlot)
	}
	if flowID == 0 {
		return left, lack
	}
	use := r.engine.active.useOf(flowID)
	taken := r.taken[flowID]
	limit(capacity.Share(use.working+taken, r.total, r.engine.config.Capacity), capacity.ForRoom)
	if sized {
		limit(capacity.Share(use.inQueue+taken, slots.free, slots.size), capacity.ForCommandSlot)
	}
	if use.queued > 0 {
		limit(0, use.queuedFor)
	}
	limit(mostWaiting-use.waiting, cmp.Or(use.queuedFor, capacity.ForRoom))
	return left, lack
}

// use counts a run and returns "", or else returns what it lacks.
func (r *room) use(run *store.Run) string {
	if name, isLine := store.ParseLockLine(run.Queue); isLine {
		return forLock(name)
	}
	if left, lack := r.judge(run.FlowID, run.Queue); left <= 0 {
		return lack
	}
	r.total--
	if run.Queue == suspectsQueue {
		r.suspects--
	}
	if slots, sized := r.queues[run.Queue]; sized {
		slots.free--
		r.queues[run.Queue] = slots
	}
	if r.taken == nil {
		r.taken = map[int64]int{}
	}
	r.taken[run.FlowID]++
	return ""
}
