package engine

import (
	"sync"

	"belfry/internal/store"
)

// activeRuns is the executions that have been started and whose results are not yet stored.
type activeRuns struct {
	mu   sync.Mutex
	byID map[int64]*execution
	// running counts those that have not returned, and withCommands those of them with a command step.
	running, withCommands int
}

func (a *activeRuns) add(executions []*execution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID == nil {
		a.byID = make(map[int64]*execution, len(executions))
	}
	for _, x := range executions {
		a.byID[x.run.ID] = x
		a.count(x, 1)
	}
}

func (a *activeRuns) returned(x *execution) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(x, -1)
}

func (a *activeRuns) count(x *execution, by int) {
	if a.running += by; x.version.commands {
		a.withCommands += by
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

func (a *activeRuns) load() (running, withCommands int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.running, a.withCommands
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
