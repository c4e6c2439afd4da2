package importer

import (
	"fmt"
	"slices"

	"belfry/internal/flow"
	conditionstep "belfry/internal/step/condition"
)

// branchingKinds have more than one regular output, even if only the first is connected.
var branchingKinds = []string{"switch", "compareDatasets", "@n8n/n8n-nodes-langchain.textClassifier", "@n8n/n8n-nodes-langchain.sentimentAnalysis"}

func (v *vertex) hasErrorOutput() bool { return v.OnError == "continueErrorOutput" }

// branches reports whether a node without an equivalent chooses among several outputs.
func (v *vertex) branches() bool {
	regular := 1
	if v.hasErrorOutput() {
		regular++
	}
	connected := func(targets []*vertex) bool { return len(targets) > 0 }
	return slices.Contains(branchingKinds, v.kind()) && slices.ContainsFunc(v.outputs, connected) ||
		len(v.outputs) > regular && slices.ContainsFunc(v.outputs[regular:], connected)
}

// failsInto reports whether the node's error output leads to another.
func (v *vertex) failsInto(to *vertex) bool {
	errorOutput := 1
	if v.kind() == "if" {
		errorOutput = 2
	}
	return v.hasErrorOutput() && (v.kind() == "if" || !v.branches()) && slices.Contains(v.output(errorOutput), to)
}

// choice makes the condition that keeps the outputs of a placeholder apart. Joined, they would all run.
func (t *translation) choice(v *vertex) flow.Step {
	condition := &conditionstep.Condition{}
	for i, targets := range v.outputs {
		if next := entries(targets); next != nil {
			question := fmt.Sprintf("whether %s takes its output %d", v.step.Name, i+1)
			condition.Cases = append(condition.Cases, conditionstep.Case{If: flow.Untranslated(question), Next: next})
		}
	}
	t.noteOn(v.node, "A condition after it keeps its outputs apart. Write the test for each before publishing.")
	return flow.Step{ID: t.ids.claim(v.step.ID+"_output", "_"), Name: title("Output of " + v.step.Name), Spec: condition}
}
