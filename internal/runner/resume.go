package runner

import (
	"maps"
	"slices"
	"time"

	"belfry/internal/flow"
)

// resume notes a Waiting attempt at each step that stopped the run. Being records, these keep the
// decision to resume through any wait or restart that follows.
func (r *run) resume(histories []history) {
	for i := range histories {
		t := &r.tasks[i]
		records := histories[i]
		if len(records) == 0 {
			continue
		}
		whole := records.whole(t)
		handled := whole.gaveUp() && len(t.onError) > 0 && !r.onlyReported(i, histories)
		if handled || whole.Status == Succeeded {
			continue
		}
		for _, position := range records.lastAttempts(t) {
			if again, found := r.resumeAttempt(t, &histories[i][position]); found {
				histories[i] = append(histories[i], again)
			}
		}
		r.dropSuperseded(histories)
		r.reopenList(t, histories[i])
	}
}

// whole returns the record that says how the step stands: its list's, or else its last.
func (h history) whole(t *task) *Record {
	for i := range h {
		if h[i].holdsList(t.compiledStep) {
			return &h[i]
		}
	}
	return &h[len(h)-1]
}

// lastAttempts lists the positions of the last attempt at the step, or at each of its items that has begun.
func (h history) lastAttempts(t *task) []int {
	if !h.whole(t).holdsList(t.compiledStep) {
		return []int{len(h) - 1}
	}
	byItem := map[int]int{}
	for position, record := range h {
		if record.Item != nil {
			byItem[*record.Item] = position
		}
	}
	return slices.Sorted(maps.Values(byItem))
}

// resumeAttempt returns the record of the attempt that is to follow a last one, if any is.
func (r *run) resumeAttempt(t *task, last *Record) (again Record, found bool) {
	switch {
	case last.Detached():
		// Its work went on, and is rejoined.
	case last.cutOff() && !last.WakeAt.IsZero():
		// A wait goes on until the time that it had.
		last.Status = Waiting
		last.FinishedAt = time.Time{}
		r.journal.Note(*last)
	case last.cutOff() || last.gaveUp() && !t.passesOver(last):
		again = Record{Seq: r.nextSeq(), Step: t.id, Item: last.Item, Attempt: last.Attempt + 1, Status: Waiting, StartedAt: r.config.Now()}
		r.journal.Note(again)
		return again, true
	}
	return Record{}, false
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
