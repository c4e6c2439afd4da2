package runner

import (
	"slices"
	"time"

	"belfry/internal/flow"
)

// resume notes a Waiting attempt at each step that stopped the run. Being records, these keep the
// decision to resume through any wait or restart that follows.
func (r *run) resume(histories []history) {
	for i, records := range histories {
		if len(records) == 0 {
			continue
		}
		t := &r.tasks[i]
		last := &records[len(records)-1]
		handled := last.gaveUp() && len(t.onError) > 0 && !r.onlyReported(i, histories)
		if handled {
			continue
		}
		switch {
		case last.holdsList(t.compiledStep):
			// No item has begun, so only the list is reopened.
		case last.Detached():
			// Its work went on, and is rejoined.
		case last.cutOff() && !last.WakeAt.IsZero():
			// A wait goes on until the time that it had.
			last.Status = Waiting
			last.FinishedAt = time.Time{}
			r.journal.Note(*last)
		case last.cutOff() || last.gaveUp():
			again := Record{Seq: r.nextSeq(), Step: t.id, Item: last.Item, Attempt: last.Attempt + 1, Status: Waiting, StartedAt: r.config.Now()}
			histories[i] = append(records, again)
			r.journal.Note(again)
			r.dropSuperseded(histories)
		}
		r.reopenList(t, histories[i])
	}
}

// reopenList has the record of an unfinished for_each say Running again.
func (r *run) reopenList(t *task, records history) {
	for i := range records {
		list := &records[i]
		if !list.holdsList(t.compiledStep) || list.Status == Succeeded {
			continue
		}
		list.Status = Running
		list.FinishedAt = time.Time{}
		list.Error = ""
		list.Next = nil
		r.journal.Note(*list)
	}
}

// onlyReported reports whether a step's on_error did no more than tell someone and end the run with
// RESOLVE_ERROR. That step is then the one that stopped the run, and trying it again repeats no work.
func (r *run) onlyReported(failed int, histories []history) bool {
	reached := make([]bool, len(r.tasks))
	reached[failed] = true
	endedRun := false
	for i := failed; i < len(r.tasks); i++ {
		if !reached[i] {
			continue
		}
		t := &r.tasks[i]
		didWork := i != failed && len(histories[i]) > 0 && !t.Pure && !t.Reports
		if didWork {
			return false
		}
		for _, record := range histories[i] {
			if slices.Contains(record.Next, flow.ResolveError) {
				endedRun = true
			}
		}
		for _, successor := range t.successors {
			reached[successor] = true
		}
	}
	return endedRun
}
