package schedule

import "slices"

// A grid is the times of day made of any of its hours, minutes and seconds.
type grid struct{ hours, minutes, seconds []int }

// joined makes fewer grids of some that have no time in common.
func joined(grids []grid) []grid {
	grids = joinedBy(grids, func(g *grid) (*[]int, []int, []int) { return &g.seconds, g.hours, g.minutes })
	grids = joinedBy(grids, func(g *grid) (*[]int, []int, []int) { return &g.minutes, g.hours, g.seconds })
	return joinedBy(grids, func(g *grid) (*[]int, []int, []int) { return &g.hours, g.minutes, g.seconds })
}

// joinedBy joins the grids that differ only in one list. split gives that list and the other two.
func joinedBy(grids []grid, split func(*grid) (differing *[]int, a, b []int)) []grid {
	var kept []grid
	for _, g := range grids {
		added, a, b := split(&g)
		twin := slices.IndexFunc(kept, func(other grid) bool {
			_, otherA, otherB := split(&other)
			return slices.Equal(a, otherA) && slices.Equal(b, otherB)
		})
		if twin < 0 {
			kept = append(kept, g)
			continue
		}
		list, _, _ := split(&kept[twin])
		*list = slices.Concat(*list, *added)
		slices.Sort(*list)
	}
	return kept
}

// within keeps the times that lie in a window, which opens and closes on whole minutes.
func within(grids []grid, w *window) []grid {
	var kept []grid
	for _, g := range grids {
		for _, hour := range g.hours {
			minutes := slices.DeleteFunc(slices.Clone(g.minutes), func(minute int) bool {
				return !w.spans(int64(hour)*hourMs + int64(minute)*minuteMs)
			})
			if len(minutes) > 0 {
				kept = append(kept, grid{[]int{hour}, minutes, g.seconds})
			}
		}
	}
	return joined(kept)
}
