package schedule

import (
	"reflect"
	"slices"
	"strings"

	"belfry/internal/problem"
	"belfry/internal/zone"
)

// commonFields are those of a Trigger that other kinds of trigger have too.
var commonFields = []string{"id", "name", "overlap", "input", "next"}

// OverlapPolicy is the policy that a valid trigger names.
func (t Trigger) OverlapPolicy() OverlapPolicy { return readPolicy(&reader{}, t).Overlap }

// CheckWithoutRules checks the fields that a trigger of another kind has in common with a schedule, and refuses the rest.
// A zoned kind has a timezone too.
func (t Trigger) CheckWithoutRules(kind string, zoned bool) problem.List {
	in := &reader{}
	if zoned {
		if _, err := zone.Load(t.Timezone); err != nil {
			in.problems.Add("timezone", "%v", err)
		}
		t.Timezone = ""
	}
	for field, value := range reflect.ValueOf(t).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() && !slices.Contains(commonFields, name) {
			in.problems.Add(name, "is for schedules, and does not apply to a trigger of the kind %q", kind)
		}
	}
	readPolicy(in, Trigger{Overlap: t.Overlap})
	t.Input.check(in)
	return in.problems
}
