package schedule

import (
	"reflect"
	"slices"
	"strings"

	"belfry/internal/problem"
)

// commonFields are those of a Trigger that other kinds of trigger have too.
var commonFields = []string{"id", "name", "overlap", "input", "next"}

// OverlapPolicy is the policy that a valid trigger names.
func (t Trigger) OverlapPolicy() OverlapPolicy { return readPolicy(&reader{}, t).Overlap }

// CheckWithoutRules checks the fields that a trigger of another kind has in common with a schedule, and refuses the rest.
func (t Trigger) CheckWithoutRules(kind string) problem.List {
	in := &reader{}
	for field, value := range reflect.ValueOf(t).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() && !slices.Contains(commonFields, name) {
			in.problems.Add(name, "is for schedules, and does not apply to a %s trigger", kind)
		}
	}
	readPolicy(in, Trigger{Overlap: t.Overlap})
	t.Input.check(in)
	return in.problems
}
