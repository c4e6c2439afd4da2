package edit

import (
	"slices"

	"belfry/internal/flow"
)

// AddTrigger appends a trigger and makes its id unique. Unless it names its own first steps, it
// begins where the flow's first trigger does.
func AddTrigger(doc *flow.Document, trigger flow.Trigger) Node {
	trigger.ID = freeID(trigger.ID, func(id string) bool { return TriggerNode(id).Trigger(doc) >= 0 })
	if first := doc.FirstFiring(); first >= 0 && len(trigger.Next) == 0 && !trigger.Monitor {
		trigger.Next = doc.Triggers[first].Next
	}
	doc.Triggers = append(slices.Clip(doc.Triggers), trigger)
	return TriggerNode(trigger.ID)
}

func deleteTrigger(doc *flow.Document, index int) error {
	return rewire(doc, func(w *wiring) error {
		w.doc.Triggers = slices.Delete(w.doc.Triggers, index, index+1)
		// The last trigger leaves its first step to Start.
		if len(w.doc.Triggers) > 0 {
			w.starts = slices.Delete(w.starts, index, index+1)
		}
		return nil
	})
}

// DeleteTriggers leaves a flow that is only started by hand, and begins where its first trigger did.
func DeleteTriggers(doc *flow.Document) error {
	for len(doc.Triggers) > 0 {
		if err := deleteTrigger(doc, len(doc.Triggers)-1); err != nil {
			return err
		}
	}
	return nil
}
