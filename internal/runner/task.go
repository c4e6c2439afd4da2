package runner

import (
	"fmt"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/step"
)

type taskState uint8

const (
	// pending means that steps which may name it are not yet done.
	pending taskState = iota //nolint:unused // A task begins in it, as the zero value.
	// active means that it makes attempts, or waits for the next.
	active
	// done means that it will name no more steps, whether it ran or not.
	done
)

// A task is one step within one run, or one item of its for_each.
type task struct {
	*compiledStep
	state taskState
	// predecessorsLeft counts the steps that may yet name this one.
	predecessorsLeft int
	// named is set once an outcome that was taken names it.
	named bool
	// begun is set once it has made an attempt.
	begun bool
	// startIsOnDisk is set for a run's first steps. The run's own row says that they may have begun,
	// so they need not wait for a record to reach the disk; every other side effect does.
	startIsOnDisk bool

	// loop is set once a step with for_each has its list.
	loop *loop
	// whole is set for an item: it is the task of its step, and index the item's place in the list.
	whole *task
	index int
	// record is the latest attempt.
	record Record
	// failures counts the attempts that the retry policy has used up.
	failures int
	// due is when the next attempt may begin; zero is at once.
	due time.Time
	// seen is what a step that watches has to remember, or nil, and unchanged says that the state has that already.
	seen      map[string]any
	unchanged bool
	// kept is the memory that its output takes until the last step has read it.
	kept int

	// inFlight is set from the beginning of an attempt with side effects until it is finished.
	// Meanwhile record and the fields below belong to whoever performs it.
	inFlight bool
	attempt  step.Attempt
	call     step.Call
	// gate and place are what it must wait on for memory and for a slot of its queue. Each is nil if it need not.
	gate    <-chan struct{}
	place   *capacity.Place[int64]
	hasSlot bool
	// inputSize is the memory that is counted for the attempt's input. lastInputSize stays when the attempt ends.
	inputSize, lastInputSize int
	// reserved is the memory for a large output, or nil.
	reserved *capacity.Reservation
	result   step.Result
	// stoppedBy is why the attempt was stopped from outside, if it was.
	stoppedBy error
	// letGo says that the server gave up following an attempt that outlives it.
	letGo bool
}

// label names the task in a reason.
func (t *task) label() string {
	if t.whole == nil {
		return t.title
	}
	return fmt.Sprintf("%s (item %s of %s)", t.title, format.Count(t.index+1), format.Count(len(t.whole.loop.items)))
}

// takeOutcome marks the steps that an outcome names, or ends the run.
func (r *run) takeOutcome(from string, outcome []string) {
	for _, id := range outcome {
		i := r.program.index(id)
		switch {
		case id == flow.ResolveSuccess:
			r.succeeding = true
		case id == flow.ResolveError && r.handledFailure != "":
			r.end(Failed, r.handledFailure)
		case id == flow.ResolveError:
			r.end(Failed, from+" ended the run with "+flow.ResolveError)
		case i < 0:
			r.end(Failed, fmt.Sprintf("%s names the step %q, which does not exist", from, id))
		default:
			r.tasks[i].named = true
		}
	}
}

// markDone also moves on each task that waited only for this one.
func (r *run) markDone(t *task) {
	t.state = done
	for _, i := range t.successors {
		successor := &r.tasks[i]
		successor.predecessorsLeft--
		if successor.predecessorsLeft == 0 {
			r.activateOrSkip(successor)
		}
	}
}

// activateOrSkip moves on a task whose predecessors are all done. It runs if any of them named it.
func (r *run) activateOrSkip(t *task) {
	if t.named {
		t.state = active
	} else {
		r.markDone(t)
	}
}

// dropUnbegun carries out RESOLVE_SUCCESS. A step that has begun goes on through its retries and
// items, so that a run never succeeds with a list half done; a wait has no work to finish.
func (r *run) dropUnbegun() {
	for i := range r.tasks {
		t := &r.tasks[i]
		if !t.begun || t.Waits {
			r.abandon(t, Canceled)
		}
	}
}

// abandon closes the records of an active task that will not go on, in a run that ends with that status.
func (r *run) abandon(t *task, status Status) {
	if t.state != active {
		return
	}
	t.state = done
	if t.record.Status == Waiting {
		t.record.Status = Canceled
		r.dateEnd(&t.record, r.config.Now())
		r.journal.Note(t.record)
	}
	if t.loop != nil {
		r.abandonLoop(t, status)
	}
}
