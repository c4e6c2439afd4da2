package runner

import (
	"context"
	"errors"
	"fmt"
)

var errUnrecorded = errors.New("its start could not be stored")

// perform makes an attempt's side effect, once it has its turn and its start is on disk. An attempt that
// never got that far is left Waiting. It may be on a goroutine of its own, and so changes nothing but t.
func (r *run) perform(ctx context.Context, t *task) {
	defer recoverAsError(&t.result.Err)
	defer r.releaseSlot(t)
	if t.record.Detached() {
		r.doDetached(ctx, t)
		return
	}
	if !r.awaitTurn(ctx, t) {
		return
	}
	ctx, release := r.heedNotice(ctx, t)
	defer release()
	err := r.announce(ctx, t)
	switch {
	case ctx.Err() != nil:
		t.record.Status = Waiting
		r.journal.Note(t.record)
	case err != nil:
		t.stoppedBy = fmt.Errorf("%w: %w", errUnrecorded, err)
	case t.Outlives:
		r.doDetached(ctx, t)
	default:
		r.do(ctx, t)
	}
}

// announce leaves word of an attempt where it is found after a power cut, and then where it is found after a crash.
func (r *run) announce(ctx context.Context, t *task) error {
	if !t.startIsOnDisk {
		if err := r.journal.Sync(ctx); err != nil {
			return err
		}
	}
	if r.job.Marker == nil {
		return nil
	}
	return r.job.Marker.MarkBegun(ctx, t.record.Seq)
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
