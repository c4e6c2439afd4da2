package engine

import (
	"sync"
	"sync/atomic"

	"belfry/internal/store"
)

// activeRuns is the executions that have been started and whose results are not yet stored.
type activeRuns struct {
	mu   sync.Mutex
	byID map[int64]*execution
	// running counts those that have not returned, and inCommand those of them that are in a command step or may begin with one.
	running, inCommand atomic.Int64
}

func (a *activeRuns) add(executions []*execution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID == nil {
		a.byID = make(map[int64]*execution, len(executions))
	}
	for _, x := range executions {
		a.byID[x.run.ID] = x
		a.setInCommand(x, x.version.hasCommand())
	}
	a.running.Add(int64(len(executions)))
}

func (a *activeRuns) returned(x *execution) {
	a.running.Add(-1)
	a.setInCommand(x, false)
}

func (a *activeRuns) setInCommand(x *execution, in bool) {
	switch was := x.inCommand.Swap(in); {
	case in && !was:
		a.inCommand.Add(1)
	case was && !in:
		a.inCommand.Add(-1)
	}
}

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

// ended returns a run that has its outcome here but not yet on disk, or nil.
func (a *activeRuns) ended(id int64) *store.Run {
	if x := a.get(id); x != nil {
		return x.engine.journal.outcome(x)
	}
	return nil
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

// abandon stops all runs and stores nothing more for them, as if the server had died.
func (a *activeRuns) abandon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, x := range a.byID {
		x.engine.journal.abandon(x)
	}
	clear(a.byID)
}
