package runner

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/format"
	"belfry/internal/outbound"
	"belfry/internal/step"
)

// briefWait is how long a wait may last without being stored. Storing one costs its run a commit.
const briefWait = 500 * time.Millisecond

// A performance is an attempt while it is performed: its context, with a timeout that stands still
// while it waits. It implements capacity.Attempt.
type performance struct {
	context.Context
	run  *run
	task *task
	// timer is nil without a timeout. deadline is when it fires, as things stand, in Unix nanoseconds.
	timer    *time.Timer
	deadline atomic.Int64
	// begun says that the attempt may have had an effect.
	begun bool
	// gaveUp says that a wait was cut short before it had.
	gaveUp    bool
	departure departure
	// beforeSteps marks a wait that belongs to no step, and so leaves no record.
	beforeSteps bool
}

func (r *run) newPerformance(ctx context.Context, t *task) *performance {
	return &performance{
		Context: ctx, run: r, task: t,
		departure: departure{ctx: ctx, marker: r.job.Marker, seq: t.record.Seq, onlyRequests: t.OnlyRequests},
	}
}

// do does the attempt's work, within its timeout.
func (r *run) do(ctx context.Context, t *task) {
	p := r.newPerformance(ctx, t)
	if t.timeout > 0 {
		limited, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		p.Context = limited
		p.deadline.Store(time.Now().Add(t.timeout).UnixNano())
		p.timer = time.AfterFunc(t.timeout, func() { cancel(step.ErrTimedOut) })
		defer p.timer.Stop()
	}
	t.result = t.attempt.Do(p, &t.call)
	r.releaseSlot(t)
	switch {
	case p.gaveUp:
		return
	case t.result.Err == nil:
	case ctx.Err() != nil:
		t.stoppedBy = context.Cause(ctx)
	case p.Err() != nil:
		t.result.Err = fmt.Errorf("%w (%s)", step.ErrTimedOut, format.Duration(t.timeout))
		t.result.Retryable = true
	}
	p.reserveResult()
}

// reserveResult waits for memory for a large output, unless the attempt has done so itself.
func (p *performance) reserveResult() {
	if t := p.task; t.reserved == nil && t.result.Size > reservedAbove {
		_ = p.Reserve(capacity.TextCopies * t.result.Size) // the result stands even if the wait is cut short
	}
}

func (p *performance) Value(key any) any {
	if key == (capacity.AttemptKey{}) {
		return p
	}
	if key == (outbound.DepartureKey{}) && p.departure.marker != nil {
		return &p.departure
	}
	return p.Context.Value(key)
}

func (p *performance) Deadline() (time.Time, bool) {
	if deadline := p.deadline.Load(); deadline != 0 {
		return time.Unix(0, deadline), true
	}
	return p.Context.Deadline()
}

func (p *performance) Begun() { p.begun = true }

func (p *performance) Spool() *capacity.Spool { return p.run.config.Spool }

func (p *performance) Reserve(bytes int) error {
	p.begun = true
	t := p.task
	p.run.releaseSlot(t) // the runs that could free some memory may need it
	if t.reserved != nil {
		return nil // to wait while holding a reservation could deadlock
	}
	t.reserved = p.run.memory.Reserve(bytes)
	if t.reserved.Turn == nil {
		return nil
	}
	return p.Wait(capacity.ForMemory, t.reserved.Turn)
}

func (p *performance) Release() {
	p.task.reserved.Release()
	p.task.reserved = nil
}

func (p *performance) Wait(what string, turn <-chan struct{}) error {
	if p.timer != nil && !p.timer.Stop() {
		<-p.Done()
		return context.Cause(p)
	}
	defer p.extendTimeout(time.Now())
	r := p.run
	record := &p.task.record
	since := r.config.Now()
	r.standing.beginWait(what, p.begun)
	err := p.block(what, since, turn)
	room := r.standing.endWait(err == nil)
	if room != nil {
		err = p.block(capacity.ForRoom, since, room)
	}
	if err == nil {
		err = p.interruption()
	}
	now := r.config.Now()
	record.QueuedFor = what
	record.QueuedMs += int(now.Sub(since).Milliseconds())
	if err == nil {
		r.standing.resume()
		err = p.goOn(now)
	}
	if err != nil && !p.begun && !p.beforeSteps {
		p.giveUp(err)
	}
	return err
}

// extendTimeout starts the timer again, and gives back the time since it was stopped.
func (p *performance) extendTimeout(stopped time.Time) {
	if p.timer != nil {
		deadline := p.deadline.Add(int64(time.Since(stopped)))
		p.timer.Reset(time.Until(time.Unix(0, deadline)))
	}
}

// block waits for a turn, and has that stored once it is no longer brief.
func (p *performance) block(what string, since time.Time, turn <-chan struct{}) error {
	var stop <-chan struct{}
	if !p.begun {
		stop = p.run.job.Stop
	}
	long := time.NewTimer(briefWait)
	defer long.Stop()
	for {
		select {
		case <-turn:
			return nil
		case <-p.Done():
			return context.Cause(p)
		case <-stop:
			return ErrShutdown
		case <-long.C:
			p.show(what, since)
		}
	}
}

// interruption says why an attempt that has its turn may not take it, if so.
func (p *performance) interruption() error {
	select {
	case <-p.run.job.Stop:
		if !p.begun {
			return ErrShutdown
		}
	default:
	}
	return context.Cause(p)
}

func (p *performance) show(what string, since time.Time) {
	t := p.task
	t.record.QueuedFor = what
	if !p.begun {
		t.markQueued(what)
	}
	if t.inFlight {
		p.run.journal.Note(t.record)
	}
	p.run.standing.show(what, since)
}

// goOn follows a wait. A record that says the attempt has not begun must be replaced on disk before it does.
func (p *performance) goOn(now time.Time) error {
	t := p.task
	if p.begun || p.beforeSteps {
		return nil
	}
	t.record.StartedAt = now
	if t.record.Status != Waiting {
		return nil
	}
	t.record.Status = Running
	p.run.journal.Note(t.record)
	err := p.run.journal.Sync(p)
	if err != nil && p.Err() == nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	t.startIsOnDisk = err == nil
	return err
}

func (p *performance) giveUp(err error) {
	p.gaveUp = true
	t := p.task
	if errors.Is(err, errUnrecorded) {
		t.stoppedBy = err
		return
	}
	if t.record.Status != Waiting {
		t.record.Status = Waiting
		p.run.journal.Note(t.record)
	}
}
