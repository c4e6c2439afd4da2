package engine

import (
	"slices"
	"time"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A progress is what one commit stores for one run.
type progress struct {
	of      *execution
	run     store.Run
	records []runner.Record
	// bundled says that the records go into a bundle, and the run's rows stay as they are.
	bundled bool
	// encoded is records as rows.
	encoded []*store.StepRecord
	syncs   []chan error
	done    bool
	// lost says that the run turned out not to be this server's any more.
	lost bool
}

// nextGroup removes what is to be committed now, or else says how long to wait.
func (c *committer) nextGroup(now time.Time) (group []*progress, wait time.Duration) {
	starting := c.burstStarting()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.urgent)+len(c.lingering) == 0 {
		return nil, time.Hour
	}
	patience := c.patience(starting, now)
	ripe := now.Sub(c.lingerStart) >= patience
	switch {
	case !ripe && patience > linger:
		group = c.gatherUnderPressure(now)
	case ripe || len(c.urgent) > 0:
		group = gather(group, &c.urgent, takeRows)
		group = gather(group, &c.lingering, takeRows)
		if len(c.lingering) == 0 {
			c.unbundled = nil
		}
	}
	if len(group) == 0 {
		return nil, linger
	}
	return group, 0
}

// patience is how long rows that nothing waits on may be put off.
func (c *committer) patience(starting bool, now time.Time) time.Duration {
	switch {
	case starting:
		return longestDeferral
	case len(c.lingering) >= crowd && (len(c.urgent) > 0 || now.Sub(c.lastSync) < 2*linger):
		return crowdDeferral
	default:
		return linger
	}
}

func (c *committer) gatherUnderPressure(now time.Time) []*progress {
	group := gather(nil, &c.urgent, takeUrgent)
	if now.Sub(c.lastBundled) >= linger {
		group = gather(group, &c.unbundled, takeBundled)
		if len(c.unbundled) == 0 {
			c.lastBundled = now
		}
	}
	return group
}

// gather moves the progress of executions from the head of a line into a group, until that is full.
// An execution may stand in several lines, and take gives nil for one with nothing left to store.
func gather(group []*progress, line *[]*execution, take func(*execution) *progress) []*progress {
	for len(*line) > 0 && len(group) < commitSize {
		x := (*line)[0]
		(*line)[0] = nil
		*line = (*line)[1:]
		if p := take(x); p != nil {
			group = append(group, p)
		}
	}
	return group
}

func takeRows(x *execution) *progress {
	if !x.enqueued {
		return nil
	}
	p := &progress{of: x, run: x.run, records: x.noted, syncs: x.syncs, done: x.done}
	x.noted = nil
	x.syncs = nil
	x.enqueued = false
	x.bundled = 0
	x.bulky = false
	return p
}

func takeBundled(x *execution) *progress {
	if x.bulky || x.bundled == len(x.noted) {
		return nil
	}
	p := &progress{of: x, run: store.Run{ID: x.run.ID}, bundled: true, records: slices.Clone(x.noted[x.bundled:]), syncs: x.syncs}
	x.syncs = nil
	x.bundled = len(x.noted)
	return p
}

// takeUrgent answers a step that waits for the disk with a bundle, if that can hold what it needs.
func takeUrgent(x *execution) *progress {
	if x.done {
		return takeRows(x)
	}
	if len(x.syncs) == 0 {
		return nil
	}
	if p := takeBundled(x); p != nil {
		return p
	}
	return takeRows(x)
}
