package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"belfry/internal/expression"
	"belfry/internal/step"
)

// releaseWithin is how long after an attempt's end its release may wait for the result to be stored.
const releaseWithin = time.Minute

// Detached reports whether the attempt's work is going on elsewhere, so that any server can rejoin it.
func (r *Record) Detached() bool { return r.Status == Running && r.Handle != "" }

// rejoin is begin for a task whose record is Detached.
func (r *run) rejoin(t *task) {
	r.setCall(t)
	t.attempt = t.action.(step.Rejoiner).Rejoin(t.record.Handle, t.record.Log)
	t.call.Progress = func(log string) { r.noteProgress(t, log) }
	t.inFlight = true
	r.standing.beginAttempt()
	r.journal.Note(t.record)
}

// rejoinLeftovers rejoins detached attempts in a run that may begin nothing more, and reports whether there were any.
// A run must not end before them: they are stopped, or if it was only interrupted, seen through.
func (r *run) rejoinLeftovers() (found bool) {
	if r.leaving() {
		return false
	}
	for t := range r.workers() {
		if t.isLeftover() {
			r.begin(t, r.config.Now())
			r.performInBackground(t)
			found = true
		}
	}
	if found && r.ending.Status != "" && r.ending.Status != Interrupted {
		r.cancelBackground(true)
	}
	return found
}

// isLeftover reports whether the task has a detached attempt that this server is not following.
func (t *task) isLeftover() bool { return t.state == active && !t.inFlight && t.record.Detached() }

func (r *run) hasLeftovers() bool {
	for t := range r.workers() {
		if t.isLeftover() {
			return true
		}
	}
	return false
}

// leaving reports whether this server is giving the run up.
func (r *run) leaving() bool {
	select {
	case <-r.job.Stop:
		return true
	default:
		return errors.Is(context.Cause(r.ctx), ErrShutdown)
	}
}

// doDetached is do for an attempt that outlives the server. A stopping server does not wait for it,
// and it keeps its own time, as its timeout must hold while no server is there.
func (r *run) doDetached(ctx context.Context, t *task) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-r.job.Stop:
			cancel(ErrShutdown)
		case <-ctx.Done():
		}
	}()
	p := r.newPerformance(ctx, t)
	t.call.Timeout = t.timeout
	t.call.AttemptKey = t.call.Key + "/" + strconv.Itoa(t.record.Seq)
	t.call.Detach = func(handle string) error { return r.detach(ctx, t, handle) }
	t.result = t.attempt.Do(p, &t.call)
	switch err := t.result.Err; {
	case errors.Is(err, ErrShutdown) && r.leaving():
		t.letGo = true
		if t.record.Handle == "" {
			t.record.Status = Waiting
			r.journal.Note(t.record)
		}
	case errors.Is(err, errUnrecorded), err != nil && errors.Is(err, context.Cause(ctx)):
		t.stoppedBy = err
	default:
		p.reserveResult()
	}
}

// detach puts a handle on disk. The secrets go with it, as the log must still be masked if one is replaced before it is read.
func (r *run) detach(ctx context.Context, t *task, handle string) error {
	t.record.Handle = handle
	if len(r.secrets) > 0 {
		var values []any
		for _, value := range r.secrets {
			values = append(values, value)
		}
		t.record.Learned = append(t.record.Learned, r.config.Box.Seal(learnedLabel, expression.AppendJSON(nil, values)))
	}
	r.journal.Note(t.record)
	err := r.journal.Sync(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	return nil
}

// releaseHandle follows the last record of an attempt. Until that is on disk, another server may need what the work left.
func (r *run) releaseHandle(t *task) {
	if t.record.Handle == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), releaseWithin)
	defer cancel()
	if r.journal.Sync(ctx) == nil {
		t.action.(step.Rejoiner).Release(t.call, t.record.Handle)
	}
}

// releaseAfterCrash releases the attempts that ended last, which a server that died may not have got to.
func (r *run) releaseAfterCrash() {
	var last time.Time
	for _, record := range r.job.Records {
		last = later(last, cmp.Or(record.HeardAt, record.FinishedAt))
	}
	for _, record := range r.job.Records {
		i := r.program.index(record.Step)
		heard := cmp.Or(record.HeardAt, record.FinishedAt)
		if i < 0 || record.Handle == "" || heard.IsZero() || last.Sub(heard) > releaseWithin {
			continue
		}
		t := &r.tasks[i]
		r.setCall(t)
		go t.action.(step.Rejoiner).Release(t.call, record.Handle)
	}
}
