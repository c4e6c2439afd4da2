package runner

import (
	"context"
	"errors"
	"time"

	"belfry/internal/capacity"
)

// Unread is a run's records, which are read once there is memory for them.
type Unread struct {
	Bytes int
	Read  func(context.Context) ([]Record, error)
}

// ErrTryLater, from Unread.Read, puts the run down for a moment. Any other error fails it.
var ErrTryLater = errors.New("the records cannot be read now")

// replayUnread is replay for large records. Unless it is done, the run is left with the result.
func (r *run) replayUnread() (result Result, done bool) {
	ctx := r.ctx
	if r.isCanceled() {
		// Only its records can lead to the work elsewhere that it was picked up to stop.
		ctx = context.WithoutCancel(ctx)
	}
	reading, granted := r.reserveToRead(ctx, r.job.Unread.Bytes)
	defer reading.reserved.Release()
	if !granted {
		return Result{Status: Waiting, WakeAt: r.config.Now()}, false
	}
	var err error
	r.job.Records, err = r.job.Unread.Read(ctx)
	if errors.Is(err, ErrTryLater) {
		return Result{Status: Waiting, WakeAt: r.config.Now().Add(time.Second)}, false
	}
	if err != nil {
		return Result{Status: Failed, Reason: "This run cannot go on: " + err.Error()}, false
	}
	r.replay()
	r.job.Records = nil
	for t := range r.workers() {
		if !t.record.FinishedAt.IsZero() {
			t.record.dropOutput()
		}
	}
	r.dropUnneeded()
	return Result{}, true
}

func (r *run) isCanceled() bool { return r.ctx.Err() != nil && !r.leaving() }

// reserveToRead waits for the memory that so many bytes of JSON take once they are parsed.
// The wait belongs to no step, so it has a task of its own, which leaves no record.
func (r *run) reserveToRead(ctx context.Context, bytes int) (reading *task, granted bool) {
	reading = &task{compiledStep: &compiledStep{}}
	r.standing.beginAttempt()
	err := r.newPerformance(ctx, reading).Reserve(capacity.ParsedSize * bytes)
	r.standing.finishAttempt(true)
	return reading, err == nil && ctx.Err() == nil && !r.leaving()
}

// dropOutput is for a task's copy of a record that is stored already, or is on its way.
func (r *Record) dropOutput() {
	r.Output = nil
	r.output = nil
	r.Sealed = nil
}
