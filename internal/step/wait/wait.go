// Package waitstep is the kind of step that holds its branch for a while.
package waitstep

import (
	"strings"
	"time"

	"belfry/internal/expression"
	"belfry/internal/schedule"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:       "wait",
	Label:      "Wait",
	Icon:       "hourglass",
	About:      "For a while, or until a time",
	Doc:        "Hold this branch for a while.",
	New:        func() step.Spec { return &Wait{For: "1m"} },
	Traits:     step.Traits{Pure: true, OpenToEditors: true, NoOutput: true, Waits: true},
	MergeWhole: []string{"wait"},
}

// Wait holds its branch for a duration or until a time.
type Wait struct {
	For   string `json:"for,omitempty" doc:"A duration, such as 10m."`
	Until string `json:"until,omitempty" doc:"A date and time."`
}

func (w *Wait) Summary() string {
	if w.Until != "" {
		return "Until " + w.Until
	}
	return "For " + w.For
}

func (w *Wait) Form() []stepform.Control {
	return []stepform.Control{stepform.Choice{Name: "hold", Label: "Wait", Options: []stepform.Option{
		{Value: "for", Label: "For a while", Field: stepform.Line{
			Path: "wait.for", Label: "Duration", Value: &w.For,
			Placeholder: "10m",
			Hint:        "Such as 30s, 1h30m or 7d. A wait survives restarts.",
		}},
		{Value: "until", Label: "Until a time", Field: stepform.Line{
			Path: "wait.until", Label: "Time", Value: &w.Until,
			Placeholder: "2030-01-31 09:00",
			Hint:        "In the trigger's timezone unless it has an offset. A wait survives restarts.",
		}},
	}}}
}

func (w *Wait) Templates(visit step.Visitor) {
	visit.Text("wait.for", &w.For)
	visit.Text("wait.until", &w.Until)
}

func (w *Wait) Outputs() []string { return nil }

func (w *Wait) Check(check *step.Checker) {
	switch {
	case w.For != "" && w.Until != "":
		check.Add("wait", "give for or until, not both")
	case strings.Contains(w.For+w.Until, "{{"):
		// Only a run can tell.
	case w.Until != "":
		_, err := parseUntil(w.Until, check.Now.UTC())
		check.AddError("wait.until", err)
	default:
		_, err := schedule.ParseDuration(w.For)
		check.AddError("wait.for", err)
	}
}

func (w *Wait) Compile(compile *step.Compiler) step.Action {
	// The scope has the trigger's zone, and a zone that cannot be loaded fails the step.
	compile.NeedsScope = true
	if w.For != "" {
		return waitFor{length: compile.Text(w.For)}
	}
	return waitUntil{end: compile.Text(w.Until)}
}

type waitFor struct{ length expression.Template }

func (w waitFor) Prepare(scope *expression.Scope, call *step.Call) (step.Attempt, error) {
	text, err := w.length.Text(scope)
	if err != nil {
		return nil, err
	}
	length, err := schedule.ParseDuration(text)
	return step.Computed{Input: map[string]any{"for": text}, Result: step.Result{WakeAt: call.Now().Add(length)}}, err
}

type waitUntil struct{ end expression.Template }

func (w waitUntil) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	text, err := w.end.Text(scope)
	if err != nil {
		return nil, err
	}
	end, err := parseUntil(text, scope.Now)
	return step.Computed{Input: map[string]any{"until": text}, Result: step.Result{WakeAt: end}}, err
}

// parseUntil reads the end of a wait in now's zone: a date and time, or a time of day, which means its next coming.
func parseUntil(text string, now time.Time) (time.Time, error) {
	for day := now.Day(); ; day++ {
		date := time.Date(now.Year(), now.Month(), day, 0, 0, 0, 0, time.UTC)
		at, notTimeOfDay := schedule.ParseTime(date.Format(time.DateOnly)+"T"+strings.TrimSpace(text), now.Location())
		if notTimeOfDay != nil {
			return schedule.ParseTime(text, now.Location())
		}
		if !at.Before(now.Truncate(time.Second)) {
			return at, nil
		}
	}
}
