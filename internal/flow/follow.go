package flow

import (
	"slices"
	"time"
)

// A FollowingSpec is that of a trigger which goes by the successes of other flows.
type FollowingSpec interface {
	// Follows lists their slugs, as they are written but without regard to case and spaces.
	Follows() []string
	// InputByHand is the JSON that a run sees as $.trigger if someone starts it for a time, or "".
	InputByHand(t Trigger, at time.Time) string
}

// Follows lists the slugs of the flows whose successes start the trigger.
func (t Trigger) Follows() []string {
	if spec, follows := t.Spec.(FollowingSpec); follows {
		return spec.Follows()
	}
	return nil
}

// Follows lists, in order and once each, the slugs that any of the document's triggers follows.
func (d Document) Follows() []string {
	var slugs []string
	for _, t := range d.Triggers {
		slugs = append(slugs, t.Follows()...)
	}
	slices.Sort(slugs)
	return slices.Compact(slugs)
}

// InputByHand is what a run that borrows a trigger sees in place of the trigger's input, or "".
// It has the shape that the trigger's own runs get, so that their steps can be tried.
func (d Document) InputByHand(triggerID string, at time.Time) string {
	for _, t := range d.Triggers {
		if spec, follows := t.Spec.(FollowingSpec); follows && t.ID == triggerID {
			return spec.InputByHand(t, at)
		}
	}
	return ""
}
