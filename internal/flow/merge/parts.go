package merge

import (
	"encoding/json"
	"maps"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
)

// A partList is the steps or the triggers of any document.
type partList struct {
	field  string
	nodes  func(*flow.Document) []edit.Node
	rename func(doc *flow.Document, from edit.Node, id string)
	node   func(id string) edit.Node
}

var (
	stepList    = partList{field: "steps", nodes: edit.Steps, rename: renameStep, node: edit.StepNode}
	triggerList = partList{field: "triggers", nodes: edit.Triggers, rename: renameTrigger, node: edit.TriggerNode}
	partLists   = []partList{triggerList, stepList}
)

func renameStep(doc *flow.Document, from edit.Node, id string) {
	if i := from.Step(doc); i >= 0 {
		doc.RenameStep(doc.Steps[i].ID, id)
	}
}

func renameTrigger(doc *flow.Document, from edit.Node, id string) {
	if i := from.Trigger(doc); i >= 0 {
		doc.Triggers[i].ID = id
	}
}

// parts are the steps or the triggers of one document.
type parts struct {
	nodes []edit.Node
	trees []any
}

func (l partList) of(doc flow.Document, tree object) parts {
	trees, _ := tree[l.field].([]any)
	return parts{nodes: l.nodes(&doc), trees: trees}
}

func (p parts) get(node edit.Node) any {
	if i := slices.Index(p.nodes, node); i >= 0 {
		return p.trees[i]
	}
	return absent
}

// content is what a part does: all of it but its id, its name and its arrows.
func content(part any) any {
	tree, present := part.(map[string]any)
	if !present {
		return absent
	}
	bare := without(tree, "id", "name", "next", "on_error")
	if !branches(kind(part)) {
		return bare
	}
	var withoutArrows flow.Step
	encoded, _ := json.Marshal(bare)
	_ = json.Unmarshal(encoded, &withoutArrows) // It was a step before it became a tree.
	for _, outcome := range withoutArrows.Outcomes() {
		*outcome.Targets = nil
	}
	return withoutArrows
}

func branches(kindName string) bool {
	for _, each := range flow.Kinds {
		if each.Name == kindName {
			return flow.Step{Spec: each.New()}.Branches()
		}
	}
	return false
}

func without(tree map[string]any, names ...string) map[string]any {
	rest := maps.Clone(tree)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// kind is a step's kind. Triggers have one in common, which differs from that of an absent part.
func kind(part any) string {
	if part == absent {
		return "absent"
	}
	tree, _ := part.(map[string]any)
	for _, each := range flow.Kinds {
		if _, found := tree[each.Name]; found {
			return each.Name
		}
	}
	return ""
}

// order lists the nodes of both sides: as they have them, unless I moved some. One that only the other side has follows its neighbour there.
func order[Key comparable](base, mine, theirs []Key) []Key {
	leading := theirs
	other := mine
	if !slices.Equal(common(base, mine), common(mine, base)) {
		leading = mine
		other = theirs
	}
	merged := slices.Clone(leading)
	at := 0
	for _, node := range other {
		if i := slices.Index(merged, node); i >= 0 {
			at = i + 1
			continue
		}
		merged = slices.Insert(merged, at, node)
		at++
	}
	return merged
}

// common returns the nodes that are also among the others.
func common[Key comparable](nodes, others []Key) []Key {
	return slices.DeleteFunc(slices.Clone(nodes), func(node Key) bool { return !slices.Contains(others, node) })
}
