package runner

import (
	"slices"

	"belfry/internal/capacity"
	"belfry/internal/expression"
)

// A history is one step's records, in order.
type history []Record

// replay sets the run up and brings it to where its records left it.
func (r *run) replay() {
	r.makeTasks()
	r.maskRequest()
	if len(r.job.Records) == 0 && r.job.Entry != Recovered {
		return
	}
	r.relearn()
	if r.job.AfterCrash {
		r.releaseAfterCrash()
	}
	histories := r.histories()
	if r.job.Entry == Resumed {
		r.resume(histories)
	}
	// A step comes after all that name it, so one pass meets each after it has become active.
	for i := range r.tasks {
		if t := &r.tasks[i]; t.state == active {
			r.replayTask(t, histories[i])
		}
	}
	r.replayReading()
}

// makeTasks gives each step its task, and activates those that the trigger begins with.
func (r *run) makeTasks() {
	steps := r.program.steps
	if len(steps) == 1 {
		r.tasks = r.onlyTask[:]
	} else {
		r.tasks = make([]task, len(steps))
	}
	for i := range steps {
		r.tasks[i].compiledStep = &steps[i]
		r.tasks[i].predecessorsLeft = steps[i].predecessors
	}
	r.takeOutcome("The trigger", r.program.entry(r.job.Fire.Trigger))
	for i := range r.tasks {
		if steps[i].predecessors == 0 {
			r.activateOrSkip(&r.tasks[i])
		}
	}
	for i := range r.tasks {
		t := &r.tasks[i]
		t.startIsOnDisk = t.state == active && !t.Pure && t.forEach == nil
	}
}

// histories sorts the records by step.
func (r *run) histories() []history {
	histories := make([]history, len(r.tasks))
	for _, record := range r.job.Records {
		r.seq = max(r.seq, record.Seq+1)
		r.lastEnd = later(r.lastEnd, record.FinishedAt)
		r.storedBytes += record.shownSize()
		if i := r.program.index(record.Step); i >= 0 {
			histories[i] = append(histories[i], record)
		}
	}
	r.dropSuperseded(histories)
	return histories
}

// dropSuperseded forgets what steps did before a step that leads to them was tried again.
func (r *run) dropSuperseded(histories []history) {
	since := make([]int, len(histories))
	for i := range histories {
		histories[i] = slices.DeleteFunc(histories[i], func(record Record) bool { return record.Seq < since[i] })
		if n := len(histories[i]); n > 0 {
			since[i] = histories[i][n-1].Seq
		}
		for _, successor := range r.tasks[i].successors {
			since[successor] = max(since[successor], since[i])
		}
	}
}

func (r *run) replayTask(t *task, records history) {
	if len(records) == 0 && t.startIsOnDisk && r.job.Entry == Recovered {
		// It may have begun without leaving a record.
		r.newRecord(t, r.config.Now())
		records = append(records, t.record)
	}
	for i, record := range records {
		t.begun = true
		t.startIsOnDisk = false
		t.due = record.WakeAt
		t.record = record
		last := i == len(records)-1
		switch {
		case record.holdsList(t.compiledStep):
			r.replayLoop(t, record, records[i+1:])
			return
		case record.Detached():
			// It is due, and is then rejoined.
		case record.Status == Running && (t.Outlives || slices.Contains(r.job.Unbegun, record.Seq)):
			t.record.Status = Waiting
			r.journal.Note(t.record)
		case record.Status == Succeeded || record.gaveUp() && last:
			r.advance(t, r.storedOutput(t))
		case record.gaveUp():
			// Someone resumed the run from here, which grants the step all its attempts again.
			t.failures = 0
		case record.cutOff() && last && !t.Pure:
			r.markInterrupted(t)
			r.advance(t, nil)
		case record.Status == Failed:
			r.advance(t, nil)
		}
	}
}

// storedOutput reads the output of the task's record back, if a later step needs it.
func (r *run) storedOutput(t *task) any {
	if !t.outputRead || !r.mayBegin() {
		return nil
	}
	size := max(len(t.record.Output), len(t.record.Sealed))
	r.outputBytes += size
	if size > tinyOutput {
		r.keep(t, capacity.ParsedSize*size)
	}
	if t.RawJSON && len(t.record.Sealed) == 0 && t.record.output == nil {
		r.noteSample(t, t.record.Output)
		output, _ := expression.FromJSON(t.record.Output)
		return output
	}
	return r.fromStorage(t.record.Sealed, t.record.Output, t.record.output)
}

// markInterrupted stores the new status only where the record still says Running.
func (r *run) markInterrupted(t *task) {
	wasRunning := t.record.Status == Running
	t.record.Status = Interrupted
	if wasRunning {
		t.record.FinishedAt = r.config.Now()
		t.record.Error = ErrShutdown.Error()
		r.journal.Note(t.record)
	}
}
