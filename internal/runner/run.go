package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/secret"
)

// A run is the state of one call of Run. Only that call's goroutine touches it: it prepares each
// attempt and takes in each result, and other goroutines only perform side effects.
type run struct {
	*Runner
	ctx     context.Context
	program *Program
	job     Job
	journal Journal

	// tasks has one task for each of the program's nodes; only is its room in a flow of one step.
	tasks []task
	only  [1]task
	seq   int

	// branches is the context of attempts on goroutines of their own, which report on landed.
	branches       context.Context
	cancelBranches context.CancelCauseFunc
	landed         chan *task
	inFlight       int

	// resolved is set by RESOLVE_SUCCESS, and ending by whatever else ends the run.
	resolved bool
	ending   Result
	// handled is the reason of the last failure that an on_error took.
	handled string

	scope *expression.Scope
	// outputs is $.steps, and kept roughly its size.
	outputs map[string]any
	kept    int
	// stored is the size of what its records hold for showing.
	stored  int
	secrets map[string]any
	// secretMask hides stored secrets, and mask also the credentials that the run has met, which learned counts.
	secretMask, mask *secret.Masker
	learned          int
}

var errOtherBranch = errors.New("another branch ended the run")

func (r *run) walk() Result {
	for {
		if r.resolved {
			r.dropUnbegun()
		}
		if r.mayBegin() && r.beginDue() {
			continue
		}
		if r.inFlight == 0 {
			return r.conclude()
		}
		r.await()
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
// before the first result is taken in, so steps that start together really do.
func (r *run) beginDue() bool {
	now := r.config.Now()
	batch, active := make([]*task, 0, 8), 0
	for i := range r.tasks {
		if t := &r.tasks[i]; t.state == underway {
			if active++; !t.flying && !t.due.After(now) {
				batch = append(batch, t)
			}
		}
	}
	for _, t := range batch {
		r.begin(t, now)
		if t.flying && active > 1 {
			r.launch(t)
		}
	}
	for _, t := range batch {
		if t.flying && active == 1 {
			r.perform(r.ctx, t)
		} else if t.flying {
			continue
		}
		r.land(t)
	}
	return len(batch) > 0
}

func (r *run) launch(t *task) {
	if r.landed == nil {
		r.landed = make(chan *task, len(r.tasks))
		r.branches, r.cancelBranches = context.WithCancelCause(r.ctx)
	}
	r.inFlight++
	go func() {
		r.perform(r.branches, t)
		r.landed <- t
	}()
}

// await returns when an attempt has ended or a task may be due. It rereads the clock every
// second, as timers stand still while a machine is suspended.
func (r *run) await() {
	var due <-chan time.Time
	if wake, found := r.nextDue(); found && r.mayBegin() {
		due = time.After(min(wake.Sub(r.config.Now()), time.Second))
	}
	select {
	case t := <-r.landed:
		r.inFlight--
		r.land(t)
	case <-due:
	}
}

func (r *run) nextDue() (wake time.Time, found bool) {
	for i := range r.tasks {
		if t := &r.tasks[i]; t.state == underway && !t.flying && (!found || t.due.Before(wake)) {
			wake, found = t.due, true
		}
	}
	return wake, found
}

// end gives the run its result, unless it has one, and cancels what is in flight.
func (r *run) end(status Status, reason string) {
	if r.ending.Status == "" {
		r.ending = Result{Status: status, Reason: reason}
	}
	if r.cancelBranches != nil {
		r.cancelBranches(errOtherBranch)
	}
}

// release leaves nothing in flight, even after a panic.
func (r *run) release() {
	if r.landed != nil {
		r.cancelBranches(errOtherBranch)
		for ; r.inFlight > 0; r.inFlight-- {
			<-r.landed
		}
	}
}

func (r *run) conclude() Result {
	wake, unfinished := r.nextDue()
	if cause := context.Cause(r.ctx); unfinished && cause != nil && !errors.Is(cause, ErrShutdown) {
		r.end(Canceled, cause.Error())
	}
	switch {
	case r.ending.Status != "":
		for i := range r.tasks {
			r.abandon(&r.tasks[i], r.ending.Status)
		}
		return r.ending
	case !unfinished:
		return Result{Status: Succeeded}
	case wake.IsZero():
		wake = r.config.Now()
	}
	return Result{Status: Waiting, WakeAt: wake}
}

// dropUnbegun carries out RESOLVE_SUCCESS. A step that has begun goes on through its retries and
// items, so that a run never succeeds with a list half done; a wait has no work to finish.
func (r *run) dropUnbegun() {
	for i := range r.tasks {
		if t := &r.tasks[i]; t.state == underway && (!t.begun || t.Waits) {
			r.abandon(t, Canceled)
		}
	}
}

// abandon closes the records of a task that will not go on.
func (r *run) abandon(t *task, status Status) {
	if t.state != underway {
		return
	}
	if t.state = settled; t.record.Status == Waiting {
		t.record.Status, t.record.FinishedAt = Canceled, r.config.Now()
		r.journal.Note(t.record)
	}
	if status != Interrupted {
		status = Canceled
	}
	r.closeLoop(t, status, nil)
}

// follow takes an outcome: it marks the steps that it names, or ends the run.
func (r *run) follow(from string, outcome []string) {
	for _, id := range outcome {
		switch i := r.program.index(id); {
		case id == flow.ResolveSuccess:
			r.resolved = true
		case id == flow.ResolveError && r.handled != "":
			r.end(Failed, r.handled)
		case id == flow.ResolveError:
			r.end(Failed, from+" ended the run with "+flow.ResolveError)
		case i < 0:
			r.end(Failed, fmt.Sprintf("%s names the step %q, which does not exist", from, id))
		default:
			r.tasks[i].named = true
		}
	}
}

// settle says that a task will name no more steps. A step is decided once all that could name it
// are settled: it runs if any did, and otherwise settles in turn.
func (r *run) settle(t *task) {
	t.state = settled
	for _, i := range t.followers {
		follower := &r.tasks[i]
		if follower.unsettled--; follower.unsettled == 0 {
			r.decide(follower)
		}
	}
}

func (r *run) decide(t *task) {
	if t.named {
		t.state = underway
	} else {
		r.settle(t)
	}
}
