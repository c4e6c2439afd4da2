package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// A Cell is one flow's runs or planned times that have one fate, in one bar of a grid.
type Cell struct {
	FlowID int64
	// Status is theirs, unless they were made good.
	Status   ledger.Status
	MadeGood bool
	// First and Last are the earliest and the latest of their planned times.
	First, Last ledger.Millis
	Count       int64
	// AtLeast says that a stretch among them had too many times to count.
	AtLeast bool
}

func (c *Cell) add(other Cell) {
	c.First = min(cmp.Or(c.First, other.First), other.First)
	c.Last = max(c.Last, other.Last)
	c.Count += other.Count
	c.AtLeast = c.AtLeast || other.AtLeast
}

// Cells returns the ledger of some flows in a grid. A time that was made good is there once, as that: not with
// its status, nor as the success of the run that stood in. lanes are those, beside named ones, that the flows' unfinished runs may be in.
// It counts within indexes and reads few rows, so it needs a Snapshot to add up while runs are ending.
func (r *Reader) Cells(flowIDs, lanes []int64, grid ledger.Grid, now ledger.Millis) ([]*Cell, error) {
	t := cellTable{Reader: r, flowIDs: flowIDs, grid: grid, cells: map[cellKey]*Cell{}, otherRows: map[cellKey]int64{}}
	steps := []func() error{
		t.addUnmet, func() error { return t.addUnfinished(lanes, now) }, t.addSuccesses, t.addStretches, t.addMadeGood,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(t.cells), func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Status, b.Status), cmp.Compare(a.FlowID, b.FlowID))
	}), nil
}

// A cellKey has no status for times that were made good, and for counts of any status.
type cellKey struct {
	flowID int64
	bar    ledger.Millis
	status ledger.Status
}

type cellTable struct {
	*Reader
	flowIDs []int64
	grid    ledger.Grid
	cells   map[cellKey]*Cell
	// otherRows counts the rows that begin in a bar and are not plain successes.
	otherRows map[cellKey]int64
}

func (t *cellTable) keyOf(c *Cell) cellKey {
	return cellKey{c.FlowID, t.grid.BarStart(c.First), c.Status}
}

func (t *cellTable) add(c *Cell) {
	key := t.keyOf(c)
	if t.cells[key] == nil {
		t.cells[key] = &Cell{FlowID: c.FlowID, Status: c.Status, MadeGood: c.MadeGood}
	}
	t.cells[key].add(*c)
}

func (t *cellTable) countOthers(cells []*Cell) {
	for _, c := range cells {
		t.otherRows[cellKey{flowID: c.FlowID, bar: t.grid.BarStart(c.First)}] += c.Count
	}
}

// addUnmet counts a stretch as its first time alone. addStretches adds the rest.
func (t *cellTable) addUnmet() error {
	cells, err := t.hop(
		t.indexed("runs", "runs_by_flow_status")+" WHERE flow_id = hop.flow_id AND finished_at > 0 AND status <> 'succeeded' AND status = hop.status",
		ledger.Failed, ledger.Interrupted, ledger.Canceled, ledger.Missed, ledger.Skipped)
	t.countOthers(cells)
	for _, c := range cells {
		t.add(c)
	}
	return err
}

func (t *cellTable) addUnfinished(lanes []int64, now ledger.Millis) error {
	for _, inLanes := range []any{t.among("lane", lanes), inNamedLane} {
		cells, err := t.byBar(shownStatus, t.unfinishedRuns(now).Where(inLanes))
		if err != nil {
			return err
		}
		t.countOthers(cells)
		for _, c := range cells {
			t.add(c)
		}
	}
	return nil
}

// addSuccesses has no index of successes to go by, since every burst would pay for one. They are all rows less the others.
func (t *cellTable) addSuccesses() error {
	standIns, err := t.byBar("status", t.db.Table(t.indexed("runs", "runs_by_flow_source")).
		Where("source <> 'schedule' AND source IN ('manual', 'backfill') AND stands_for + 0 > 0 AND status = 'succeeded'"))
	if err != nil {
		return err
	}
	t.countOthers(standIns)
	all, err := t.hop(t.indexed("runs", "runs_once")+" WHERE flow_id = hop.flow_id", ledger.Succeeded)
	if err != nil {
		return err
	}
	var mixed []string
	for _, c := range all {
		others := t.otherRows[cellKey{flowID: c.FlowID, bar: t.grid.BarStart(c.First)}]
		switch {
		case others == 0:
			t.add(c)
		case others < c.Count:
			mixed = append(mixed, fmt.Sprintf("(%d, %d, %d, %d)", c.FlowID, c.First, c.Last, c.Count-others))
		}
	}
	if len(mixed) == 0 {
		return nil
	}
	const success = ` WHERE flow_id = bar.flow_id AND planned_at BETWEEN bar.low AND bar.high
		AND status = 'succeeded' AND stands_for = 0 ORDER BY planned_at`
	from := "SELECT planned_at FROM " + t.indexed("runs", "runs_once")
	cells, err := scanAll[Cell](t.db.Raw(`WITH bar (flow_id, low, high, successes) AS (VALUES ` + strings.Join(mixed, ", ") + `)
		SELECT flow_id, successes AS count, COALESCE((` + from + success + ` LIMIT 1), low) AS first,
		COALESCE((` + from + success + ` DESC LIMIT 1), high) AS last FROM bar`))
	for _, c := range cells {
		c.Status = ledger.Succeeded
		t.add(c)
	}
	return err
}

