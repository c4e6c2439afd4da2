package layout

import (
	"cmp"
	"math"
	"slices"
)

// An outline is how far a tree reaches to each side in each of its rows, from the last row up.
type outline struct {
	top   int
	edges []span
}

type span struct{ left, right int }

var empty = span{math.MaxInt32, math.MinInt32}

func (o *outline) at(row int) span {
	if i := len(o.edges) - 1 - (row - o.top); row >= o.top && i >= 0 {
		return o.edges[i]
	}
	return empty
}

// absorb puts other as close to o's right side as it fits, and returns how far it moved.
func (o *outline) absorb(other outline) int {
	top := min(o.top, other.top)
	end := max(o.top+len(o.edges), other.top+len(other.edges))
	shift := 0
	for row := top; row < end; row++ {
		mine := o.at(row)
		theirs := other.at(row)
		if mine != empty && theirs != empty {
			shift = max(shift, mine.right+gap-theirs.left)
		}
	}
	edges := make([]span, 0, end-top)
	for row := end - 1; row >= top; row-- {
		both := o.at(row)
		if theirs := other.at(row); theirs != empty {
			both = span{min(both.left, theirs.left+shift), theirs.right + shift}
		}
		edges = append(edges, both)
	}
	o.top = top
	o.edges = edges
	return shift
}

// pack sets the trees side by side, each x relative to the first.
func pack(trees []*vertex) outline {
	all := trees[0].outline()
	for _, tree := range trees[1:] {
		next := tree.outline()
		tree.x = all.absorb(next)
	}
	return all
}

// outline centres v over its main children, leaving each child's x relative to v.
func (v *vertex) outline() outline {
	own := span{-v.width / 2, v.width / 2}
	if len(v.children) == 0 {
		return outline{v.row, []span{own}}
	}
	below := pack(v.children)
	centre := 0
	for _, child := range v.children {
		if !child.aside {
			centre = child.x / 2
		}
	}
	if centre != 0 {
		for _, child := range v.children {
			child.x -= centre
		}
		for i := range below.edges {
			below.edges[i].left -= centre
			below.edges[i].right -= centre
		}
	}
	return outline{v.row, append(below.edges, own)}
}

// walk calls do for v and then for all that hangs under it.
func (v *vertex) walk(do func(*vertex)) {
	do(v)
	for _, child := range v.children {
		child.walk(do)
	}
}

func (g *graph) place() {
	for _, root := range g.roots {
		root.walk(func(v *vertex) {
			for len(g.rows) <= v.row {
				g.rows = append(g.rows, nil)
			}
			g.rows[v.row] = append(g.rows[v.row], v)
		})
	}
	g.sizeBoxes()
	pack(g.roots)
	for _, row := range g.rows {
		slices.SortStableFunc(row, func(a, b *vertex) int { return cmp.Compare(a.x, b.x) })
		for column, v := range row {
			v.column = column
			for _, child := range v.children {
				child.x += v.x
			}
		}
	}
	for _, row := range g.rows {
		for _, v := range row {
			if v.kind == box && len(v.above) > 1 {
				g.centreJoin(v)
			}
		}
	}
	for _, bypass := range slices.Backward(g.bypasses) {
		g.runAlongside(bypass)
	}
	g.frame()
}

// runAlongside sets a stretch of lane to the right of all that it passes.
func (g *graph) runAlongside(stretch []*vertex) {
	x := math.MinInt32
	for _, v := range stretch {
		for _, from := range v.above {
			if from.kind == handle {
				x = max(x, from.x)
			}
		}
		if row := g.rows[v.row]; len(row) > 0 {
			last := row[len(row)-1]
			x = max(x, last.x+last.width/2+gap+laneWidth/2)
		}
	}
	for _, v := range stretch {
		v.x = x
		g.rows[v.row] = append(g.rows[v.row], v)
	}
}

// sizeBoxes gives a box more room for its text where it has its row to itself.
func (g *graph) sizeBoxes() {
	branched := false
	for i := 0; i < len(g.rows); i += 2 {
		for _, v := range g.rows[i] {
			if v.kind == box {
				v.width = wideBox
				if len(g.rows[i]) > 1 || branched && len(v.above) == 1 {
					v.width = narrowBox
				}
			}
		}
		branched = len(g.rows[i]) > 1 || len(g.rows[i]) == 1 && g.rows[i][0].width == narrowBox
	}
}

// centreJoin slides a join and all below it towards the middle of what leads to it.
func (g *graph) centreJoin(join *vertex) {
	reach := empty
	for _, v := range join.above {
		if !v.aside {
			reach = span{min(reach.left, v.x), max(reach.right, v.x)}
		}
	}
	if reach == empty {
		return
	}
	shift := (reach.left+reach.right)/2 - join.x
	tree := map[*vertex]bool{}
	join.walk(func(v *vertex) { tree[v] = true })
	for v := range tree {
		row := g.rows[v.row]
		if c := v.column + 1; c < len(row) && !tree[row[c]] {
			shift = min(shift, room(v, row[c]))
		}
		if c := v.column - 1; c >= 0 && !tree[row[c]] {
			shift = max(shift, -room(row[c], v))
		}
	}
	for v := range tree {
		v.x += shift
	}
}

func room(left, right *vertex) int { return right.x - right.width/2 - gap - left.x - left.width/2 }

// frame moves the drawing to its margin and stacks the rows.
func (g *graph) frame() {
	reach := empty
	for _, row := range g.rows {
		for _, v := range row {
			reach = span{min(reach.left, v.x-v.width/2), max(reach.right, v.x+v.width/2)}
		}
	}
	if slices.ContainsFunc(g.arrows, func(a *arrow) bool { return a.loops }) {
		reach.right += loopRoom
	}
	y := margin
	for i, row := range g.rows {
		height := BoxHeight
		if i%2 == 1 {
			height = PlusSize
		}
		space := 14
		for _, v := range row {
			if v.kind == handle && v.width == LabelWidth {
				height = PlusSize + LabelHeight
			}
			v.x += margin - reach.left
			if slices.ContainsFunc(v.above, func(u *vertex) bool { return u.x != v.x }) {
				space = 36
			}
		}
		y += space
		for _, v := range row {
			v.top = y
			v.bottom = y + height
		}
		y += height
	}
	g.width = reach.right - reach.left + 2*margin
	g.height = y + margin
}
