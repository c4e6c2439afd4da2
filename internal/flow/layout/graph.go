package layout

import (
	"slices"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
)

type kind int

const (
	box kind = iota
	handle
	lane
	// A spacer keeps room under an open branch for the step that it will get.
	spacer
)

// A vertex is anything that takes room in a row.
type vertex struct {
	kind kind
	node edit.Node
	end  string
	// aside marks what only errors lead through; it keeps out of the main line.
	aside bool

	out []*arrow
	// above holds the vertices of the row above that lead here. One of them lists it in children.
	above, children []*vertex
	// lanes leads to this box: lanes[0] is in the row right above it.
	lanes []*vertex

	row, column           int
	x, width, top, bottom int
	// slants is set where a square corner into this vertex would run along another arrow's.
	slants bool

	visiting, visited bool
}

type arrow struct {
	edit.Arrow
	from, handle, to *vertex
	loops            bool
}

type graph struct {
	roots []*vertex
	// bypasses are the stretches of lane that only errors take. They hang under nothing.
	bypasses      [][]*vertex
	arrows        []*arrow
	rows          [][]*vertex
	width, height int
}

func build(doc *flow.Document) *graph {
	starts := edit.Triggers(doc)
	if edit.HasStart(doc) {
		starts = append(starts, edit.Start)
	}
	var boxes []*vertex
	named := map[edit.Node]*vertex{}
	for i, node := range slices.Concat(starts, edit.Steps(doc)) {
		v := &vertex{node: node}
		if i >= len(starts) {
			v.row = 2
		}
		boxes = append(boxes, v)
		named[node] = v
	}
	g := &graph{}
	for _, each := range edit.Arrows(doc) {
		a := &arrow{Arrow: each, from: named[each.From], to: named[edit.StepNode(each.To)]}
		if a.to == nil && each.To != "" {
			a.to = &vertex{end: each.To}
		}
		a.from.out = append(a.from.out, a)
		g.arrows = append(g.arrows, a)
	}
	var ordered []*vertex
	for _, v := range boxes {
		ordered = v.visit(ordered)
	}
	slices.Reverse(ordered)
	assignRows(ordered)
	g.link(boxes)
	return g
}

// visit appends v after all that it leads to, and marks the arrows that close a cycle.
func (v *vertex) visit(finished []*vertex) []*vertex {
	if v.visited {
		return finished
	}
	v.visiting = true
	v.visited = true
	for _, a := range v.out {
		if a.to != nil {
			a.loops = a.to.visiting
			finished = a.to.visit(finished)
		}
	}
	v.visiting = false
	return append(finished, v)
}

func (a *arrow) descends() bool { return a.to != nil && !a.loops }

func assignRows(ordered []*vertex) {
	for _, v := range ordered {
		for _, a := range v.out {
			if a.descends() {
				a.to.row = max(a.to.row, v.row+2)
			}
		}
	}
}

// link adds handles and lanes, and picks for each vertex the one that it hangs under.
func (g *graph) link(boxes []*vertex) {
	var targets []*vertex
	for _, a := range g.arrows {
		a.handle = &vertex{kind: handle, row: a.from.row + 1, width: PlusSize, aside: a.Port == edit.OnError, above: []*vertex{a.from}}
		if a.Port != edit.Next {
			a.handle.width = LabelWidth
		}
		a.from.children = append(a.from.children, a.handle)
		if a.to == nil && len(a.from.out) > 1 {
			a.handle.children = []*vertex{{kind: spacer, row: a.handle.row + 1, width: narrowBox}}
		}
		if !a.descends() {
			continue
		}
		if len(a.to.above) == 0 {
			targets = append(targets, a.to)
		}
		entry := a.to.approach(a.handle.row + 1)
		entry.above = append(entry.above, a.handle)
	}
	for _, target := range targets {
		for _, v := range slices.Backward(target.lanes) {
			v.aside = !slices.ContainsFunc(v.above, func(u *vertex) bool { return !u.aside })
			if !v.aside {
				v.hangUnder(func(u *vertex) bool { return !u.aside && u.kind == lane }, func(u *vertex) bool { return !u.aside })
			}
		}
		if at := slices.IndexFunc(target.lanes, func(v *vertex) bool { return v.aside }); at >= 0 {
			g.bypasses = append(g.bypasses, target.lanes[at:])
		}
		target.hangUnder(func(u *vertex) bool { return !u.aside && u.kind == handle }, func(u *vertex) bool { return u.kind == handle })
	}
	for _, v := range boxes {
		if len(v.above) == 0 {
			g.roots = append(g.roots, v)
		}
	}
}

// approach returns what leads to v in the given row, lengthening its lane as far as needed.
func (v *vertex) approach(row int) *vertex {
	if row == v.row {
		return v
	}
	for len(v.lanes) < v.row-row {
		below := v.approach(v.row - len(v.lanes))
		next := &vertex{kind: lane, row: below.row - 1, width: laneWidth}
		below.above = append(below.above, next)
		v.lanes = append(v.lanes, next)
	}
	return v.lanes[v.row-row-1]
}

func (v *vertex) hangUnder(preferred, failingThat func(*vertex) bool) {
	at := slices.IndexFunc(v.above, preferred)
	if at < 0 {
		at = slices.IndexFunc(v.above, failingThat)
	}
	v.above[at].children = append(v.above[at].children, v)
}
