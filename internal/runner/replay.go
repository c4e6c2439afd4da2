package runner

import (
	"slices"
	"time"

	"belfry/internal/flow"
)

// replay sets the run up and brings it to where its records left it.
func (r *run) replay() {
	nodes := r.program.nodes
	if r.tasks = r.only[:]; len(nodes) != 1 {
		r.tasks = make([]task, len(nodes))
	}
	for i := range nodes {
		r.tasks[i].node, r.tasks[i].unsettled = &nodes[i], nodes[i].leaders
	}
	entry := r.program.trigger(r.job.Fire.Trigger).next
	if len(entry) == 0 {
		entry = r.program.first
	}
	r.follow("The trigger", entry)
	for i := range r.tasks {
		if nodes[i].leaders == 0 {
			r.decide(&r.tasks[i])
		}
	}
	for i := range r.tasks {
		t := &r.tasks[i]
		t.unannounced = t.state == underway && !t.Pure && t.forEach == nil
	}
	if len(r.job.Records) == 0 && r.job.Entry != Recovered {
		return
	}
	r.recall()
	histories := r.histories()
	if r.job.Entry == Resumed {
		r.reopen(histories)
	}
	// A step comes after all that name it, so one pass meets each once it is decided.
	for i := range r.tasks {
		if t := &r.tasks[i]; t.state == underway {
			r.restore(t, histories[i])
		}
	}
}

// histories sorts the records by step.
func (r *run) histories() [][]Record {
	histories := make([][]Record, len(r.tasks))
	for _, record := range r.job.Records {
		r.seq, r.stored = max(r.seq, record.Seq+1), r.stored+record.shownSize()
		if i := r.program.index(record.Step); i >= 0 {
			histories[i] = append(histories[i], record)
		}
	}
	r.dropSuperseded(histories)
	return histories
}

// dropSuperseded forgets what steps did before a step that leads to them was tried again.
func (r *run) dropSuperseded(histories [][]Record) {
	since := make([]int, len(histories))
	for i := range histories {
		histories[i] = slices.DeleteFunc(histories[i], func(record Record) bool { return record.Seq < since[i] })
		if n := len(histories[i]); n > 0 {
			since[i] = histories[i][n-1].Seq
		}
		for _, follower := range r.tasks[i].followers {
			since[follower] = max(since[follower], since[i])
		}
	}
}

func (r *run) restore(t *task, history []Record) {
	if len(history) == 0 && t.unannounced && r.job.Entry == Recovered {
		r.open(t, r.config.Now())
		history = append(history, t.record)
	}
	for i, record := range history {
		t.begun, t.unannounced, t.due, t.record = true, false, record.WakeAt, record
		switch last := i == len(history)-1; {
		case record.holdsList(t.node):
			items, ok := r.unguarded(record.Sealed, record.Input, record.input).([]any)
			if !ok {
				r.end(Failed, t.title+": its stored list cannot be read")
				return
			}
			t.loop = &loop{record: record, items: items}
			r.nextItem(t)
		case record.Status == Succeeded || record.gaveUp() && last:
			var output any
			if t.read {
				r.kept += max(len(record.Output), len(record.Sealed))
				output = r.unguarded(record.Sealed, record.Output, record.output)
			}
			r.apply(t, output)
		case record.gaveUp():
			// Someone resumed the run from here, which grants the step all its attempts again.
			t.failures = 0
		case record.cutOff() && last && !t.Pure:
			r.markInterrupted(t)
			r.apply(t, nil)
		case record.Status == Failed:
			r.apply(t, nil)
		}
	}
}

func (r *run) markInterrupted(t *task) {
	if t.record.Status == Running {
		t.record.Status, t.record.FinishedAt, t.record.Error = Interrupted, r.config.Now(), ErrShutdown.Error()
		r.journal.Note(t.record)
	}
	t.record.Status = Interrupted
}

// reopen announces a new attempt at each step that stopped the run. Being records, these keep the
// decision to resume through any wait or restart that follows.
func (r *run) reopen(histories [][]Record) {
	for i, history := range histories {
		if len(history) == 0 {
			continue
		}
		t, last := &r.tasks[i], &history[len(history)-1]
		switch {
		case last.gaveUp() && len(t.onError) > 0 && !r.onlyReported(i, histories):
			continue
		case last.holdsList(t.node):
		case last.cutOff() && !last.WakeAt.IsZero():
			last.Status, last.FinishedAt = Waiting, time.Time{}
			r.journal.Note(*last)
		case last.cutOff() || last.gaveUp():
			again := Record{Seq: r.nextSeq(), Step: t.id, Item: last.Item, Attempt: last.Attempt + 1, Status: Waiting, StartedAt: r.config.Now()}
			histories[i] = append(history, again)
			r.journal.Note(again)
			r.dropSuperseded(histories)
		}
		for j := range histories[i] {
			if list := &histories[i][j]; list.holdsList(t.node) && list.Status != Succeeded {
				list.Status, list.FinishedAt, list.Error, list.Next = Running, time.Time{}, "", nil
				r.journal.Note(*list)
			}
		}
	}
}

// onlyReported reports whether a step's on_error did no more than tell someone and end the run with
// RESOLVE_ERROR. That step is then the one that stopped the run, and trying it again repeats no work.
func (r *run) onlyReported(failed int, histories [][]Record) bool {
	after, ended := make([]bool, len(r.tasks)), false
	after[failed] = true
	for i := failed; i < len(r.tasks); i++ {
		if !after[i] {
			continue
		}
		t := &r.tasks[i]
		if i != failed && len(histories[i]) > 0 && !t.Pure && !t.Reports {
			return false
		}
		for _, record := range histories[i] {
			ended = ended || slices.Contains(record.Next, flow.ResolveError)
		}
		for _, follower := range t.followers {
			after[follower] = true
		}
	}
	return ended
}
