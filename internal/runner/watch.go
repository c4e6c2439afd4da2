package runner

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/step"
)

// largestSeen is the longest JSON that a watching step keeps as it is. Of a longer value it keeps a digest.
const largestSeen = 4 << 10

// A watch is the value that a step acts on only when it has changed, and its name in the flow's state.
type watch struct {
	value *expression.Expression
	name  string
}

// A quietLook takes the place of the attempt of a step that has no change to act on.
type quietLook struct {
	step.Computed
	note string
}

var (
	firstLook = quietLook{
		Computed: step.Computed{Result: step.Result{Log: "Nothing was sent: this is the first look, so there is nothing to compare with."}},
		note:     "not sent: first look",
	}
	sameLook = quietLook{
		Computed: step.Computed{Result: step.Result{Log: "Nothing was sent: the value has not changed."}},
		note:     "not sent: no change",
	}
)

func watchOf(source *flow.Step) (*watch, error) {
	value, err := expression.Compile(source.Watched())
	return &watch{value: value, name: source.SeenName()}, err
}

// look compares a watched value with the state, and leaves in t.seen what the state is to hold if the step succeeds.
// It returns the attempt that takes the place of the step's own if there is no change to act on.
func (r *run) look(t *task, scope *expression.Scope) (step.Attempt, error) {
	value, err := t.watch.value.Eval(scope)
	if err != nil {
		return nil, err
	}
	encoded := expression.AppendJSON(nil, value)
	if len(encoded) > largestSeen {
		value = fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
		encoded = expression.AppendJSON(nil, value)
	}
	t.seen = map[string]any{t.watch.name: value}
	t.unchanged = false
	if _, known := r.reading.Entries[t.watch.name]; !known {
		return firstLook, nil
	}
	state, _ := scope.Root["state"].(map[string]any)
	if bytes.Equal(encoded, expression.AppendJSON(nil, state[t.watch.name])) {
		t.unchanged = true
		return sameLook, nil
	}
	return nil, nil
}
