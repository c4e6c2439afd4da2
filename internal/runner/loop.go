package runner

import (
	"fmt"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/step"
)

// A loop is a for_each under way. Its list is worked out once and stored, so a restart cannot change it.
type loop struct {
	// record stands for the step as a whole.
	record         Record
	items, outputs []any
	at             int
}

func (l *loop) empty() bool { return l != nil && len(l.items) == 0 }

func (r *run) openLoop(t *task, scope *expression.Scope, now time.Time) error {
	if t.loop != nil {
		return nil
	}
	items, err := t.forEach.List(scope)
	if err != nil {
		return err
	}
	if len(items) > flow.MaxItems {
		return fmt.Errorf("for_each gives %s items, more than the limit of %s", format.Count(len(items)), format.Count(flow.MaxItems))
	}
	r.newRecord(t, now)
	t.record.input, t.record.Sealed = r.forStorage(t, step.Plain{Is: items}, true)
	t.loop = &loop{record: t.record, items: items}
	t.record = Record{}
	t.failures = 0
	r.journal.Note(t.loop.record)
	return nil
}

// nextItem readies the task for the item that the loop is at, or completes it after the last.
func (r *run) nextItem(t *task) {
	t.record = Record{}
	t.failures = 0
	if t.loop.at == len(t.loop.items) {
		r.closeLoop(t, Succeeded, t.next)
		r.complete(t, t.next, append([]any{}, t.loop.outputs...))
	}
}

func (r *run) closeLoop(t *task, status Status, outcome []string) {
	if t.loop == nil || t.loop.record.Status == status {
		return
	}
	record := &t.loop.record
	record.Status = status
	record.Next = outcome
	record.FinishedAt = r.config.Now()
	record.Error = t.record.Error
	r.journal.Note(*record)
}
