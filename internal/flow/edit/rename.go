package edit

import (
	"bytes"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// Rename gives a step another id, and updates every outcome and expression that refers to it.
func Rename(doc *flow.Document, node Node, id string) (Node, error) {
	index := node.Step(doc)
	if index < 0 {
		return "", ErrGone
	}
	if other := doc.StepIndex(id); other >= 0 && (other != index || node != StepNode(id)) {
		return "", problem.New("id", "another step has the id %q", id)
	}
	if err := flow.CheckStepID(id); err != nil {
		return "", problem.New("id", "%v", err)
	}
	if old := doc.Steps[index].ID; node == StepNode(old) {
		doc.RenameStep(old, id)
	}
	doc.Steps[index].ID = id
	return StepNode(id), nil
}

// FollowName makes a step's id follow its new name, unless someone chose that id.
func FollowName(doc *flow.Document, index int, oldName string) {
	step := doc.Steps[index]
	id := idFor(step)
	step.Name = oldName
	if was := idFor(step); was == id || step.ID != was && stem(step.ID) != was || doc.StepIndex(step.ID) != index {
		return
	}
	// A name on its way to being typed must not take over references to a deleted step.
	doc.RenameStep(step.ID, freeID(id, func(id string) bool {
		if id == step.ID {
			return false
		}
		probe := doc.Clone()
		probe.RenameStep(id, id+"_")
		return !bytes.Equal(probe.JSON(), doc.JSON())
	}))
}
