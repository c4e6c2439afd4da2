package merge

import (
	"reflect"
	"slices"

	"belfry/internal/flow/edit"
)

// renames maps what nodes were called to what they are called now.
type renames map[edit.Node]edit.Node

func (r renames) follow(node edit.Node) edit.Node {
	if renamed, ok := r[node]; ok {
		return renamed
	}
	return node
}

// An alignment is the three documents once each part has the same id in all of them.
type alignment struct {
	Edits
	// ofMine are the renames that this took in Mine.
	ofMine renames
	// disputed are the parts to which both gave an id of their own.
	disputed map[edit.Node]bool
}

// align carries each side's renames over to the other two documents, with all that refers to the renamed steps.
func align(e Edits, winner Side) alignment {
	a := alignment{
		Edits:  Edits{Base: e.Base.Clone(), Mine: e.Mine.Clone(), Theirs: e.Theirs.Clone(), Typing: e.Typing},
		ofMine: renames{}, disputed: map[edit.Node]bool{},
	}
	baseTree := treeOf(e.Base)
	myTree := treeOf(e.Mine)
	theirTree := treeOf(e.Theirs)
	for _, list := range partLists {
		base := list.of(e.Base, baseTree)
		mine := list.of(e.Mine, myTree)
		theirs := list.of(e.Theirs, theirTree)
		byMe := list.findRenames(base, mine)
		byThem := list.findRenames(base, theirs)
		for _, old := range base.nodes {
			my := byMe.follow(old)
			their := byThem.follow(old)
			disputed := my != old && their != old && my != their
			node := my
			part := mine.get(my)
			if my == old || disputed && winner == Theirs {
				node = their
				part = theirs.get(their)
			}
			taken := node != my && mine.get(node) != absent || node != their && theirs.get(node) != absent
			if node == old || taken {
				continue
			}
			list.rename(&a.Base, old, idOf(part))
			list.rename(&a.Mine, my, idOf(part))
			list.rename(&a.Theirs, their, idOf(part))
			a.ofMine[my] = node
			a.disputed[node] = disputed
			if e.Typing == old {
				a.Typing = node
			}
		}
	}
	return a
}

// findRenames pairs parts that have gone with parts of the same kind that have come, the surest signs first.
func (l partList) findRenames(before, after parts) renames {
	signs := []func(i, j int) bool{
		func(i, j int) bool { return i == j && sameContent(before.trees[i], after.trees[j]) },
		func(i, j int) bool { return sameContent(before.trees[i], after.trees[j]) },
		func(i, j int) bool { return sameName(before.trees[i], after.trees[j]) },
		func(i, j int) bool { return i == j },
	}
	gone := l.missingFrom(after, before)
	come := l.missingFrom(before, after)
	found := renames{}
	for _, alike := range signs {
		for _, i := range gone {
			if _, paired := found[before.nodes[i]]; paired {
				continue
			}
			at := slices.IndexFunc(come, func(j int) bool { return alike(i, j) && kind(before.trees[i]) == kind(after.trees[j]) })
			if at >= 0 {
				found[before.nodes[i]] = after.nodes[come[at]]
				come = slices.Delete(come, at, at+1)
			}
		}
	}
	return found
}

// missingFrom returns the positions in all of the parts that some lacks. It leaves out those without an id of their own.
func (l partList) missingFrom(some, all parts) []int {
	var missing []int
	for i, node := range all.nodes {
		if node == l.node(idOf(all.trees[i])) && some.get(node) == absent {
			missing = append(missing, i)
		}
	}
	return missing
}

func idOf(part any) string { return text(part, "id") }

func text(part any, field string) string {
	found, _ := part.(map[string]any)[field].(string)
	return found
}

func sameContent(a, b any) bool { return reflect.DeepEqual(content(a), content(b)) }

func sameName(a, b any) bool { return text(a, "name") != "" && text(a, "name") == text(b, "name") }
