package runner

import (
	"context"
	"time"

	"belfry/internal/capacity"
)

// An UnreadInput is a run's Fire.Input and Fire.Inputs, which are read once there is memory for them.
type UnreadInput struct {
	Bytes int
	Read  func(context.Context) (input, inputs string, err error)
}

// A given is the memory for what a run does not fetch itself: its input and its flow's state.
type given struct {
	portion *capacity.Portion
	// input is on the run's account until it returns, and state until it has taken its reading.
	input, state int
}

// takeGiven waits for that memory before any step begins, as runs that start together would otherwise all take it at once.
// Unless it is done, the run is left with the result.
func (r *run) takeGiven() (result Result, done bool) {
	if r.isCanceled() {
		return Result{}, true
	}
	readsInput := r.program.reads("trigger") || r.program.reads("inputs")
	input := r.inputMemory(readsInput)
	state := r.stateMemory()
	if input+state == 0 {
		return Result{}, true
	}
	if !r.awaitGiven(input, state) {
		return Result{Status: Waiting, WakeAt: r.config.Now()}, false
	}
	if r.job.UnreadInput == nil || !readsInput {
		return Result{}, true
	}
	var err error
	r.job.Fire.Input, r.job.Fire.Inputs, err = r.job.UnreadInput.Read(r.ctx)
	if err != nil {
		return Result{Status: Waiting, WakeAt: r.config.Now().Add(time.Second)}, false
	}
	return Result{}, true
}

func (r *run) inputMemory(isRead bool) int {
	bytes := len(r.job.Fire.Input) + len(r.job.Fire.Inputs)
	if isRead && r.job.UnreadInput != nil {
		bytes = r.job.UnreadInput.Bytes
	}
	switch {
	case bytes <= tinyOutput:
		return 0
	case isRead:
		return capacity.ParsedSize * bytes
	default:
		return bytes
	}
}

func (r *run) stateMemory() int {
	use := r.program.state
	if r.config.StateSize == nil || !use.whole && len(use.named) == 0 {
		return 0
	}
	bytes, _ := r.config.StateSize(r.ctx, r.job.Flow) // the step that reads it meets the error again
	if bytes <= tinyOutput {
		return 0
	}
	return capacity.ParsedSize * bytes
}

// awaitGiven reports whether the run has the memory, and may go on.
func (r *run) awaitGiven(input, state int) bool {
	p := r.newPerformance(r.ctx, &task{compiledStep: &compiledStep{}})
	p.beforeSteps = true
	r.standing.beginAttempt()
	defer r.standing.finishAttempt(false)
	await := func(turn chan struct{}) bool { return turn == nil || p.Wait(capacity.ForMemory, turn) == nil }
	r.given.portion = r.portions.Take(r.job.Flow, input+state)
	if !await(r.given.portion.Turn) {
		return false
	}
	if input+state > capacity.ParsedSize*capacity.SmallData {
		reserved := r.memory.Reserve(input + state)
		defer reserved.Release()
		if !await(reserved.Turn) {
			return false
		}
	}
	r.given.input = input
	r.given.state = state
	r.memory.Add(input + state)
	return true
}

func (r *run) releaseGiven() {
	r.memory.Add(-r.given.input - r.given.state)
	r.given.portion.Release()
}
