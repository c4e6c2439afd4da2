package store

import "belfry/internal/ledger"

var barWidths = []ledger.Millis{
	minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, day, 2 * day, 5 * day, 30 * day,
}

// Grid returns the finest grid of about a hundred bars at most that covers the filter's range.
// Its bars are no finer than the roll-ups that reach so far back. There is none for a range of many years.
func (f RunFilter) Grid(now ledger.Millis) (ledger.Grid, bool) {
	const mostBars = 97
	for _, width := range barWidths {
		grid := ledger.Grid{From: floorTo(f.From, width), To: ceilTo(f.To, width), Width: width}
		if grid.Bars() > mostBars || grid.Bars() < 1 {
			continue
		}
		if width >= f.finestBar(now) {
			return grid, true
		}
	}
	return ledger.Grid{}, false
}

func (f RunFilter) finestBar(now ledger.Millis) ledger.Millis {
	// So few of one flow's rows can be read one by one.
	const longestUnrolled = 3 * hour
	perFlow := len(f.FlowIDs) > 0
	if perFlow && f.To-f.From <= longestUnrolled {
		return minute
	}
	var finest ledger.Millis
	for _, level := range levels {
		if level.perFlow == perFlow && (finest == 0 || f.From >= now-level.keep) {
			finest = level.width
		}
	}
	return finest
}
