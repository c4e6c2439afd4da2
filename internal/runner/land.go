package runner

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"belfry/internal/format"
)

const (
	maxRetryDelay = 24 * time.Hour
	// maxKept bounds the outputs that one run holds for its later steps.
	maxKept = 128 << 20
)

var errKeptTooMuch = errors.New("the outputs that later steps read are together larger than the limit of 128 MiB")

// land records how an attempt ended, and moves the run on.
func (r *run) land(t *task) {
	flew := t.flying
	t.flying, t.unannounced = false, false
	record, result, now := &t.record, &t.result, r.config.Now()
	switch {
	case t.loop.empty():
		r.nextItem(t)
		return
	case flew && record.Status == Waiting:
		return
	case result.WakeAt.After(now):
		record.Status, record.WakeAt, t.due = Waiting, result.WakeAt, result.WakeAt
		r.journal.Note(*record)
		return
	}
	if t.read && result.Err == nil {
		if r.kept += result.Size; r.kept > maxKept {
			result.Err = errKeptTooMuch
		}
	}
	record.FinishedAt = now
	r.showResult(t)
	r.judge(t, now)
	var output any
	if result.Output != nil && t.read {
		output = result.Output.Value()
	}
	r.ration(t)
	r.journal.Note(*record)
	r.apply(t, output)
}

// judge gives a finished attempt its status and outcome.
func (r *run) judge(t *task, now time.Time) {
	record, result := &t.record, &t.result
	outcome := t.next
	switch {
	case errors.Is(t.cut, ErrShutdown):
		record.Status, record.Error = Interrupted, t.cut.Error()
		return
	case errors.Is(t.cut, errUnrecorded):
		record.Status, record.Error = Interrupted, t.cut.Error()
		r.end(Interrupted, t.label()+": "+record.Error)
		return
	case t.cut != nil:
		record.Status, record.Error = Canceled, t.cut.Error()
		return
	case result.Err != nil:
		record.Status, record.Error, outcome = Failed, r.shownError(t), t.onError
		if result.Retryable && t.failures+1 < t.attempts {
			record.WakeAt, outcome = now.Add(max(t.backoff(), result.RetryAfter)), nil
		}
	case t.branches:
		record.Status, outcome = Succeeded, result.Next
	default:
		record.Status = Succeeded
	}
	if t.loop == nil {
		record.Next = outcome
	}
}

func (t *task) backoff() time.Duration {
	delay := t.delay
	for i := 0; i < t.failures && delay < maxRetryDelay; i++ {
		delay = min(2*delay, maxRetryDelay)
	}
	return delay
}

// apply acts on the task's latest record. It is the same for one just made and one read back,
// which is why a run goes on after a restart exactly as it would have.
func (r *run) apply(t *task, output any) {
	switch record := &t.record; {
	case record.Status == Succeeded && t.loop != nil:
		t.loop.outputs = append(t.loop.outputs, output)
		t.loop.at++
		r.nextItem(t)
	case record.Status == Succeeded:
		r.complete(t, record.Next, output)
	case record.gaveUp():
		r.fail(t, output)
	case record.Status == Failed:
		t.failures++
		t.due = record.WakeAt
	case record.Status == Interrupted && !t.repeatable():
		r.end(Interrupted, t.label()+" may have been under way when the server stopped, and is not marked idempotent")
	default:
		t.due = record.WakeAt
	}
}

func (r *run) complete(t *task, outcome []string, output any) {
	if t.read {
		r.steps()[t.id] = output
	}
	r.follow(t.title, outcome)
	r.settle(t)
}

func (r *run) fail(t *task, output any) {
	reason := t.reason()
	r.closeLoop(t, Failed, t.onError)
	if len(t.onError) == 0 {
		t.state = settled
		r.end(Failed, reason)
		return
	}
	r.handled = reason
	r.complete(t, t.onError, failureOutput(t.failureFields, output, t.record.Error))
}

func (t *task) label() string {
	if t.loop == nil {
		return t.title
	}
	return fmt.Sprintf("%s (item %s of %s)", t.title, format.Count(t.loop.at+1), format.Count(len(t.loop.items)))
}

// reason is one line about a failure: the error, and a command's last words.
func (t *task) reason() string {
	reason, _, _ := strings.Cut(t.record.Error, "\n")
	if reason = fmt.Sprintf("%s: %.300s", t.label(), reason); t.failures > 0 {
		reason += fmt.Sprintf(" after %d attempts", t.failures+1)
	}
	if log := strings.TrimSpace(t.record.Log); log != "" {
		reason += fmt.Sprintf(" (%.120s)", strings.TrimSpace(log[strings.LastIndexAny(log, "\r\n")+1:]))
	}
	return reason
}
