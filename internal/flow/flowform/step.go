// Package flowform turns a step or a flow's settings into the fields of a form, and back.
// Fields are named by their paths in the document, so that problems find them.
package flowform

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/stepform"
)

// NewStep returns a step of this kind that has yet to be filled in.
func NewStep(kindName string) (flow.Step, error) {
	for _, kind := range flow.OfferedKinds() {
		if kind.Name == kindName {
			return flow.Step{ID: kindName, Spec: kind.New()}, nil
		}
	}
	return flow.Step{}, problem.New("kind", "there is no kind of step named %q", kindName)
}

// controls lists the kind's controls, and those that every step has, apart from its retries.
func controls(step *flow.Step) []stepform.Control {
	return append(step.Form(),
		stepform.Line{Path: "name", Value: &step.Name},
		stepform.Line{Path: "timeout", Value: &step.Timeout},
		stepform.Line{Path: "for_each", Value: &step.ForEach},
		stepform.Checkbox{Path: "idempotent", Value: &step.Idempotent},
		stepform.Checkbox{Path: "sensitive", Value: &step.Sensitive},
	)
}

// Step returns the form that shows a step.
func Step(step flow.Step) url.Values {
	form := url.Values{}
	for _, control := range controls(&step) {
		control.Write(form)
	}
	if step.Parallel != 0 {
		form.Set("parallel", strconv.Itoa(step.Parallel))
	}
	if step.OnItemError != "" {
		form.Set("on_item_error", strings.ToLower(strings.TrimSpace(step.OnItemError)))
	}
	if retry := step.Retry; retry != nil {
		form.Set("retry.delay", retry.Delay)
		// With both fields empty, the form would read back as no retries.
		if retry.Attempts != 0 || retry.Delay == "" {
			attempts, _, _ := retry.Policy()
			form.Set("retry.attempts", strconv.Itoa(attempts))
		}
	}
	return form
}

// ReadStep applies a form and its action to a step, changing its Spec in place. It returns what the step cannot hold.
func ReadStep(form url.Values, action string, step *flow.Step) problem.List {
	posted := &stepform.Posted{Form: form, Action: action}
	readRetry(posted, step)
	for _, control := range controls(step) {
		control.Read(posted)
	}
	readItems(posted, step)
	return posted.Unsaved
}

func readRetry(posted *stepform.Posted, step *flow.Step) {
	typed := posted.Trimmed("retry.attempts")
	attempts, err := strconv.Atoi(cmp.Or(typed, "0"))
	if err != nil {
		posted.Unsaved.Add("retry.attempts", "type a whole number, such as 3")
		return
	}
	if attempts == 0 && typed != "" {
		posted.Unsaved.Add("retry.attempts", "%v", flow.CheckAttempts(attempts))
		return
	}
	step.Retry = &flow.Retry{Attempts: attempts, Delay: posted.Trimmed("retry.delay")}
	if *step.Retry == (flow.Retry{}) {
		step.Retry = nil
	}
}

func readItems(posted *stepform.Posted, step *flow.Step) {
	step.OnItemError = posted.Trimmed("on_item_error")
	typed := posted.Trimmed("parallel")
	items, err := strconv.ParseInt(cmp.Or(typed, "0"), 10, 32)
	switch {
	case err != nil:
		posted.Unsaved.Add("parallel", "type a whole number, such as 5")
	case items == 0 && typed != "":
		posted.Unsaved.Add("parallel", "%v", flow.CheckParallel(0))
	default:
		step.Parallel = int(items)
	}
}

// Fieldless lists the paths of a step's problems that no field of its form shows.
func Fieldless(step flow.Step) []string {
	paths := []string{"", "id", step.Kind().Name}
	for _, control := range stepform.Flatten(step.Form()) {
		switch control := control.(type) {
		case stepform.Branches:
			paths = append(paths, control.Path)
		case stepform.Note:
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == control.Path })
		}
	}
	return paths
}
