package edit

import (
	"slices"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// ErrGone refuses an edit of a node or an arrow that the document does not have.
var ErrGone = problem.New("", "That part of the flow is no longer there.")

// wiring is a document whose triggers all name their first steps, so that reordering steps
// cannot change where a run begins. The last of starts is Start's.
type wiring struct {
	doc    *flow.Document
	starts [][]string
}

// rewire applies change to a copy of the document's outcomes, and keeps it unless it refuses.
func rewire(doc *flow.Document, change func(w *wiring) error) error {
	edited := *doc
	edited.Triggers = slices.Clone(doc.Triggers)
	edited.Steps = slices.Clone(doc.Steps)
	for i := range edited.Steps {
		detachOutcomes(&edited.Steps[i])
	}
	w := &wiring{doc: &edited}
	for _, trigger := range doc.Triggers {
		w.starts = append(w.starts, slices.Clone(starts(doc, trigger.Next)))
	}
	w.starts = append(w.starts, starts(doc, nil))
	if err := change(w); err != nil {
		return err
	}
	w.writeStarts()
	*doc = edited
	return nil
}

// detachOutcomes gives a copy of a step outcomes of its own, which can be changed without changing the original.
func detachOutcomes(step *flow.Step) {
	if step.Branches() {
		*step = step.Clone()
	}
	for _, o := range step.Outcomes() {
		*o.Targets = slices.Clone(*o.Targets)
	}
}

// writeStarts puts starts back in the triggers. A trigger that relied on the first step goes on doing so if it can.
func (w *wiring) writeStarts() {
	doc := w.doc
	for i := range w.starts {
		w.starts[i] = slices.DeleteFunc(w.starts[i], Ends)
	}
	lead := doc.FirstFiring()
	first := w.starts[len(doc.Triggers)]
	if lead >= 0 {
		first = w.starts[lead]
	}
	// Without a trigger only one of several can begin, and it must not be left to whichever step is listed first.
	if lead < 0 && len(first) > 0 || len(first) == 1 && len(doc.Triggers[lead].Next) == 0 {
		if at := doc.StepIndex(first[0]); at > 0 {
			step := doc.Steps[at]
			doc.Steps = slices.Insert(slices.Delete(doc.Steps, at, at+1), 0, step)
		}
	}
	for i := range doc.Triggers {
		if doc.Triggers[i].Monitor {
			continue
		}
		if len(doc.Triggers[i].Next) > 0 || !slices.Equal(w.starts[i], starts(doc, nil)) {
			doc.Triggers[i].Next = w.starts[i]
		}
	}
}

// targets returns the outcome that the arrow belongs to, or nil if there is no such arrow.
func (w *wiring) targets(arrow Arrow) *[]string {
	var found *[]string
	if arrow.From == Start && HasStart(w.doc) {
		found = &w.starts[len(w.doc.Triggers)]
	} else if i := arrow.From.Trigger(w.doc); i >= 0 {
		found = &w.starts[i]
	} else if i := arrow.From.Step(w.doc); i >= 0 {
		for _, o := range w.doc.Steps[i].Outcomes() {
			if Port(o.Path) == arrow.Port {
				found = o.Targets
			}
		}
	}
	if found == nil || arrow.To != "" && !slices.Contains(*found, arrow.To) {
		return nil
	}
	return found
}

// redirect makes every arrow into id lead to these targets instead.
func (w *wiring) redirect(id string, to ...string) {
	for i := range w.starts {
		replace(&w.starts[i], id, to...)
	}
	for i := range w.doc.Steps {
		for _, o := range w.doc.Steps[i].Outcomes() {
			replace(o.Targets, id, to...)
		}
	}
}

// splice puts the step at this index on an arrow.
func (w *wiring) splice(index int, arrow Arrow) error {
	step := &w.doc.Steps[index]
	targets := w.targets(arrow)
	if targets == nil {
		return ErrGone
	}
	if arrow.To == "" {
		add(targets, step.ID)
		*onward(step) = nil
		return nil
	}
	replace(targets, arrow.To, step.ID)
	*onward(step) = []string{arrow.To}
	return nil
}

// replace puts these targets in the place of old, naming none twice.
func replace(targets *[]string, old string, with ...string) {
	at := slices.Index(*targets, old)
	if at < 0 {
		return
	}
	var kept []string
	for _, target := range slices.Concat((*targets)[:at], with, (*targets)[at+1:]) {
		if target != old && !slices.Contains(kept, target) {
			kept = append(kept, target)
		}
	}
	if len(kept) > 1 {
		kept = slices.DeleteFunc(kept, Ends)
	}
	*targets = kept
}

// add names one more target. It takes the place of a RESOLVE_ word, which has to stand alone.
func add(targets *[]string, target string) {
	if !slices.Contains(*targets, target) {
		*targets = append(slices.DeleteFunc(*targets, Ends), target)
	}
}

func (w *wiring) refuseLoop(id string) error {
	if i := w.doc.StepIndex(id); i >= 0 && w.doc.Graph().Before(i)[i] {
		return problem.New("", "That would make a loop: %q would come after itself.", id)
	}
	return nil
}

// refuseFalseStart refuses to take a step away if a run would then have nothing to begin with. A document
// cannot say that, so the run would begin with whichever step is listed first, such as an error branch.
func (w *wiring) refuseFalseStart(taken flow.Step) error {
	if len(w.doc.Steps) == 0 || w.doc.Steps[0].ID == "" {
		return nil
	}
	for i, start := range w.starts {
		drawn := i < len(w.doc.Triggers) && !w.doc.Triggers[i].Monitor || i == len(w.doc.Triggers) && HasStart(w.doc)
		if drawn && !slices.ContainsFunc(start, func(target string) bool { return !Ends(target) }) {
			return problem.New("", "Runs begin with %q, and no step follows it. Add or connect the step that they should begin with after it, or delete the other steps first.", taken.Title())
		}
	}
	return nil
}
