package store

import (
	"fmt"
	"slices"

	"gorm.io/gorm"
)

// A Grid divides [From, To) into bars of one Width.
type Grid struct {
	From, To, Width Millis
	// level is the width of the roll-ups to read, or 0 to read the runs themselves.
	level Millis
}

// Bars returns how many bars the grid has.
func (g Grid) Bars() int { return int((g.To - g.From) / g.Width) }

var barWidths = []Millis{minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, day, 2 * day, 5 * day}

// Grid returns the finest grid of about a hundred bars at most that covers the filter's range.
// There is none for a range that begins before the roll-ups do.
func (f RunFilter) Grid(now Millis) (Grid, bool) {
	const mostBars, longestUnrolled = 97, 3 * hour
	perFlow := len(f.FlowIDs) > 0
	for _, width := range barWidths {
		grid := Grid{From: floorTo(f.From, width), To: floorTo(f.To-1, width) + width, Width: width}
		if grid.Bars() > mostBars || grid.Bars() < 1 {
			continue
		}
		if perFlow && f.To-f.From <= longestUnrolled {
			return grid, true
		}
		for _, level := range levels {
			if level.perFlow == perFlow && width%level.width == 0 && grid.From >= now-level.keep {
				grid.level = level.width
				return grid, true
			}
		}
	}
	return Grid{}, false
}

// Activity returns a tally for each bar of a grid, of the filter's flows and source, whatever their status.
func (r *Reader) Activity(filter RunFilter, grid Grid, now Millis) ([]Tally, error) {
	filter.From, filter.To, filter.Status = grid.From, grid.To, ""
	bars := make([]Tally, grid.Bars())
	note := func(o *outcome) {
		for start, n := range o.buckets(grid.From, grid.To, grid.Width) {
			bars[(start-grid.From)/grid.Width].note(o, n)
		}
	}
	if grid.level == 0 {
		return bars, r.eachOutcome(filter, now, note)
	}
	var buckets []int64
	for start := grid.From; start < grid.To; start += grid.level {
		buckets = append(buckets, int64(start))
	}
	flowIDs := filter.FlowIDs
	if len(flowIDs) == 0 {
		flowIDs = []int64{0}
	}
	rolled, waiting, err := r.rollups(gorm.Expr("width = ? AND ? AND flow_id IN ?", grid.level, r.among("bucket", buckets), flowIDs))
	if err != nil {
		return nil, err
	}
	for _, row := range rolled {
		if filter.admits(row.Source) {
			bars[(row.Bucket-grid.From)/grid.Width].addEncoded(row.Data)
		}
	}
	for o := range waiting.outcomes() {
		if filter.admits(Sources[o.source]) && (flowIDs[0] == 0 || slices.Contains(flowIDs, o.flowID)) {
			note(o)
		}
	}
	return bars, r.eachUnfinished(filter, grid.Width, now, note)
}

// rollups returns some roll-ups and all waiting outcomes. One statement reads both, so none counts twice or not at all.
func (r *Reader) rollups(condition any) (rolled []*rollup, waiting numbers, err error) {
	rows, err := scanAll[rollup](r.db.Raw(`SELECT bucket, source, data FROM rollups WHERE ?
		UNION ALL SELECT 0, '', data FROM outcome_batches`, condition))
	for _, row := range rows {
		if row.Source == "" {
			waiting = append(waiting, row.Data...)
		} else {
			rolled = append(rolled, row)
		}
	}
	return rolled, waiting, err
}

func (r *Reader) eachOutcome(filter RunFilter, now Millis, note func(*outcome)) error {
	const columns = "source, status, count, planned_at, last_planned_at, due_at, started_at, finished_at"
	runs, err := scanAll[Run](r.matchingRuns(filter, now).Select(columns))
	if err != nil {
		return err
	}
	for _, id := range filter.FlowIDs {
		// The row before the range may be a span that reaches into it.
		earlier := RunFilter{FlowIDs: []int64{id}, To: filter.From}
		span, err := scanAll[Run](r.matchingRuns(earlier, now).Select(columns).Order("flow_id DESC, planned_at DESC").Limit(1))
		if err != nil {
			return err
		}
		runs = append(runs, span...)
	}
	for _, run := range runs {
		if o := outcomeOf(run); o.valid() && filter.admits(run.Source) {
			note(&o)
		}
	}
	return nil
}

func (r *Reader) eachUnfinished(filter RunFilter, width, now Millis, note func(*outcome)) error {
	groups, err := scanAll[Run](r.narrowRuns(r.unfinishedRuns(now), filter).
		Select(fmt.Sprintf("planned_at / %[1]d * %[1]d AS planned_at, status, COUNT(*) AS count", width)).Group("1, 2"))
	for _, group := range groups {
		group.Source = Scheduled
		if o := outcomeOf(group); o.valid() {
			note(&o)
		}
	}
	return err
}

func (r *Reader) unfinishedRuns(now Millis) *gorm.DB {
	return r.shownRuns(now).Table(r.indexed("runs", "runs_unfinished")).Where("finished_at = 0")
}

// Totals returns, by source, all outcomes since the database was made. Retention does not lower them.
func (r *Reader) Totals() (map[Source]*Tally, error) {
	rolled, waiting, err := r.rollups(gorm.Expr("width = 0"))
	totals := map[Source]*Tally{}
	for _, source := range Sources {
		totals[source] = &Tally{}
	}
	for _, row := range rolled {
		if total := totals[row.Source]; total != nil {
			total.addEncoded(row.Data)
		}
	}
	for o := range waiting.outcomes() {
		if o.count > 0 {
			totals[Sources[o.source]].note(o, o.count)
		}
	}
	return totals, err
}

// CountUnfinished returns how many runs are queued, running and waiting.
func (r *Reader) CountUnfinished(now Millis) (map[Status]int64, error) {
	groups, err := scanAll[Run](r.unfinishedRuns(now).Select("status, COUNT(*) AS count").Group("status"))
	counts := map[Status]int64{Queued: 0, Running: 0, Waiting: 0}
	for _, group := range groups {
		counts[group.Status] = group.Count
	}
	return counts, err
}

// NextFire returns the earliest time at which an unpaused trigger is to fire, or 0 if there is none.
func (r *Reader) NextFire(now Millis) (next Millis, err error) {
	// An unpaused trigger wakes no later than it fires, so the earliest is among the first to wake.
	err = r.db.Raw(`SELECT COALESCE(MIN(at), 0) FROM (SELECT due_at AS at FROM holds UNION ALL SELECT next_at FROM (
		SELECT next_at FROM triggers WHERE wake_at > 0 AND next_at > 0 AND paused_until <= @now AND flow_paused_until <= @now
		ORDER BY wake_at LIMIT 1000) waking) times`, map[string]any{"now": now}).Row().Scan(&next)
	return next, err
}
