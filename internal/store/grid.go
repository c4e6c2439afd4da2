package store

// A Grid divides [From, To) into bars of one Width.
type Grid struct{ From, To, Width Millis }

// Bars returns how many bars the grid has.
func (g Grid) Bars() int { return int((g.To - g.From) / g.Width) }

// barStart returns the start of the bar that holds an instant.
func (g Grid) barStart(at Millis) Millis { return at - (at-g.From)%g.Width }

// BarEnd returns the end of the bar that holds an instant.
func (g Grid) BarEnd(at Millis) Millis { return min(g.barStart(at)+g.Width, g.To) }

var barWidths = []Millis{
	minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, day, 2 * day, 5 * day, 30 * day,
}

// Grid returns the finest grid of about a hundred bars at most that covers the filter's range.
// Its bars are no finer than the roll-ups that reach so far back. There is none for a range of many years.
func (f RunFilter) Grid(now Millis) (Grid, bool) {
	const mostBars = 97
	for _, width := range barWidths {
		grid := Grid{From: floorTo(f.From, width), To: ceilTo(f.To, width), Width: width}
		if grid.Bars() > mostBars || grid.Bars() < 1 {
			continue
		}
		if width >= f.finestBar(now) {
			return grid, true
		}
	}
	return Grid{}, false
}

func (f RunFilter) finestBar(now Millis) Millis {
	// So few of one flow's rows can be read one by one.
	const longestUnrolled = 3 * hour
	perFlow := len(f.FlowIDs) > 0
	if perFlow && f.To-f.From <= longestUnrolled {
		return minute
	}
	var finest Millis
	for _, level := range levels {
		if level.perFlow == perFlow && (finest == 0 || f.From >= now-level.keep) {
			finest = level.width
		}
	}
	return finest
}
