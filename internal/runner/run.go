package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/secret"
)

// A run is the state of one call of Run. Only that call's goroutine touches it: it begins each
// attempt and finishes it, and other goroutines only perform the side effect in between.
type run struct {
	*Runner
	ctx     context.Context
	program *Program
	job     Job
	journal Journal

	// tasks has one task for each of the program's steps.
	tasks []task
	// onlyTask is the room for tasks in a flow of one step, which saves an allocation.
	onlyTask [1]task
	// seq is the Seq of the next record.
	seq int

	background background
	standing   standing

	// memory is the run's account. On it, kept is for outputs that later steps read, and unstored for those that the journal has.
	memory         *capacity.Account
	kept, unstored int
	given          given

	// succeeding is set by RESOLVE_SUCCESS.
	succeeding bool
	// ending is set by whatever else ends the run.
	ending Result
	// lastEnd is when its latest record ended, and heardLate says that some attempt had ended before this server knew.
	lastEnd   time.Time
	heardLate bool
	// handledFailure is the reason of the last failure that an on_error took.
	handledFailure string

	scope *expression.Scope
	// outputs is $.steps, and outputBytes roughly its size.
	outputs     map[string]any
	outputBytes int
	// columns outlasts the outputs that it is from, as their rows may have been passed on.
	columns []expression.ColumnOrder
	// storedBytes is the size of what its records hold for showing.
	storedBytes int

	// reading is $.state, once a step has needed it.
	reading *reading

	secrets map[string]any
	// secretMask hides stored secrets.
	secretMask *secret.Masker
	// mask also hides the credentials that the run has met, which learned counts.
	mask    *secret.Masker
	learned int
}

// background is the attempts that are performed on goroutines of their own. Most runs have none, and leave it zero.
type background struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// detached is the ctx of attempts that outlive the server, which an interrupted run sees through.
	detached       context.Context
	cancelDetached context.CancelCauseFunc
	// performed gets each task when its side effect is over.
	performed chan *task
	count     int
}

var errOtherBranch = errors.New("another branch ended the run")

// walk begins and finishes attempts until none is due or in flight.
func (r *run) walk() Result {
	for {
		if r.succeeding {
			r.dropUnbegun()
		}
		if r.mayBegin() && r.beginDue() {
			continue
		}
		if r.background.count == 0 && !r.rejoinLeftovers() {
			return r.result()
		}
		r.awaitBackground()
	}
}

func (r *run) mayBegin() bool {
	select {
	case <-r.job.Stop:
		return false
	default:
		return r.ending.Status == "" && r.ctx.Err() == nil
	}
}

// beginDue begins every task that is due, and reports whether there was any. All have begun
// before the first is finished, so steps that start together really do.
func (r *run) beginDue() bool {
	now := r.config.Now()
	due := make([]*task, 0, 8)
	activeTasks := 0
	for t := range r.workers() {
		if t.state != active {
			continue
		}
		activeTasks += t.width
		if !t.inFlight && !t.due.After(now) {
			due = append(due, t)
		}
	}
	// A task that has the run to itself needs no goroutine.
	alone := activeTasks == 1
	for _, t := range due {
		r.begin(t, now)
		if t.inFlight && !alone {
			r.performInBackground(t)
		}
		if t.whole != nil {
			t.whole.openNextItem()
		}
	}
	for _, t := range due {
		if !t.inFlight {
			r.finish(t)
		} else if alone {
			r.perform(r.ctx, t)
			r.finish(t)
		}
	}
	return len(due) > 0
}

func (r *run) performInBackground(t *task) {
	b := &r.background
	if b.performed == nil {
		b.performed = make(chan *task, len(r.tasks))
		b.ctx, b.cancel = context.WithCancelCause(r.ctx)
		b.detached, b.cancelDetached = context.WithCancelCause(r.ctx)
	}
	ctx := b.ctx
	if t.Outlives {
		ctx = b.detached
	}
	b.count++
	go func() {
		r.perform(ctx, t)
		b.performed <- t
	}()
}

// awaitBackground returns when it has finished an attempt, or a task may be due. It rereads the
// clock every second, as timers stand still while a machine is suspended.
func (r *run) awaitBackground() {
	var timer <-chan time.Time
	if due, found := r.nextDue(); found && r.mayBegin() {
		timer = time.After(min(due.Sub(r.config.Now()), time.Second))
	}
	select {
	case t := <-r.background.performed:
		r.background.count--
		r.finish(t)
	case <-timer:
	}
}

// release leaves nothing in flight, even after a panic.
func (r *run) release() {
	r.cancelBackground(true)
	for range r.background.count {
		<-r.background.performed
	}
	r.closeAccount()
}

func (r *run) cancelBackground(detachedToo bool) {
	if r.background.cancel == nil {
		return
	}
	r.background.cancel(errOtherBranch)
	if detachedToo {
		r.background.cancelDetached(errOtherBranch)
	}
}

// nextDue returns the earliest time at which a task wants to begin an attempt.
func (r *run) nextDue() (due time.Time, found bool) {
	for t := range r.workers() {
		if t.state != active || t.inFlight {
			continue
		}
		if !found || t.due.Before(due) {
			due = t.due
			found = true
		}
	}
	return due, found
}

// end gives the run its ending, unless it has one, and cancels what is in flight.
func (r *run) end(status Status, reason string) {
	if r.ending.Status == "" {
		r.ending = Result{Status: status, Reason: reason}
	}
	r.cancelBackground(status != Interrupted)
}

// result says how the run is left once nothing is due or in flight.
func (r *run) result() Result {
	if r.hasLeftovers() {
		return Result{Status: Waiting, WakeAt: r.config.Now()}
	}
	due, unfinished := r.nextDue()
	cause := context.Cause(r.ctx)
	if unfinished && cause != nil && !errors.Is(cause, ErrShutdown) {
		r.end(Canceled, cause.Error())
	}
	if r.ending.Status != "" {
		for i := range r.tasks {
			r.abandon(&r.tasks[i], r.ending.Status)
		}
		return r.ending
	}
	if !unfinished {
		write := r.stateWrite()
		return cmp.Or(r.ending, Result{Status: Succeeded, Reason: r.passedOverReason(), Remembered: write})
	}
	if due.IsZero() {
		due = r.config.Now()
	}
	return Result{Status: Waiting, WakeAt: due}
}
