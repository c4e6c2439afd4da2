package edit_test

import (
	"slices"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	setstep "belfry/internal/step/set"
)

func TestStepsBesideAMonitorBeginAtStart(t *testing.T) {
	doc, err := flow.Parse([]byte("name: Job\ntriggers: [{id: m, monitor: true, rules: [{kind: days}]}]\nsteps: [{id: repair, set: {a: b}}]"))
	if err != nil {
		t.Fatal(err)
	}
	first := edit.Arrow{From: edit.Start, Port: edit.Next, To: "repair"}
	if arrows := edit.Arrows(&doc); !slices.Equal(arrows, []edit.Arrow{first, {From: "step:repair", Port: edit.Next}}) {
		t.Fatalf("the arrows are %v", arrows)
	}
	if _, err := edit.Insert(&doc, first, flow.Step{ID: "check", Spec: &setstep.Set{}}); err != nil {
		t.Fatal(err)
	}
	if doc.Steps[0].ID != "check" || doc.Triggers[0].Next != nil {
		t.Errorf("the flow is\n%s", doc.YAML())
	}
}
