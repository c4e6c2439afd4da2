package store

import (
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// mostUnrolledRows bounds the rows that figures read one by one, where no roll-up fits the range.
const mostUnrolledRows = 100_000

// ErrTooManyRows is the error of figures that would have to read more than that.
var ErrTooManyRows = errors.New("the range has too many runs that are not rolled up")

// Activity returns a tally for each bar of a grid, of the filter's flows, source and range, whatever their status.
// Roll-ups give the middle of the range, and the ledger itself the ends that no roll-up fits.
func (r *Reader) Activity(filter RunFilter, grid ledger.Grid, now ledger.Millis) ([]ledger.Tally, error) {
	filter.Status = ""
	filter.From = max(filter.From, grid.From)
	filter.To = min(filter.end(), grid.To)
	c := chart{filter: filter, grid: grid, bars: make([]ledger.Tally, grid.Bars())}
	c.divide(filter.From, filter.To, levels, now)
	if err := c.addRolled(r); err != nil {
		return nil, err
	}
	for _, part := range c.unrolled {
		if err := c.addRows(r, part, now); err != nil {
			return nil, err
		}
	}
	return c.bars, c.addUnfinished(r, now)
}

// A chart is the figures of one range in the making.
type chart struct {
	filter RunFilter
	grid   ledger.Grid
	bars   []ledger.Tally
	// rolled is the parts of the range that roll-ups cover, each with their width, and unrolled the rest.
	rolled, unrolled []ledger.Grid
}

// divide covers [from, to) with the coarsest roll-ups that fit.
func (c *chart) divide(from, to ledger.Millis, finer []level, now ledger.Millis) {
	if from >= to {
		return
	}
	for i, level := range finer {
		middle := ledger.Grid{From: ceilTo(max(from, now-level.keep), level.width), To: floorTo(to, level.width), Width: level.width}
		if level.perFlow == (len(c.filter.FlowIDs) > 0) && c.grid.Width%level.width == 0 && middle.From < middle.To {
			c.rolled = append(c.rolled, middle)
			c.divide(from, middle.From, finer[i+1:], now)
			c.divide(middle.To, to, finer[i+1:], now)
			return
		}
	}
	c.unrolled = append(c.unrolled, ledger.Grid{From: from, To: to})
}

func (c *chart) barAt(at ledger.Millis) *ledger.Tally { return &c.bars[(at-c.grid.From)/c.grid.Width] }

// note counts the outcome's times that lie in one part of the range.
func (c *chart) note(o *ledger.Outcome, part ledger.Grid) {
	if !o.Valid() || !c.filter.admits(ledger.Sources[o.Source]) {
		return
	}
	for start, series := range o.Times.Between(part.From, part.To).InBars(c.grid) {
		c.barAt(start).Note(o, series.Count)
	}
}

func (c *chart) addRolled(r *Reader) error {
	if len(c.rolled) == 0 {
		return nil
	}
	flowIDs := c.filter.FlowIDs
	if len(flowIDs) == 0 {
		flowIDs = []int64{0}
	}
	var conditions []clause.Expr
	for _, part := range c.rolled {
		var buckets []int64
		for start := part.From; start < part.To; start += part.Width {
			buckets = append(buckets, int64(start))
		}
		conditions = append(conditions, gorm.Expr("width = ? AND ? AND flow_id IN ?", part.Width, r.among("bucket", buckets), flowIDs))
	}
	rolled, waiting, err := r.rollups(conditions...)
	for _, row := range rolled {
		if c.filter.admits(row.Source) {
			c.barAt(row.Bucket).AddEncoded(row.Data)
		}
	}
	for o := range waiting.Outcomes() {
		if flowIDs[0] != 0 && !slices.Contains(flowIDs, o.FlowID) {
			continue
		}
		for _, part := range c.rolled {
			c.note(o, part)
		}
	}
	return err
}

func (c *chart) addRows(r *Reader, part ledger.Grid, now ledger.Millis) error {
	const columns = "slot, source, status, count, at_least, spacing, stands_for, planned_at, last_planned_at, due_at, started_at, finished_at"
	filter := c.filter
	filter.From = part.From
	filter.To = part.To
	for _, query := range []*gorm.DB{r.matchingRuns(filter, now), r.reachingIn(filter)} {
		rows, err := scanAll[Run](query.Select(columns).Where("finished_at + 0 > 0").Limit(mostUnrolledRows + 1))
		if err != nil {
			return err
		}
		if len(rows) > mostUnrolledRows {
			return ErrTooManyRows
		}
		for _, row := range rows {
			o := outcomeOf(row)
			c.note(&o, part)
		}
	}
	facts, err := scanAll[madeGood](r.narrowRuns(r.db.Select("status, source, stand_in, planned_at"), filter))
	for _, fact := range facts {
		o := fact.outcome()
		c.note(&o, part)
	}
	return err
}

func (c *chart) addUnfinished(r *Reader, now ledger.Millis) error {
	groups, err := scanAll[Run](r.narrowRuns(r.unfinishedRuns(now), c.filter).
		Select(fmt.Sprintf("planned_at / %[1]d * %[1]d AS planned_at, status, CASE WHEN stands_for > 0 THEN 1 ELSE 0 END AS stands_for, COUNT(*) AS count", c.grid.Width)).
		Group("1, 2, 3"))
	for _, group := range groups {
		group.Source = ledger.Scheduled
		if o := outcomeOf(group); o.Valid() {
			c.barAt(group.PlannedAt).Note(&o, group.Count)
		}
	}
	return err
}

// rollups returns some roll-ups and all waiting outcomes. One statement reads both, so none counts twice or not at all.
func (r *Reader) rollups(conditions ...clause.Expr) (rolled []*rollup, waiting ledger.Encoded, err error) {
	statement := gorm.Expr("SELECT 0 AS bucket, '' AS source, data FROM outcome_batches")
	for _, condition := range conditions {
		statement = gorm.Expr("? UNION ALL SELECT bucket, source, data FROM rollups WHERE ?", statement, condition)
	}
	rows, err := scanAll[rollup](r.db.Raw("?", statement))
	for _, row := range rows {
		if row.Source == "" {
			waiting = append(waiting, row.Data...)
		} else {
			rolled = append(rolled, row)
		}
	}
	return rolled, waiting, err
}

func (r *Reader) unfinishedRuns(now ledger.Millis) *gorm.DB {
	return r.shownRuns(now).Table(r.indexed("runs", "runs_unfinished")).Where("finished_at = 0")
}

// Totals returns, by source, all outcomes since the database was made. Retention does not lower them.
func (r *Reader) Totals() (map[ledger.Source]*ledger.Tally, error) {
	rolled, waiting, err := r.rollups(gorm.Expr("width = 0"))
	totals := map[ledger.Source]*ledger.Tally{}
	for _, source := range ledger.Sources {
		totals[source] = &ledger.Tally{}
	}
	for _, row := range rolled {
		if total := totals[row.Source]; total != nil {
			total.AddEncoded(row.Data)
		}
	}
	for o := range waiting.Outcomes() {
		if o.IsNew() {
			totals[ledger.Sources[o.Source]].Note(o, o.Times.Count())
		}
	}
	return totals, err
}

// CountUnfinished returns how many runs are queued, running and waiting.
func (r *Reader) CountUnfinished(now ledger.Millis) (map[ledger.Status]int64, error) {
	groups, err := scanAll[Run](r.unfinishedRuns(now).Select(shownStatus + " AS status, COUNT(*) AS count").Group(shownStatus))
	counts := map[ledger.Status]int64{ledger.Queued: 0, ledger.Running: 0, ledger.Waiting: 0}
	for _, group := range groups {
		counts[group.Status] = group.Count
	}
	return counts, err
}

// NextFire returns the earliest time at which an unpaused trigger is to fire, or 0 if there is none.
func (r *Reader) NextFire(now ledger.Millis) (next ledger.Millis, err error) {
	// An unpaused trigger wakes no later than it fires, so the earliest is among the first to wake.
	err = r.db.Raw(`SELECT COALESCE(MIN(at), 0) FROM (SELECT due_at AS at FROM holds UNION ALL SELECT next_at FROM (
		SELECT next_at FROM triggers WHERE wake_at > 0 AND next_at > 0 AND paused_until <= @now AND flow_paused_until <= @now
		ORDER BY wake_at LIMIT 1000) waking) times`, map[string]any{"now": now}).Row().Scan(&next)
	return next, err
}
