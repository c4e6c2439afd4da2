// Package after is the kind of trigger that starts a run when other flows have succeeded.
package after

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/schedule"
	"belfry/internal/step"
	"belfry/internal/stepform"
	"belfry/internal/trigger"
)

// Kind is that of the triggers which follow other flows.
var Kind = trigger.Kind{
	TriggerKind: flow.TriggerKind{
		Name:    "after",
		Label:   "After other flows",
		Icon:    "link",
		Doc:     "Start a run when other flows have succeeded. Runs of drafts never count.",
		New:     func() flow.TriggerSpec { return &After{} },
		Overlap: schedule.OverlapQueue,
		Zoned:   true,
	},
	Compile: compile,
}

// MostFlows is how many flows one trigger can follow.
const MostFlows = 20

// The values of After.Per.
const (
	perRun  = "run"
	perHour = "hour"
	perDay  = "day"
)

// After is the spec.
type After struct {
	Flows  []string `json:"flows" doc:"The slugs of the flows to follow."`
	Per    string   `json:"per,omitempty" enum:"run,hour,day" doc:"run starts a run after each success. hour and day start one for each planned hour or day, in the trigger's timezone, for which all the flows have succeeded. By default run for one flow, and day for several."`
	Within string   `json:"within,omitempty" doc:"How long an hour or day waits after its first success before it is recorded as missed. By default 1h or 24h."`
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Follows implements flow.FollowingSpec.
func (a *After) Follows() []string {
	slugs := make([]string, len(a.Flows))
	for i, written := range a.Flows {
		slugs[i] = fold(written)
	}
	return slugs
}

func (a *After) usualPer() string {
	if len(a.Flows) > 1 {
		return perDay
	}
	return perRun
}

func (a *After) per() string { return cmp.Or(fold(a.Per), a.usualPer()) }

func (a *After) usualWithin() string {
	if a.per() == perHour {
		return "1h"
	}
	return "24h"
}

func (a *After) within() (time.Duration, error) {
	return schedule.ParseDuration(cmp.Or(strings.TrimSpace(a.Within), a.usualWithin()))
}

// Summary implements flow.TriggerSpec.
func (a *After) Summary() string {
	switch {
	case len(a.Flows) == 0:
		return ""
	case a.per() == perDay:
		return "Once a day, after " + format.Joined(a.Follows(), "and")
	case a.per() == perHour:
		return "Once an hour, after " + format.Joined(a.Follows(), "and")
	}
	return "After each success of " + format.Joined(a.Follows(), "or")
}

// Form implements flow.TriggerSpec.
func (a *After) Form() []stepform.Control {
	controls := []stepform.Control{
		stepform.Flows{Path: "after.flows", Label: "Flows to follow", Value: &a.Flows},
		stepform.Radios{Path: "after.per", Label: "Run", Value: &a.Per, Usual: a.usualPer(), Options: []stepform.Radio{
			{Value: perRun, Label: "After each success", Hint: "Of any of these flows, reruns and backfills included."},
			{Value: perHour, Label: "Once an hour", Hint: "When all have succeeded for a time that was planned in that hour."},
			{Value: perDay, Label: "Once a day", Hint: "When all have succeeded for a time that was planned on that day."},
		}},
	}
	if a.per() == perRun && a.Within == "" {
		return controls
	}
	return append(controls, stepform.Line{
		Path: "after.within", Label: "Wait for the rest for", Value: &a.Within, Placeholder: a.usualWithin(),
		Hint: "Counted from the first success. The " + a.per() + " is then recorded as missed, and still runs if it is completed later.",
	})
}

// Check implements flow.TriggerSpec. Whether the flows exist, and lead back to this one, is for publishing to say.
func (a *After) Check(check *step.Checker) {
	a.checkFlows(check)
	if !slices.Contains([]string{perRun, perHour, perDay}, a.per()) {
		check.Add("after.per", "%.40q is not one of run, hour or day", a.Per)
		return
	}
	within, err := a.within()
	switch {
	case err != nil:
		check.AddError("after.within", err)
	case within == 0:
		check.Add("after.within", "must be longer than zero")
	case a.per() == perRun && strings.TrimSpace(a.Within) != "":
		check.Add("after.within", "a run after each success waits for nothing; clear this, or run once an hour or day (per: hour or day)")
	}
}

func (a *After) checkFlows(check *step.Checker) {
	if len(a.Flows) == 0 {
		check.Add("after.flows", "choose a flow to follow")
	}
	if len(a.Flows) > MostFlows {
		check.Add("after.flows", "%d flows are more than the limit of %d", len(a.Flows), MostFlows)
		return
	}
	slugs := a.Follows()
	for i, slug := range slugs {
		path := fmt.Sprintf("after.flows[%d]", i)
		if flow.CheckSlug(slug) != nil {
			check.Add(path, "%.100q is not a slug; name the flow as its address does, such as %s", a.Flows[i], flow.Slug(slug))
		} else if slices.Contains(slugs[:i], slug) {
			check.Add(path, "%s is in the list twice", slug)
		}
	}
}
