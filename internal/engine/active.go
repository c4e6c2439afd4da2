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
	using map[string]int
	// running counts those that have not returned.
	running atomic.Int64
}

func newActiveRuns() *activeRuns {
	return &activeRuns{byID: map[int64]*execution{}, using: map[string]int{}}
}

func (a *activeRuns) add(executions []*execution) {
	a.mu.Lock()
	for _, x := range executions {
		a.byID[x.run.ID] = x
	}
	a.mu.Unlock()
	for _, x := range executions {
		a.setUsing(x, x.version.queue)
	}
	a.running.Add(int64(len(executions)))
}

func (a *activeRuns) returned(x *execution) {
	a.running.Add(-1)
	a.setUsing(x, "")
}

// setUsing notes whose room a run is using now, or "" for none.
func (a *activeRuns) setUsing(x *execution, queue string) {
	if x.version.queue == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if x.using != "" {
		a.using[x.using]--
	}
	if queue != "" {
		a.using[queue]++
	}
	x.using = queue
}

func (a *activeRuns) countUsing(queue string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.using[queue]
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
