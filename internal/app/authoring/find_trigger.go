package authoring

import (
	"belfry/internal/app/refusal"
	"belfry/internal/flow"
)

// FindTrigger returns a trigger as the live version has it, or else as the draft does.
func (f Flow) FindTrigger(id string) (flow.Trigger, error) {
	if f.Live != nil {
		if t, found := f.Live.TriggerByID(id); found {
			return t, nil
		}
	}
	if t, found := f.Draft.TriggerByID(id); found {
		return t, nil
	}
	return flow.Trigger{}, refusal.New(refusal.ErrNotFound, "The flow %q has no trigger %q.", f.Slug, id)
}