func (t *cellTable) addStretches() error {
	rows, err := scanAll[Run](t.db.Table(t.indexed("runs", "runs_flow_stretches")).
		Select("flow_id, status, count, at_least, spacing, planned_at, last_planned_at").Where(t.among("flow_id", t.flowIDs)).
		Where("(count > 1 OR at_least) AND last_planned_at >= ? AND planned_at + 0 < ?", t.grid.From, t.grid.To))
	for _, row := range rows {
		times, _ := row.Times()
		for _, series := range times.InBars(t.grid) {
			t.add(&Cell{FlowID: row.FlowID, Status: row.Status, First: series.First, Last: series.Last(), Count: series.Count, AtLeast: row.AtLeast})
		}
		if row.PlannedAt >= t.grid.From {
			t.add(&Cell{FlowID: row.FlowID, Status: row.Status, First: row.PlannedAt, Last: row.PlannedAt, Count: -1})
		}
	}
	return err
}

func (t *cellTable) addMadeGood() error {
	times, err := t.byBar("status", t.db.Table("made_good").Where("NOT stand_in"))
	if err != nil {
		return err
	}
	for _, c := range times {
		t.add(&Cell{FlowID: c.FlowID, MadeGood: true, First: c.First, Last: c.Last, Count: c.Count})
	}
	rows, err := t.byBar("status", t.db.Table("made_good"))
	if err != nil {
		return err
	}
	for _, good := range rows {
		key := t.keyOf(good)
		unmet := t.cells[key]
		if unmet == nil {
			continue
		}
		unmet.Count -= good.Count
		if unmet.Count <= 0 {
			delete(t.cells, key)
		} else if err := t.findEnds(unmet); err != nil {
			return err
		}
	}
	return nil
}

// findEnds narrows a cell, of which some times were made good, to the first and last of the rest.
func (t *cellTable) findEnds(c *Cell) error {
	filter := RunFilter{FlowIDs: []int64{c.FlowID}, Status: c.Status, From: c.First, To: c.Last + 1}
	facts, err := scanAll[madeGood](t.narrowRuns(t.db.Select("row_id, planned_at").Where("status = ?", c.Status), filter))
	if err != nil {
		return err
	}
	good := map[RunPosition]int{}
	for _, fact := range facts {
		good[RunPosition{PlannedAt: fact.PlannedAt, ID: fact.RowID}]++
	}
	var rest Cell
	err = t.EachPage(filter, ledger.Forever, func(rows []*Run) (bool, error) {
		for _, row := range rows {
			times, _ := row.Times()
			for at := range times.Between(filter.From, filter.To).All() {
				position := RunPosition{PlannedAt: at, ID: row.ID}
				good[position]--
				if good[position] < 0 {
					rest.add(Cell{First: at, Last: at})
				}
			}
		}
		return true, nil
	})
	c.First = cmp.Or(rest.First, c.First)
	c.Last = cmp.Or(rest.Last, c.Last)
	return err
}

// byBar groups the rows of a query that are the flows' and lie in the grid.
func (t *cellTable) byBar(status string, query *gorm.DB) ([]*Cell, error) {
	return scanAll[Cell](query.Where(t.among("flow_id", t.flowIDs)).Where("planned_at >= ? AND planned_at < ?", t.grid.From, t.grid.To).
		Select("flow_id, " + status + " AS status, MIN(planned_at) AS first, MAX(planned_at) AS last, COUNT(*) AS count").
		Group(fmt.Sprintf("flow_id, %s, (planned_at - %d) / %d", status, t.grid.From, t.grid.Width)))
}

// hop is byBar for many rows. It goes from bar to bar within an index, and counts there without reading a row.
func (t *cellTable) hop(rows string, statuses ...ledger.Status) ([]*Cell, error) {
	const barEnd = `(CASE WHEN hop.at - (hop.at - @from) % @width + @width > @to THEN @to
		ELSE hop.at - (hop.at - @from) % @width + @width END)`
	const inBar = " AND planned_at >= hop.at AND planned_at < " + barEnd
	firstFrom := func(instant string) string {
		return "(SELECT planned_at FROM " + rows + " AND planned_at >= " + instant + " AND planned_at < @to ORDER BY planned_at LIMIT 1)"
	}
	var named []string
	for _, status := range statuses {
		named = append(named, "SELECT '"+string(status)+"' AS status")
	}
	statement := `WITH RECURSIVE hop (flow_id, status, at) AS (
		SELECT flow_id, status, ` + firstFrom("@from") + `
			FROM (SELECT id AS flow_id, status FROM flows, (` + strings.Join(named, " UNION ALL ") + `) statuses WHERE @flows) hop
		UNION ALL SELECT flow_id, status, ` + firstFrom(barEnd) + ` FROM hop WHERE at IS NOT NULL)
		SELECT flow_id, status, at AS first,
			(SELECT planned_at FROM ` + rows + inBar + ` ORDER BY planned_at DESC LIMIT 1) AS last,
			(SELECT COUNT(*) FROM ` + rows + inBar + `) AS count
		FROM hop WHERE at IS NOT NULL`
	// Literals, because PostgreSQL cannot tell a parameter's type within arithmetic.
	literal := func(m ledger.Millis) any { return gorm.Expr(fmt.Sprint(int64(m))) }
	return scanAll[Cell](t.db.Raw(statement, map[string]any{
		"flows": t.among("id", t.flowIDs), "from": literal(t.grid.From), "to": literal(t.grid.To), "width": literal(t.grid.Width),
	}))
}
