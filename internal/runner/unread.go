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
	// The wait belongs to no step, so it has a task of its own, which leaves no record.
	reading := &task{compiledStep: &compiledStep{}}
	defer func() { reading.reserved.Release() }()
	r.standing.beginAttempt()
	err := r.newPerformance(r.ctx, reading).Reserve(capacity.ParsedSize * r.job.Unread.Bytes)
	r.standing.finishAttempt(true)
	if err != nil || !r.mayBegin() {
		return Result{Status: Waiting, WakeAt: r.config.Now()}, false
	}
	r.job.Records, err = r.job.Unread.Read(r.ctx)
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

// dropOutput is for a task's copy of a record that is stored already, or is on its way.
func (r *Record) dropOutput() {
	r.Output = nil
	r.output = nil
	r.Sealed = nil
}
