// Package triggertest has a whole toy kind of trigger, which starts a run when it is rung.
package triggertest

import (
	"belfry/internal/flow"
	"belfry/internal/step"
	"belfry/internal/stepform"
	"belfry/internal/trigger"
)

var Kind = trigger.Kind{
	TriggerKind: flow.TriggerKind{
		Name:  "doorbell",
		Label: "Doorbell",
		Icon:  "bell",
		Doc:   "Start a run when a door is rung.",
		New:   func() flow.TriggerSpec { return &Doorbell{} },
	},
	Compile: func(definition trigger.Definition, _ trigger.Env) (trigger.Plan, error) {
		return trigger.Policy{Overlap: definition.OverlapPolicy()}, nil
	},
}

// Doorbell is the spec.
type Doorbell struct {
	Door string `json:"door" doc:"Which door it hangs at."`
}

func (d *Doorbell) Summary() string { return "When someone rings at " + d.Door }

func (d *Doorbell) Form() []stepform.Control {
	return []stepform.Control{stepform.Line{Path: "doorbell.door", Label: "Door", Value: &d.Door}}
}

func (d *Doorbell) Check(check *step.Checker) {
	if d.Door == "" {
		check.Add("doorbell.door", "name the door")
	}
}

// Ring asks for runs of a flow's trigger.
func Ring(flowID int64, id string, requests ...trigger.Request) trigger.Batch {
	return trigger.Batch{FlowID: flowID, Trigger: id, Source: Kind.Source(), Requests: requests}
}
