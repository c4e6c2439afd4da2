package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	commitSize = 1000
	// linger lets a quick run's start and end share one commit.
	linger = 10 * time.Millisecond
	// longestDeferral is how long rows give way to a burst that is still starting.
	longestDeferral = 3 * time.Second
	// Once the rows of a crowd of runs are behind, they give way for crowdDeferral to steps that wait for the disk.
	crowd         = 200
	crowdDeferral = time.Second
)

// A committer is the group commit: all that runs do reaches the database through it, many runs to a transaction.
// Under pressure it puts off their rows, and stores what cannot wait in bundles.
type committer struct {
	// store writes a group, and marks the progress of runs that are no longer this server's as lost.
	store func(context.Context, []*progress) error
	// burstStarting reports whether runs are due and not all started.
	burstStarting func() bool
	// report is told how each attempt went.
	report func(error)
	// release is given the executions of which nothing is left to store.
	release func([]*execution)
	// kicked has room for one signal.
	kicked chan struct{}
	// bundlesResults says that all which is put off goes into bundles, for other servers to find if this one dies.
	bundlesResults bool

	// mu guards the rest, and the fields of executions that say so.
	mu sync.Mutex
	// urgent is the executions that something is waiting on. The others are lingering, the first of them since lingerStart.
	urgent, lingering []*execution
	lingerStart       time.Time
	// unbundled is those that have records in no bundle, if bundlesResults is set. lastBundled is when it was last emptied.
	unbundled   []*execution
	lastBundled time.Time
	lastSync    time.Time
}

// begin notes that a run has started.
func (c *committer) begin(x *execution, now ledger.Millis) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x.run.Status = ledger.Running
	if x.run.StartedAt == 0 {
		x.run.StartedAt = now
	}
	c.enqueue(x, false)
}

// note adds a step's record, in place of an earlier state of it that is not stored yet.
func (c *committer) note(x *execution, record runner.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(x, record)
}

func (c *committer) add(x *execution, record runner.Record) {
	x.progressed = true
	c.enqueue(x, false)
	if c.bundlesResults && x.bundled == len(x.noted) {
		c.unbundled = append(c.unbundled, x)
	}
	for i := len(x.noted) - 1; i >= 0; i-- {
		if x.noted[i].Seq == record.Seq {
			x.noted[i] = record
			x.bundled = min(x.bundled, i)
			return
		}
	}
	x.noted = append(x.noted, record)
}

// noteBulky is note for a record that is too large for a bundle.
func (c *committer) noteBulky(x *execution, record runner.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x.bulky = true
	c.add(x, record)
}

// sync asks for all that a run has done to be stored at once. The channel tells when it is.
func (c *committer) sync(x *execution) <-chan error {
	c.mu.Lock()
	defer c.mu.Unlock()
	stored := make(chan error, 1)
	if x.abandoned {
		stored <- errAbandoned
		return stored
	}
	x.syncs = append(x.syncs, stored)
	c.lastSync = time.Now()
	c.enqueue(x, true)
	return stored
}

// end notes a run's result.
func (c *committer) end(x *execution, result runner.Result, now ledger.Millis) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x.conclude(result, now)
	x.done = true
	c.enqueue(x, x.awaited || result.Remembered != nil)
}

func (c *committer) enqueue(x *execution, urgent bool) {
	if x.abandoned {
		return
	}
	if urgent {
		c.urgent = append(c.urgent, x)
		signal(c.kicked)
	}
	if x.enqueued {
		return
	}
	x.enqueued = true
	if len(c.lingering) == 0 {
		c.lingerStart = time.Now()
		signal(c.kicked)
	}
	c.lingering = append(c.lingering, x)
}

// result returns a run that has reached its outcome, or nil. One that remembers something
// has not until that is stored, as the run after it must read it.
func (c *committer) result(x *execution) *store.Run {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !x.done || !x.run.Finished() || x.run.Remembered != nil {
		return nil
	}
	return &x.run // it changes no more
}

// abandon stops a run, and stores nothing more for it.
func (c *committer) abandon(x *execution) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x.abandoned = true
	x.cancel(errAbandoned)
}

// run commits until ctx ends.
func (c *committer) run(ctx context.Context) {
	for {
		group, wait := c.nextGroup(time.Now())
		if wait == 0 {
			c.commitUntilStored(ctx, group)
		}
		if !sleep(ctx, wait, c.kicked) {
			return
		}
	}
}

// commitUntilStored keeps results in memory for as long as the database refuses them.
func (c *committer) commitUntilStored(ctx context.Context, group []*progress) {
	var delay time.Duration
	for {
		err := c.commit(ctx, group)
		c.report(err)
		delay = backoff(delay)
		if err == nil || !sleep(ctx, delay, nil) {
			return
		}
	}
}

// commit is safe to repeat after an error that hid a success: a run that was stored as ended is no longer owned.
func (c *committer) commit(ctx context.Context, group []*progress) error {
	group = c.withoutAbandoned(group)
	if len(group) == 0 {
		return nil
	}
	for _, p := range group {
		if !p.bundled {
			p.encoded = encodeRecords(p.run.ID, p.records)
		}
	}
	if err := c.store(ctx, group); err != nil {
		return err
	}
	var over []*execution
	for _, p := range group {
		var err error
		if p.lost {
			err = errAbandoned
			c.abandon(p.of)
		}
		for _, stored := range p.syncs {
			stored <- err
		}
		if p.done || p.lost {
			over = append(over, p.of)
		}
	}
	if len(over) > 0 {
		c.release(over)
	}
	return nil
}

func (c *committer) withoutAbandoned(group []*progress) []*progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(group), func(p *progress) bool { return p.of.abandoned })
}
