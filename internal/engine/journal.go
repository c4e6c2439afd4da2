package engine

import (
	"slices"
	"sync"
	"time"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A journal gathers what runs have done until the group commit takes it.
type journal struct {
	mu sync.Mutex
	// urgent is the executions that something is waiting on; the others wait in unsaved, since since.
	urgent, unsaved []*execution
	since           time.Time
	kicked          chan struct{}
}

// An update is what one commit stores for one run.
type update struct {
	of      *execution
	run     store.Run
	records []runner.Record
	syncs   []chan error
	done    bool
	// lost says that the run turned out not to be this server's any more.
	lost bool
}

func (j *journal) begin(x *execution, now store.Millis) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if x.run.Status = store.Running; x.run.StartedAt == 0 {
		x.run.StartedAt = now
	}
	j.enqueue(x, false)
}

func (j *journal) note(x *execution, record runner.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	x.progressed = true
	j.enqueue(x, false)
	for i := len(x.noted) - 1; i >= 0; i-- {
		if x.noted[i].Seq == record.Seq {
			x.noted[i] = record
			return
		}
	}
	x.noted = append(x.noted, record)
}

func (j *journal) sync(x *execution) <-chan error {
	j.mu.Lock()
	defer j.mu.Unlock()
	stored := make(chan error, 1)
	if x.abandoned {
		stored <- errAbandoned
	}
	x.syncs = append(x.syncs, stored)
	j.enqueue(x, true)
	return stored
}

func (j *journal) end(x *execution, result runner.Result, now store.Millis) {
	j.mu.Lock()
	defer j.mu.Unlock()
	x.conclude(result, now)
	x.done = true
	j.enqueue(x, x.awaited)
}

func (j *journal) enqueue(x *execution, urgent bool) {
	switch {
	case x.abandoned:
		return
	case urgent:
		j.urgent = append(j.urgent, x)
		signal(j.kicked)
	case !x.unsaved:
		if j.unsaved = append(j.unsaved, x); len(j.unsaved) == 1 {
			j.since = time.Now()
			signal(j.kicked)
		}
	}
	x.unsaved = true
}

func (j *journal) outcome(x *execution) *store.Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !x.done || !x.run.Finished() {
		return nil
	}
	return &x.run // it changes no more
}

func (j *journal) abandon(x *execution) {
	j.mu.Lock()
	defer j.mu.Unlock()
	x.abandoned = true
	x.cancel(errAbandoned)
}

// backlog says whether anything is urgent, and how long the rest has waited; -1 if there is none.
func (j *journal) backlog() (urgent bool, waited time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.unsaved) == 0 {
		return len(j.urgent) > 0, -1
	}
	return len(j.urgent) > 0, time.Since(j.since)
}

// take removes up to limit updates: the urgent ones, and with rest the others too.
func (j *journal) take(limit int, rest bool) []*update {
	j.mu.Lock()
	defer j.mu.Unlock()
	var updates []*update
	from := func(queue []*execution) []*execution {
		for len(queue) > 0 && len(updates) < limit {
			if x := queue[0]; x.unsaved {
				updates = append(updates, &update{of: x, run: x.run, records: x.noted, syncs: x.syncs, done: x.done})
				x.noted, x.syncs, x.unsaved = nil, nil, false
			}
			queue[0], queue = nil, queue[1:]
		}
		return queue
	}
	if j.urgent = from(j.urgent); rest {
		j.unsaved = from(j.unsaved)
	}
	return updates
}

func (j *journal) withoutAbandoned(updates []*update) []*update {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(updates, func(u *update) bool { return u.of.abandoned })
}
