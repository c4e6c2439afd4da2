package runner_test

import (
	"encoding/json"
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/runner"
	setstep "belfry/internal/step/set"
)

// FuzzExpression checks that no text in a template can panic validation, renaming or a run, and that what is valid compiles.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		`{{ $.steps.a?.x[0] ?? date("2026-01-01").In(timezone("UTC")).Format("15") }}`,
		`{{ let v = 1..3; v | map(# + #index) | reduce(#acc + #, 0) < 2 < 3 ? now() : {a: fromJSON("[1]")[-1:]} }}`,
		`é {{ $["steps"]['a'].x?.[0]?.y.z() }} {{ if true { urlEncode($) } else { groupBy([1], #)[1] } }}`,
	} {
		f.Add(seed)
	}
	r := runner.New(runner.Config{})
	f.Fuzz(func(t *testing.T, text string) {
		doc := flow.Document{Name: "Test", Steps: []flow.Step{
			{ID: "a", Spec: &setstep.Set{"x": []any{1}}, Next: []string{"b"}},
			{ID: "b", Spec: &setstep.Set{"v": text}},
		}}
		valid := flow.Validate(doc, flow.Env{}) == nil
		if doc.RenameStep("a", "a-2"); !valid {
			return
		}
		program, err := runner.Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		journal := &latest{}
		result := r.Run(t.Context(), program, runner.Job{}, journal)
		if strings.Contains(result.Reason, "a fault in Belfry") || !json.Valid(journal.record.AppendJSON(nil)) {
			t.Fatal(result)
		}
	})
}
