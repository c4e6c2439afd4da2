package edit

import (
	"slices"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// Insert puts a new step on an arrow, or beside an outcome's other targets if the arrow has no
// To. The step's id is made unique.
func Insert(doc *flow.Document, arrow Arrow, step flow.Step) (Node, error) {
	step.ID = FreeStepID(doc, step.ID)
	detachOutcomes(&step)
	return StepNode(step.ID), rewire(doc, func(w *wiring) error {
		if w.targets(arrow) == nil {
			return ErrGone
		}
		at := len(w.doc.Steps)
		if from := arrow.From.Step(w.doc); from >= 0 {
			at = from + 1
		}
		w.doc.Steps = slices.Insert(w.doc.Steps, at, step)
		return w.splice(at, arrow)
	})
}

// Connect adds an arrow.
func Connect(doc *flow.Document, arrow Arrow) error {
	return rewire(doc, func(w *wiring) error {
		targets := w.targets(Arrow{From: arrow.From, Port: arrow.Port})
		if targets == nil || !Ends(arrow.To) && w.doc.StepIndex(arrow.To) < 0 {
			return ErrGone
		}
		if arrow.From == Start {
			return problem.New("", "A flow without a trigger begins with its first step. Add a trigger to begin with others.")
		}
		if Ends(arrow.To) && (arrow.From.Step(w.doc) < 0 || slices.ContainsFunc(*targets, func(to string) bool { return !Ends(to) })) {
			return problem.New("", "Only an outcome that leads to no step can end the run.")
		}
		add(targets, arrow.To)
		return w.refuseLoop(arrow.To)
	})
}

// Disconnect removes an arrow.
func Disconnect(doc *flow.Document, arrow Arrow) error {
	return rewire(doc, func(w *wiring) error {
		targets := w.targets(arrow)
		if targets == nil {
			return ErrGone
		}
		replace(targets, arrow.To)
		if len(*targets) == 0 && arrow.From.Step(w.doc) < 0 {
			return problem.New("", "A run has to begin somewhere. Connect another step first.")
		}
		return nil
	})
}

// Move takes a step out of its place, closing the gap, and puts it on an arrow.
func Move(doc *flow.Document, node Node, arrow Arrow) error {
	return rewire(doc, func(w *wiring) error {
		index := node.Step(w.doc)
		if index < 0 {
			return ErrGone
		}
		step := &w.doc.Steps[index]
		if arrow.From == node || arrow.To == step.ID {
			return nil
		}
		w.redirect(step.ID, *onward(step)...)
		if err := w.splice(index, arrow); err != nil {
			return err
		}
		if err := w.refuseLoop(step.ID); err != nil {
			return err
		}
		return w.refuseFalseStart(*step)
	})
}

// MoveUp swaps a step with the one before it.
func MoveUp(doc *flow.Document, node Node) error {
	index := node.Step(doc)
	if index < 0 {
		return ErrGone
	}
	return swap(doc, slices.IndexFunc(doc.Steps, func(before flow.Step) bool {
		return slices.Contains(*onward(&before), doc.Steps[index].ID)
	}), "before")
}

// MoveDown swaps a step with the one after it.
func MoveDown(doc *flow.Document, node Node) error { return swap(doc, node.Step(doc), "after") }

// swap exchanges the step at this index with its only successor.
func swap(doc *flow.Document, first int, side string) error {
	refusal := problem.New("", "There is no single step %s this one to swap with. Move it to an arrow instead.", side)
	return rewire(doc, func(w *wiring) error {
		if first < 0 || len(*onward(&w.doc.Steps[first])) != 1 {
			return refusal
		}
		upper := &w.doc.Steps[first]
		second := w.doc.StepIndex((*onward(upper))[0])
		if second < 0 {
			return refusal
		}
		lower := &w.doc.Steps[second]
		w.redirect(upper.ID, lower.ID)
		*onward(upper) = *onward(lower)
		*onward(lower) = []string{upper.ID}
		*upper, *lower = *lower, *upper
		return w.refuseLoop(upper.ID)
	})
}

// Duplicate puts a copy of a step right after it, or of a trigger beside it.
func Duplicate(doc *flow.Document, node Node) (Node, error) {
	if i := node.Trigger(doc); i >= 0 {
		trigger := doc.Triggers[i]
		trigger.Name = copyName(trigger.Name)
		return AddTrigger(doc, trigger), nil
	}
	index := node.Step(doc)
	if index < 0 {
		return "", ErrGone
	}
	step := doc.Steps[index]
	step.ID = FreeStepID(doc, step.ID)
	step.Name = copyName(step.Name)
	detachOutcomes(&step)
	return StepNode(step.ID), rewire(doc, func(w *wiring) error {
		*onward(&w.doc.Steps[index]) = []string{step.ID}
		w.doc.Steps = slices.Insert(w.doc.Steps, index+1, step)
		return nil
	})
}

func copyName(name string) string {
	if name == "" {
		return ""
	}
	return name + " copy"
}

// Delete removes a trigger or a step. Arrows into a step go on to what followed it; after a
// condition that is its first case only, so that branches never start to run together unasked.
func Delete(doc *flow.Document, node Node) error {
	if i := node.Trigger(doc); i >= 0 {
		return deleteTrigger(doc, i)
	}
	return rewire(doc, func(w *wiring) error {
		index := node.Step(w.doc)
		if index < 0 {
			return ErrGone
		}
		step := w.doc.Steps[index]
		w.doc.Steps = slices.Delete(w.doc.Steps, index, index+1)
		if step.ID == "" {
			// No arrow can name it, so the flow began with it only for want of one.
			return nil
		}
		if node == StepNode(step.ID) && node.Step(w.doc) < 0 {
			w.redirect(step.ID, *onward(&step)...)
		}
		return w.refuseFalseStart(step)
	})
}

// Replace makes a step do what another does. It keeps its id, its name and its arrows.
func Replace(doc *flow.Document, node Node, with flow.Step) error {
	index := node.Step(doc)
	if index < 0 {
		return ErrGone
	}
	old := &doc.Steps[index]
	with.ID = old.ID
	with.Name = old.Name
	with.OnError = old.OnError
	detachOutcomes(&with)
	*onward(&with) = *onward(old)
	*old = with
	return nil
}
