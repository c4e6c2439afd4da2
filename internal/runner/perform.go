package runner

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/format"
)

var (
	errTimedOut   = errors.New("timed out")
	errUnrecorded = errors.New("its start could not be stored")
)

// perform makes an attempt's side effect, once it has its turn and its start is on disk. An attempt that
// never got that far is left Waiting. It may be on a goroutine of its own, and so changes nothing but t.
func (r *run) perform(ctx context.Context, t *task) {
	defer recoverAsError(&t.result.Err)
	if slots := r.queues[t.Queue]; slots != nil {
		if !slots.wait(ctx, r.job.Stop, t.turn) {
			return
		}
		defer slots.release()
		if t.record.Status == Waiting {
			t.record.Status = Running
			t.record.StartedAt = r.config.Now()
			r.journal.Note(t.record)
		}
	}
	if !t.startIsOnDisk {
		err := r.journal.Sync(ctx)
		if err != nil && ctx.Err() == nil {
			t.stoppedBy = fmt.Errorf("%w: %w", errUnrecorded, err)
			return
		}
	}
	if ctx.Err() != nil {
		t.record.Status = Waiting
		r.journal.Note(t.record)
		return
	}
	t.doWithTimeout(ctx)
}

func (t *task) doWithTimeout(ctx context.Context) {
	limited := ctx
	if t.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, t.timeout, errTimedOut)
		defer cancel()
	}
	t.result = t.attempt.Do(limited, &t.call)
	if t.result.Err == nil {
		return
	}
	if ctx.Err() != nil {
		t.stoppedBy = context.Cause(ctx)
	} else if limited.Err() != nil {
		t.result.Err = fmt.Errorf("%w (%s)", errTimedOut, format.Duration(t.timeout))
		t.result.Retryable = true
	}
}

// noteProgress stores the log of an attempt that is still being performed.
func (r *run) noteProgress(t *task, log string) {
	// Until the attempt has ended, it is not known which part of its log is confidential.
	if t.sensitive || len(t.confidential) > 0 {
		return
	}
	record := t.record
	record.Log = t.call.Mask.Hide(log)
	r.journal.Note(record)
}
