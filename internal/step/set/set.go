// Package setstep is the kind of step that gives names to values.
package setstep

import (
	"maps"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:   "set",
	Label:  "Set values",
	Icon:   "braces",
	About:  "Compute values for later",
	Doc:    "Give names to values.",
	New:    func() step.Spec { return &Set{} },
	Traits: step.Traits{Pure: true, OpenToEditors: true},
}

// Set holds values by name, and is its own output.
type Set map[string]any

func (s *Set) Summary() string { return strings.Join(s.Outputs(), ", ") }

func (s *Set) Form() []stepform.Control {
	return []stepform.Control{stepform.Values{
		Path: "set", Label: "Values", Noun: "Field", Value: (*map[string]any)(s),
		Hint: `Text, JSON such as 5 or ["a", "b"], or an expression such as {{ $.planned.Year }}.`,
	}}
}

func (s *Set) Templates(visit step.Visitor) {
	var values any = map[string]any(*s)
	visit.Structure("set", &values)
}

func (s *Set) Outputs() []string { return slices.Sorted(maps.Keys(*s)) }

func (s *Set) Check(*step.Checker) {}

type action struct{ values any }

func (s *Set) Compile(compile *step.Compiler) step.Action {
	return action{values: compile.Structure(map[string]any(*s))}
}

func (a action) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	fill := step.Filler{Scope: scope}
	values := fill.Structure(a.values)
	return step.Computed{Result: step.Result{Output: step.Plain{Is: values}, Size: fill.Size()}}, fill.Err()
}
