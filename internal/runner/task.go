package runner

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"belfry/internal/format"
	"belfry/internal/step"
)

type taskState uint8

const (
	undecided taskState = iota
	underway
	settled
)

// A task is one step within one run.
type task struct {
	*node
	state taskState
	// unsettled counts the steps that may yet name this one.
	unsettled    int
	named, begun bool
	// unannounced is set for a run's first steps. The run's own row says that they may have begun,
	// so they need not wait for a record to reach the disk; every other side effect does.
	unannounced bool

	loop *loop
	// record is the latest attempt at the step, or at its current item.
	record Record
	// failures counts the attempts that the retry policy has used up.
	failures int
	// due is when the next attempt may begin; zero is at once.
	due time.Time

	// While flying is set, the rest and record belong to whoever performs the attempt.
	flying  bool
	attempt step.Attempt
	call    step.Call
	// queued is closed when it is a command's turn; it is nil if the command did not have to wait.
	queued chan struct{}
	result step.Result
	// cut is why the attempt was stopped from outside, if it was.
	cut error
}

// begin opens the task's next attempt. One with side effects is left flying, for perform;
// any other has its result.
func (r *run) begin(t *task, now time.Time) {
	t.begun, t.due, t.result, t.cut = true, time.Time{}, step.Result{}, nil
	if !t.record.WakeAt.IsZero() && t.record.Status != Failed {
		return
	}
	err := r.prepare(t, now)
	if t.loop.empty() {
		return
	}
	r.open(t, now)
	if err != nil {
		t.result.Err, t.result.Retryable = err, errors.Is(err, errSecrets)
		return
	}
	t.record.input, _ = r.guarded(t, t.attempt, false)
	t.call.Mask = r.mask
	if t.sensitive && t.Reports {
		// This is how a flow hands someone a signed link or a new password.
		t.call.Mask = r.secretMask
	}
	if t.Pure {
		t.result = t.attempt.Do(r.ctx, &t.call)
		return
	}
	t.flying = true
	if t.LiveLog {
		t.call.Progress = func(log string) { r.progress(t, log) }
	}
	if slots := r.queues[t.Queue]; slots != nil {
		if t.queued = slots.take(); t.queued != nil {
			t.record.Status, t.unannounced = Waiting, false
		}
	}
	r.journal.Note(t.record)
}

func (r *run) prepare(t *task, now time.Time) (err error) {
	defer contain(&err)
	if err := r.loadSecrets(); err != nil {
		return err
	}
	scope, err := r.scopeFor(t, now)
	if err != nil {
		return err
	}
	t.call = step.Call{Services: &r.services, Key: r.job.Key + "/" + t.id, Mask: r.mask}
	if t.forEach != nil {
		if err := r.openLoop(t, scope, now); err != nil || t.loop.empty() {
			return err
		}
		scope.Root["item"] = t.loop.items[t.loop.at]
		t.call.Key += "/" + strconv.Itoa(t.loop.at)
	}
	t.attempt, err = t.action.Prepare(scope, &t.call)
	return err
}

// open gives the task a new record, which takes the place of one that only announced it.
func (r *run) open(t *task, now time.Time) {
	record := Record{Seq: t.record.Seq, Step: t.id, Attempt: t.record.Attempt, Status: Running, StartedAt: now}
	if t.record.Status != Waiting {
		record.Seq, record.Attempt = r.nextSeq(), record.Attempt+1
	} else {
		record.Learned = t.record.Learned
	}
	if t.loop != nil {
		record.Item = new(t.loop.at)
	}
	t.record = record
}

func (r *run) nextSeq() int {
	r.seq++
	return r.seq - 1
}

func (r *run) progress(t *task, log string) {
	// Until the command has ended, it is not known which part of its log is confidential.
	if t.sensitive || len(t.confidential) > 0 {
		return
	}
	record := t.record
	record.Log = t.call.Mask.Hide(log)
	r.journal.Note(record)
}

var (
	errTimedOut   = errors.New("timed out")
	errUnrecorded = errors.New("its start could not be stored")
)

// perform makes a side effect. It may be on a goroutine of its own, and so changes nothing but t.
func (r *run) perform(ctx context.Context, t *task) {
	defer contain(&t.result.Err)
	if slots := r.queues[t.Queue]; slots != nil {
		if !slots.wait(ctx, r.job.Stop, t.queued) {
			return
		}
		defer slots.release()
		if t.record.Status == Waiting {
			t.record.Status, t.record.StartedAt = Running, r.config.Now()
			r.journal.Note(t.record)
		}
	}
	if !t.unannounced {
		if err := r.journal.Sync(ctx); err != nil && ctx.Err() == nil {
			t.cut = fmt.Errorf("%w: %w", errUnrecorded, err)
			return
		}
	}
	if ctx.Err() != nil {
		// Nothing has happened, so the attempt is still to be made.
		t.record.Status = Waiting
		r.journal.Note(t.record)
		return
	}
	limited := ctx
	if t.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, t.timeout, errTimedOut)
		defer cancel()
	}
	switch t.result = t.attempt.Do(limited, &t.call); {
	case t.result.Err == nil:
	case ctx.Err() != nil:
		t.cut = context.Cause(ctx)
	case limited.Err() != nil:
		t.result.Err, t.result.Retryable = fmt.Errorf("%w (%s)", errTimedOut, format.Duration(t.timeout)), true
	}
}
