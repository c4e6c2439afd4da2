package layout

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	cornerRadius = 10
	asideLift    = 8
	loopRoom     = 40
)

// route finds the bends that must slant: two square ones that share a stretch would read as one.
func (g *graph) route() {
	for _, row := range g.rows {
		// The arrows of errors bend at a height of their own.
		var main, aside []bend
		for _, to := range row {
			for _, from := range to.above {
				b := bend{from, to, span{min(from.x, to.x), max(from.x, to.x)}}
				if from.x != to.x && (from.aside || to.aside) {
					aside = append(aside, b)
				} else if from.x != to.x {
					main = append(main, b)
				}
			}
		}
		untangle(main)
		untangle(aside)
	}
}

type bend struct {
	from, to *vertex
	span
}

func untangle(bends []bend) {
	slices.SortFunc(bends, func(a, b bend) int { return cmp.Compare(a.left, b.left) })
	end := 0
	for start := 0; start < len(bends); start = end {
		first := bends[start]
		tangled := false
		for right := first.right; end < len(bends) && bends[end].left <= right; end++ {
			right = max(right, bends[end].right)
			if bends[end].from != first.from && bends[end].to != first.to {
				tangled = true
			}
		}
		for _, b := range bends[start:end] {
			if tangled {
				b.to.slants = true
			}
		}
	}
}

func (a *arrow) path() string {
	path := fmt.Appendf(nil, "M%d %d", a.from.x, a.from.bottom)
	path = join(path, a.from, a.handle)
	switch {
	case a.to == nil:
		return string(fmt.Appendf(path, "V%d", a.handle.bottom-PlusSize/2))
	case a.loops:
		side := a.to.x + a.to.width/2
		y := a.to.top + BoxHeight/2
		return string(fmt.Appendf(path, "V%dH%dV%dH%d", a.handle.bottom-PlusSize/2, max(side, a.from.x+a.from.width/2)+loopRoom/2, y, side))
	}
	for at := a.handle; at != a.to; {
		next := a.to.approach(at.row + 1)
		path = join(path, at, next)
		at = next
	}
	return string(fmt.Appendf(path, "V%d", a.to.top))
}

// join takes a path that is somewhere above the bottom of from to the column of to.
func join(path []byte, from, to *vertex) []byte {
	if from.x == to.x {
		return path
	}
	middle := (from.bottom + to.top) / 2
	if to.slants {
		return fmt.Appendf(path, "V%dC%d %d %d %d %d %d", from.bottom, from.x, middle, to.x, middle-6, to.x, to.top-6)
	}
	if from.aside || to.aside {
		middle -= asideLift
	}
	radius := min(cornerRadius, max(to.x-from.x, from.x-to.x)/2)
	turn := radius * cmp.Compare(to.x, from.x)
	return fmt.Appendf(path, "V%dq0 %d %d %dH%dq%d 0 %d %d", middle-radius, radius, turn, radius, to.x-turn, turn, turn, radius)
}
