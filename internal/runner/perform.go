package runner

import (
	"context"
	"errors"
	"fmt"
)

var (
	errTimedOut   = errors.New("timed out")
	errUnrecorded = errors.New("its start could not be stored")
)

// perform makes an attempt's side effect, once it has its turn and its start is on disk. An attempt that
// never got that far is left Waiting. It may be on a goroutine of its own, and so changes nothing but t.
func (r *run) perform(ctx context.Context, t *task) {
	defer recoverAsError(&t.result.Err)
	defer r.releaseSlot(t)
	if !r.awaitTurn(ctx, t) {
		return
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
	r.do(ctx, t)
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
