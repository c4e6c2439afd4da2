package runner

import (
	"context"
	"slices"

	"belfry/internal/capacity"
	"belfry/internal/step"
)

const (
	// tinyOutput is the largest that is not worth counting.
	tinyOutput = 2 << 10
	// reservedAbove leaves room for what goes with a small body, such as its headers.
	reservedAbove = 2 * capacity.SmallData
	// mostUnstored is how much a run hands its journal before it waits for that to be stored.
	mostUnstored = 1 << 20
)

// countInput puts a large input on the run's account. It outlasts the outputs that it was made from.
func (r *run) countInput(t *task) {
	if sizer, ok := t.attempt.(step.Sizer); ok && sizer.InputSize() > capacity.SmallData {
		t.inputSize = sizer.InputSize()
		t.lastInputSize = t.inputSize
		r.memory.Add(t.inputSize)
	}
}

func (r *run) releaseInput(t *task) {
	r.memory.Add(-t.inputSize)
	t.inputSize = 0
}

// countOutput puts a finished attempt's output on the run's account: until it is stored, and if a later step reads it, until then.
func (r *run) countOutput(t *task) {
	size := t.result.Size
	reserved := t.reserved
	// The journal has what it needs, and the task must not keep the rest alive.
	t.result.Output = nil
	t.attempt = nil
	if size > tinyOutput {
		t.record.dropOutput()
	}
	switch {
	case !t.outputRead || size <= tinyOutput:
	case reserved != nil:
		r.keep(t, reserved.Bytes())
	default:
		r.keep(t, capacity.ParsedSize*size)
	}
	if reserved == nil && size > tinyOutput {
		r.unstored += size
		r.memory.Add(size)
	}
}

// keep counts memory that is held for the steps that read a task's output.
func (r *run) keep(t *task, bytes int) {
	if t.whole != nil {
		t = t.whole
	}
	t.kept += bytes
	r.kept += bytes
	r.memory.Add(bytes)
}

// awaitStored ends an attempt's reservation once the journal has let go of its record,
// so that runs cannot make large records faster than they are stored.
func (r *run) awaitStored(t *task) {
	if t.reserved == nil && r.unstored <= mostUnstored {
		return
	}
	_ = r.journal.Sync(r.ctx) // the next side effect asks again
	t.reserved.Release()
	t.reserved = nil
	r.memory.Add(-r.unstored)
	r.unstored = 0
}

// dropUnneeded lets go of the outputs that no step will read any more.
func (r *run) dropUnneeded() {
	if r.kept == 0 {
		return
	}
	mayRead := func(i int) bool { return r.tasks[i].mayBePrepared() }
	for i := range r.tasks {
		t := &r.tasks[i]
		if t.kept == 0 || t.state != done || slices.ContainsFunc(t.readers, mayRead) {
			continue
		}
		delete(r.outputs, t.id)
		if t.loop != nil {
			t.loop.outputs = nil
		}
		r.keep(t, -t.kept)
	}
}

// mayBePrepared reports whether the task's templates may yet be filled in.
func (t *task) mayBePrepared() bool {
	lastAttempt := t.inFlight && t.forEach == nil && t.failures+1 >= t.attempts
	return t.state != done && !lastAttempt
}

// closeAccount gives back all that the run holds. What the journal still has goes when the run's context ends.
func (r *run) closeAccount() {
	for t := range r.workers() {
		t.reserved.Release()
		r.releaseInput(t)
	}
	r.releaseReading()
	r.releaseGiven()
	r.memory.Add(-r.kept)
	if unstored := r.unstored; unstored > 0 {
		account := r.memory
		context.AfterFunc(r.ctx, func() { account.Add(-unstored) })
	}
}
