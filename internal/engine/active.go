package engine

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"belfry/internal/store"
)

// activeRuns is the executions that have been started and whose results are not yet stored.
type activeRuns struct {
	mu   sync.Mutex
	byID map[int64]*execution
	// using counts, by queue, the runs that are in a step which needs that queue's room, or may begin with one.
	using  map[string]int
	byFlow map[int64]flowUse
	// suspects counts the runs that must not run beside one another.
	suspects int
	// rejoining is the runs that have waited, and now lack only room.
	rejoining []*execution
	// running counts those that use room. It changes only under the lock.
	running atomic.Int64
}

// A flowUse counts one flow's executions that have not returned.
type flowUse struct {
	// working use room, and waiting do not. Of those, queued have waited long enough to show it.
	working, waiting, queued int
	// inQueue is those that activeRuns.using counts.
	inQueue int
	// queuedFor is what the latest to wait waits for.
	queuedFor string
}

func newActiveRuns() *activeRuns {
	return &activeRuns{byID: map[int64]*execution{}, using: map[string]int{}, byFlow: map[int64]flowUse{}}
}

func (a *activeRuns) add(executions []*execution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, x := range executions {
		a.byID[x.run.ID] = x
		x.seat = seat{flow: x.run.FlowID, state: working, using: x.version.queue, suspect: isSuspect(&x.run)}
		a.count(&x.seat, 1)
	}
}

// count adds a seat to the counts, or with -1 takes it off them.
func (a *activeRuns) count(s *seat, n int) {
	if s.state == vacant {
		return
	}
	use := a.byFlow[s.flow]
	switch s.state {
	case working:
		use.working += n
		a.running.Add(int64(n))
	case queued:
		use.waiting += n
		use.queued += n
		use.queuedFor = s.queuedFor
	default:
		use.waiting += n
		use.queuedFor = s.queuedFor
	}
	if s.using != "" {
		use.inQueue += n
		a.using[s.using] += n
	}
	if s.suspect {
		a.suspects += n
	}
	if use.working+use.waiting == 0 {
		delete(a.byFlow, s.flow)
	} else {
		a.byFlow[s.flow] = use
	}
}

func (a *activeRuns) setState(s *seat, state seatState) {
	a.count(s, -1)
	s.state = state
	a.count(s, 1)
}

// setUsing notes whose room a run is using now, or "" for none.
func (a *activeRuns) setUsing(x *execution, queue string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(&x.seat, -1)
	x.seat.using = queue
	a.count(&x.seat, 1)
}

func (a *activeRuns) countUsing(queue string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.using[queue]
}

func (a *activeRuns) countSuspects() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.suspects
}

func (a *activeRuns) useOf(flow int64) flowUse {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byFlow[flow]
}

func (a *activeRuns) countRunning() int { return int(a.running.Load()) }

func (a *activeRuns) remove(x *execution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID[x.run.ID] == x {
		delete(a.byID, x.run.ID)
	}
}

func (a *activeRuns) get(id int64) *execution {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byID[id]
}

func (a *activeRuns) has(id int64) bool { return a.get(id) != nil }

func (a *activeRuns) size() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.byID)
}

func (a *activeRuns) cancel(id int64, cause error) {
	if x := a.get(id); x != nil {
		x.cancel(cause)
	}
}

func (a *activeRuns) cancelAll(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, x := range a.byID {
		x.cancel(cause)
	}
}

// removeAll empties the set, and returns what was in it.
func (a *activeRuns) removeAll() []*execution {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := slices.Collect(maps.Values(a.byID))
	clear(a.byID)
	return all
}

// abandonRuns stops all runs and stores nothing more for them, as if the server had died.
func (e *Engine) abandonRuns() {
	for _, x := range e.active.removeAll() {
		e.committer.abandon(x)
	}
}

// unstoredResult returns a run that has its outcome here but not yet on disk, or nil.
func (e *Engine) unstoredResult(id int64) *store.Run {
	x := e.active.get(id)
	if x == nil {
		return nil
	}
	return e.committer.result(x)
}
