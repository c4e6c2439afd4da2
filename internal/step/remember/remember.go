// Package rememberstep is the kind of step that keeps values for the flow's later runs.
package rememberstep

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"belfry/internal/expression"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:   "remember",
	Label:  "Remember",
	Icon:   "bookmark",
	About:  "Keep values for the next run",
	Doc:    "Keep values for later runs, which read them as $.state.NAME. They are stored if the run succeeds.",
	New:    func() step.Spec { return &Remember{} },
	Traits: step.Traits{Pure: true, OpenToEditors: true, Remembers: true},
}

// Remember holds values by name, and is its own output.
type Remember map[string]any

func (r *Remember) Summary() string { return strings.Join(r.Outputs(), ", ") }

func (r *Remember) Form() []stepform.Control {
	return []stepform.Control{stepform.Values{
		Path: "remember", Label: "Values", Noun: "Value", Value: (*map[string]any)(r),
		Hint: "They are stored if the run succeeds, and the next run reads them as $.state.NAME. A draft's run stores nothing.",
	}}
}

func (r *Remember) Templates(visit step.Visitor) {
	var values any = map[string]any(*r)
	visit.Structure("remember", &values)
}

func (r *Remember) Outputs() []string { return slices.Sorted(maps.Keys(*r)) }

func (r *Remember) Check(check *step.Checker) {
	if len(*r) == 0 {
		check.Add("remember", "name a value to remember, such as cursor")
	}
	for _, name := range r.Outputs() {
		check.AddError("remember", CheckName(name))
	}
	if check.ForEach != "" {
		check.Add("for_each", "each item would replace the one before; remember one list, made with map()")
	}
}

// CheckName refuses a name that would be taken for another, or for none.
func CheckName(name string) error {
	trimmed := strings.TrimSpace(name)
	switch {
	case trimmed == "":
		return errors.New("give the value a name")
	case trimmed != name || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %.64q has spaces around it, or a control character", name)
	}
	return nil
}

type action struct{ values any }

func (r *Remember) Compile(compile *step.Compiler) step.Action {
	return action{values: compile.Structure(map[string]any(*r))}
}

func (a action) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	fill := step.Filler{Scope: scope}
	values := fill.Structure(a.values)
	return step.Computed{Result: step.Result{Output: step.Plain{Is: values}, Size: fill.Size()}}, fill.Err()
}
