// Package merge joins two people's edits of one flow. Its unit is the part: a step, a trigger or one of
// the flow's own fields. A part that both have changed is a conflict, which someone has to decide.
package merge

import (
	"reflect"

	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/internal/flow/edit"
)

// Edits are two documents that were both made from Base.
type Edits struct {
	Base, Mine, Theirs flow.Document
	// Typing is a node of Base that counts as changed by me, because I have typed what Mine cannot hold.
	Typing edit.Node
	// ByValue lets both change one part without a conflict, if they change different values of it.
	ByValue bool
}

// A Side is whose version of a conflicting part is taken.
type Side int

const (
	// Mine takes the values that I changed. What only they changed in the part stays.
	Mine Side = iota
	// Theirs takes the part as they left it.
	Theirs
)

// A Result is the document with both edits in it.
type Result struct {
	Document flow.Document
	// Conflict is set if the Side made a difference, and Contested is then what they did to those parts.
	Conflict  bool
	Contested []diff.Change

	renamed renames
}

// Follow returns what a node of Mine is called in the merged document.
func (r Result) Follow(node edit.Node) edit.Node { return r.renamed.follow(node) }

// A merger holds one merge's state. before and after collect the conflicting parts, as they were and as they made them.
type merger struct {
	winner        Side
	byValue       bool
	typing        edit.Node
	disputed      map[edit.Node]bool
	conflict      bool
	before, after object
}

// Merge joins the edits, and decides conflicts for the winner.
func (e Edits) Merge(winner Side) Result {
	if e.Base.Equal(e.Theirs) {
		return Result{Document: e.Mine}
	}
	aligned := align(e, winner)
	m := merger{winner: winner, byValue: e.ByValue, typing: aligned.Typing, disputed: aligned.disputed, before: object{}, after: object{}}
	base := treeOf(aligned.Base)
	mine := treeOf(aligned.Mine)
	theirs := treeOf(aligned.Theirs)
	merged := object{}
	for _, name := range names(mine, theirs) {
		if name != stepList.field && name != triggerList.field {
			merged.set(name, m.setting(name, base.get(name), mine.get(name), theirs.get(name)))
		}
	}
	for _, list := range partLists {
		merged[list.field] = m.parts(list.field, list.of(aligned.Base, base), list.of(aligned.Mine, mine), list.of(aligned.Theirs, theirs))
	}
	return Result{
		Document: merged.document(), Conflict: m.conflict, Contested: diff.Between(m.before.document(), m.after.document()),
		renamed: aligned.ofMine,
	}
}

// setting merges one of the flow's own fields.
func (m *merger) setting(name string, base, mine, theirs any) any {
	merged, _ := value(name, base, mine, theirs)
	if !bothChanged(base, mine, theirs) {
		return merged
	}
	m.conflict = true
	m.before.set(name, base)
	m.after.set(name, theirs)
	if m.winner == Theirs {
		return theirs
	}
	return merged
}

// parts merges the steps or the triggers.
func (m *merger) parts(field string, base, mine, theirs parts) []any {
	var merged []any
	for _, node := range order(base.nodes, mine.nodes, theirs.nodes) {
		if part := m.part(field, node, base.get(node), mine.get(node), theirs.get(node)); part != absent {
			merged = append(merged, part)
		}
	}
	return merged
}

func (m *merger) part(field string, node edit.Node, base, mine, theirs any) any {
	merged, clash := value(field, base, mine, theirs)
	// Wiring a step in, or naming it, does not get in the way of someone who is filling it in.
	was := content(base)
	my := content(mine)
	their := content(theirs)
	overtaken := node == m.typing && !reflect.DeepEqual(was, their) && !reflect.DeepEqual(my, their)
	shared := !m.byValue && bothChanged(was, my, their)
	if !clash && !overtaken && !shared && !m.disputed[node] {
		return merged
	}
	m.conflict = true
	m.before.add(field, base)
	m.after.add(field, theirs)
	switch {
	case m.winner == Theirs:
		return theirs
	case kind(mine) != kind(theirs):
		return mine
	}
	return merged
}
