package flow

import "slices"

// A FollowingSpec is that of a trigger which goes by the successes of other flows.
type FollowingSpec interface {
	// Follows lists their slugs, as they are written but without regard to case and spaces.
	Follows() []string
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
