package runner

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/step"
)

// mostItemInputs is how large the inputs of a loop's open items may be before no further one opens.
const mostItemInputs = 16 << 20

// A loop is a for_each under way. Its list is worked out once and stored, so a restart cannot change it.
// Each item has a task of its own, which makes the attempts, and is open until the last of them.
type loop struct {
	// record stands for the step as a whole.
	record         Record
	items, outputs []any
	open           []*task
	// taken marks the items that have had a task, and next is the first that may not have.
	taken []bool
	next  int
	// passedOver counts the items that failed and did not hold up the others.
	passedOver int
	// failed is the first item in the list whose failure fails the step, and stopped says that no further one begins.
	failed  *task
	stopped bool
}

func newLoop(record Record, items []any) *loop {
	return &loop{record: record, items: items, outputs: make([]any, len(items)), taken: make([]bool, len(items))}
}

// workers yields the tasks that make attempts: each step's own or, once it has its list, those of its open items.
func (r *run) workers() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for i := range r.tasks {
			t := &r.tasks[i]
			if t.loop == nil {
				if !yield(t) {
					return
				}
				continue
			}
			for _, item := range t.loop.open {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// needsList reports whether the task is that of a for_each as a whole, whose one attempt is to work out the list.
func (t *task) needsList() bool { return t.forEach != nil && t.whole == nil }

func (r *run) openLoop(t *task, now time.Time) error {
	items, err := t.forEach.List(r.scope)
	if err != nil {
		return err
	}
	if len(items) > flow.MaxItems {
		return fmt.Errorf("for_each gives %s items, more than the limit of %s", format.Count(len(items)), format.Count(flow.MaxItems))
	}
	r.newRecord(t, now)
	t.record.input, t.record.Sealed = r.forStorage(t, step.Plain{Is: items}, true)
	t.setLoop(newLoop(t.record, items))
	r.journal.Note(t.loop.record)
	return nil
}

func (t *task) setLoop(l *loop) {
	t.loop = l
	t.record = Record{}
	t.failures = 0
}

// openItem gives an item its task.
func (t *task) openItem(index int) *task {
	item := &task{compiledStep: t.compiledStep, state: active, whole: t, index: index}
	t.loop.taken[index] = true
	t.loop.open = append(t.loop.open, item)
	return item
}

// openNextItem opens one more item if there is room. That is one at a time, as only beginning an item tells its size.
func (t *task) openNextItem() {
	l := t.loop
	for l.next < len(l.items) && l.taken[l.next] {
		l.next++
	}
	if l.next == len(l.items) || l.stopped || len(l.open) >= t.width {
		return
	}
	inputs := 0
	for _, item := range l.open {
		if !item.begun {
			return
		}
		inputs += item.lastInputSize
	}
	if inputs < mostItemInputs {
		t.openItem(l.next)
	}
}

// closeItem notes how an item has ended. After a failure that ends the step, the items that have begun
// go on through their retries, so that none is left in doubt.
func (t *task) closeItem(output any) {
	l := t.whole.loop
	t.state = done
	l.outputs[t.index] = output
	switch {
	case t.record.Status == Succeeded:
	case t.passesOver(&t.record):
		l.passedOver++
		l.outputs[t.index] = failureOutput(t.failureFields, output, t.record.Error)
	case t.failsAtEnd && !t.record.EndsStep:
		l.passedOver++
		l.noteFailed(t)
	default:
		l.stopped = true
		l.noteFailed(t)
	}
	l.open = slices.DeleteFunc(l.open, func(item *task) bool { return item == t || l.stopped && !item.begun })
}

func (l *loop) noteFailed(item *task) {
	if l.failed == nil || item.index < l.failed.index {
		l.failed = item
	}
}

// failureReason names the first item that failed, and says how many did if the step went on after it.
func (l *loop) failureReason() string {
	if l.passedOver < 2 {
		return l.failed.failureReason()
	}
	return l.failed.failureReason() + "; " + l.passedOverWords()
}

// passesOver reports whether the step goes on after an item that has failed with that record.
func (s *compiledStep) passesOver(record *Record) bool {
	return s.continues && record.Item != nil && !record.EndsStep
}

// moveLoopOn opens the next item, or ends the step after its last.
func (r *run) moveLoopOn(t *task) {
	l := t.loop
	if t.state != active {
		return
	}
	t.openNextItem()
	switch {
	case len(l.open) > 0:
	case l.failed != nil:
		t.record = l.failed.record
		r.closeLoop(t, Failed, t.onError, t.record.Error)
		r.fail(t, l.failureReason(), l.outputs[l.failed.index])
	default:
		r.closeLoop(t, Succeeded, t.next, l.passedOverWords())
		r.complete(t, t.next, l.outputs)
	}
}

func (l *loop) passedOverWords() string {
	if l.passedOver == 0 {
		return ""
	}
	return format.Count(l.passedOver) + " of " + format.Plural(len(l.items), "item") + " failed"
}

// passedOverReason is what a run that has succeeded says of the items that did not.
func (r *run) passedOverReason() string {
	var reasons []string
	for i := range r.tasks {
		if t := &r.tasks[i]; t.loop != nil && t.loop.passedOver > 0 {
			reasons = append(reasons, t.title+": "+t.loop.passedOverWords())
		}
	}
	return strings.Join(reasons, "; ")
}

// abandonLoop is abandon for a step that has its list.
func (r *run) abandonLoop(t *task, status Status) {
	message := ""
	for _, item := range slices.Backward(t.loop.open) {
		r.abandon(item, status)
		if item.record.Error != "" {
			message = item.record.Error
		}
	}
	if status != Interrupted {
		status = Canceled
	}
	r.closeLoop(t, status, nil, message)
}

func (r *run) closeLoop(t *task, status Status, outcome []string, message string) {
	record := &t.loop.record
	if record.Status == status {
		return
	}
	record.Status = status
	record.Next = outcome
	r.dateEnd(record, later(cmp.Or(r.lateEnd(status), r.config.Now()), record.StartedAt))
	record.Error = message
	r.journal.Note(*record)
}

// replayLoop is replayTask from a step's list on.
func (r *run) replayLoop(t *task, list Record, ofItems history) {
	items, ok := r.fromStorage(list.Sealed, list.Input, list.input).([]any)
	if !ok {
		r.end(Failed, t.title+": its stored list cannot be read")
		return
	}
	t.setLoop(newLoop(list, items))
	for _, records := range ofItems.byItem() {
		if index := *records[0].Item; index >= 0 && index < len(items) {
			r.replayTask(t.openItem(index), records)
		}
	}
	r.moveLoopOn(t)
}

// byItem splits the records of a step's items into those of each, in the order of the list.
func (h history) byItem() []history {
	sorted := slices.DeleteFunc(slices.Clone(h), func(record Record) bool { return record.Item == nil })
	slices.SortStableFunc(sorted, func(a, b Record) int { return *a.Item - *b.Item })
	var each []history
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && *sorted[n].Item == *sorted[0].Item {
			n++
		}
		each = append(each, sorted[:n])
		sorted = sorted[n:]
	}
	return each
}
