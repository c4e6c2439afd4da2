package runner

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"belfry/internal/step"
)

const (
	maxRetryDelay = 24 * time.Hour
	// maxOutputBytes bounds the outputs that one run holds for its later steps.
	maxOutputBytes = 128 << 20
)

var errOutputsTooLarge = errors.New("the outputs that later steps read are together larger than the limit of 128 MiB")

// finish records how an attempt ended, and moves the run on.
func (r *run) finish(t *task) {
	neverPerformed := t.inFlight && t.record.Status == Waiting
	if t.inFlight {
		r.standing.finishAttempt(!neverPerformed)
	}
	r.releaseInput(t)
	t.inFlight = false
	t.startIsOnDisk = false
	now := r.config.Now()
	if t.loop != nil {
		r.moveLoopOn(t)
		return
	}
	if neverPerformed || t.letGo {
		return
	}
	if t.result.WakeAt.After(now) {
		t.record.Status = Waiting
		t.record.WakeAt = t.result.WakeAt
		t.due = t.result.WakeAt
		r.journal.Note(t.record)
		return
	}
	r.limitOutputs(t)
	r.remember(t)
	r.dateAttempt(t, now)
	t.record.outputSize = t.result.Size
	r.recordOutput(t)
	r.recordStatus(t, now)
	var output any
	if t.outputRead && t.result.Output != nil {
		output = valueForSteps(t.result.Output)
		if sampler, ok := t.result.Output.(step.Sampler); ok {
			r.noteSample(t, sampler.Sample())
		}
	}
	r.limitStored(t)
	r.journal.Note(t.record)
	r.releaseHandle(t)
	r.countOutput(t)
	r.advance(t, output)
	if t.whole != nil {
		r.moveLoopOn(t.whole)
	}
	r.dropUnneeded()
	r.awaitStored(t)
}

// limitOutputs fails an attempt whose output is more than the run can hold for its later steps.
func (r *run) limitOutputs(t *task) {
	passedOver := (t.continues || t.failsAtEnd) && t.stoppedBy == nil && !t.willRetry()
	if !t.outputRead || t.result.Err != nil && !passedOver {
		return
	}
	r.outputBytes += t.result.Size
	if r.outputBytes > maxOutputBytes {
		t.result.Err = errOutputsTooLarge
		t.result.Retryable = false
	}
}

func (t *task) willRetry() bool { return t.result.Retryable && t.failures+1 < t.attempts }

// recordStatus puts a finished attempt's status, error and outcome in its record.
func (r *run) recordStatus(t *task, now time.Time) {
	if t.stoppedBy != nil {
		r.recordStop(t)
		return
	}
	var outcome []string
	if t.result.Err == nil {
		t.record.Status = Succeeded
		outcome = t.next
		if t.branches {
			outcome = t.result.Next
		}
	} else {
		t.record.Status = Failed
		t.record.Error = r.shownError(t)
		t.record.EndsStep = (t.continues || t.failsAtEnd) && (errors.Is(t.result.Err, errOutputsTooLarge) || isUnreadSetting(t.result.Err))
		if t.willRetry() {
			t.record.WakeAt = now.Add(max(t.backoff(), t.result.RetryAfter))
		} else {
			outcome = t.onError
		}
	}
	// The outcome of a for_each is in the record of the whole.
	if t.whole == nil {
		t.record.Next = outcome
	}
}

func (r *run) recordStop(t *task) {
	t.record.Error = t.stoppedBy.Error()
	switch {
	case errors.Is(t.stoppedBy, ErrShutdown):
		t.record.Status = Interrupted
	case errors.Is(t.stoppedBy, errUnrecorded):
		t.record.Status = Interrupted
		r.end(Interrupted, t.label()+": "+t.record.Error)
	default:
		t.record.Status = Canceled
	}
}

func (t *task) backoff() time.Duration {
	delay := t.retryDelay
	for i := 0; i < t.failures && delay < maxRetryDelay; i++ {
		delay = min(2*delay, maxRetryDelay)
	}
	return delay
}

// advance acts on the task's latest record. It is the same for one just made and one read back,
// which is why a run goes on after a restart exactly as it would have.
func (r *run) advance(t *task, output any) {
	record := &t.record
	switch {
	case t.whole != nil && (record.Status == Succeeded || record.gaveUp()):
		t.closeItem(output)
	case record.Status == Succeeded:
		r.complete(t, record.Next, output)
	case record.gaveUp():
		r.fail(t, t.failureReason(), output)
	case record.Status == Failed:
		t.failures++
		t.due = record.WakeAt
	case record.Status == Interrupted && !t.repeatable():
		r.end(Interrupted, t.label()+" may have been under way when the server stopped, and is not marked idempotent")
	default:
		t.due = record.WakeAt
	}
}

// complete ends a task with the outcome that it takes and the output that later steps see.
func (r *run) complete(t *task, outcome []string, output any) {
	if t.outputRead {
		r.stepOutputs()[t.id] = output
		r.noteColumns(t, output)
	}
	r.takeOutcome(t.title, outcome)
	r.markDone(t)
}

// fail takes the task's on_error, or without one ends the run.
func (r *run) fail(t *task, reason string, output any) {
	if len(t.onError) == 0 {
		t.state = done
		r.end(Failed, reason)
		return
	}
	r.handledFailure = reason
	r.complete(t, t.onError, failureOutput(t.failureFields, output, t.record.Error))
}

// failureReason is one line about a failure: the error, and the last line of the log.
func (t *task) failureReason() string {
	firstLine, _, _ := strings.Cut(t.record.Error, "\n")
	reason := fmt.Sprintf("%s: %.300s", t.label(), firstLine)
	if t.failures > 0 {
		reason += fmt.Sprintf(" after %d attempts", t.failures+1)
	}
	if log := strings.TrimSpace(t.record.Log); log != "" {
		lastLine := log[strings.LastIndexAny(log, "\r\n")+1:]
		reason += fmt.Sprintf(" (%.120s)", strings.TrimSpace(lastLine))
	}
	return reason
}
