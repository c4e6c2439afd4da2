package store

import (
	"fmt"
	"math/rand/v2"

	"gorm.io/gorm"
)

// CellLimit is how many rows of a Cell are counted.
const CellLimit = 25

// A Cell is the rows of one flow, or those with one status, that begin in one bar of a grid.
type Cell struct {
	FlowID int64
	// Status is "" for all rows.
	Status Status
	// First is the first planned time. Last is the end of a row of times that did not run, else 0.
	First, Last Millis
	Count       int64
}

// Cells returns the ledger of some flows in a grid: for each bar with rows, a cell for all of them
// and one for each outcome other than success. It hops from bar to bar within indexes, so a flow
// that runs every second costs little more than one that runs once a bar.
func (r *Reader) Cells(flowIDs []int64, grid Grid) ([]*Cell, error) {
	all, err := r.hop(flowIDs, grid, hopping{
		rows: r.indexed("runs", "runs_once") + " WHERE flow_id = hop.flow_id", statuses: "SELECT '' AS status", start: "@from", last: "0",
	})
	if err != nil {
		return nil, err
	}
	rows := r.indexed("runs", "runs_by_flow_status") +
		" WHERE flow_id = hop.flow_id AND finished_at > 0 AND status <> 'succeeded' AND status = hop.status"
	others, err := r.hop(flowIDs, grid, hopping{
		rows: rows,
		statuses: `SELECT 'failed' AS status UNION ALL SELECT 'interrupted' UNION ALL SELECT 'canceled'
			UNION ALL SELECT 'missed' UNION ALL SELECT 'skipped'`,
		// The row before the grid may be a span that reaches into it.
		start: `COALESCE((SELECT planned_at FROM (SELECT planned_at, last_planned_at FROM ` + rows + ` AND planned_at < @from
			ORDER BY planned_at DESC LIMIT 1) earlier WHERE last_planned_at >= @from), @from)`,
		last: "(SELECT last_planned_at FROM " + rows + " AND planned_at < " + hopEnd + " ORDER BY planned_at DESC LIMIT 1)",
	})
	return append(all, others...), err
}

// A hopping is the parts of a query for cells that depend on which rows it is about.
type hopping struct{ rows, statuses, start, last string }

// hopEnd is the end of the bar that holds hop.at.
const hopEnd = `(CASE WHEN hop.at < @from THEN @from
	WHEN hop.at - (hop.at - @from) % @width + @width > @to THEN @to
	ELSE hop.at - (hop.at - @from) % @width + @width END)`

func (r *Reader) hop(flowIDs []int64, grid Grid, h hopping) ([]*Cell, error) {
	firstFrom := func(instant string) string {
		return "(SELECT planned_at FROM " + h.rows + " AND planned_at >= " + instant + " AND planned_at < @to ORDER BY planned_at LIMIT 1)"
	}
	statement := `WITH RECURSIVE hop (flow_id, status, at) AS (
		SELECT flow_id, status, ` + firstFrom(h.start) + `
			FROM (SELECT id AS flow_id, status FROM flows, (` + h.statuses + `) statuses WHERE @flows) hop
		UNION ALL SELECT flow_id, status, ` + firstFrom(hopEnd) + ` FROM hop WHERE at IS NOT NULL)
		SELECT flow_id, status, at AS first, ` + h.last + ` AS last,
			(SELECT COUNT(*) FROM (SELECT 1 FROM ` + h.rows + ` AND planned_at >= hop.at
				AND planned_at < ` + hopEnd + ` ORDER BY planned_at LIMIT ` + fmt.Sprint(CellLimit) + `) counted) AS count
		FROM hop WHERE at IS NOT NULL`
	// Literals, because PostgreSQL cannot tell a parameter's type within arithmetic.
	literal := func(m Millis) any { return gorm.Expr(fmt.Sprint(int64(m))) }
	return scanAll[Cell](r.db.Raw(statement, map[string]any{
		"flows": r.among("id", flowIDs), "from": literal(grid.From), "to": literal(grid.To), "width": literal(grid.Width),
	}))
}

// UnfinishedCells returns a cell for each bar and status of the unfinished runs in some flows' lanes.
func (r *Reader) UnfinishedCells(flowIDs, lanes []int64, grid Grid, now Millis) ([]*Cell, error) {
	return scanAll[Cell](r.unfinishedRuns(now).Where(r.among("lane", lanes)).Where(r.among("flow_id", flowIDs)).
		Where("planned_at >= ? AND planned_at < ?", grid.From, grid.To).
		Select("flow_id, status, MIN(planned_at) AS first, COUNT(*) AS count").
		Group(fmt.Sprintf("flow_id, status, (planned_at - %d) / %d", grid.From, grid.Width)))
}

// SampleTriggers returns the live triggers or, if there are more than limit, at most that many from
// all over the table. Each then stands for weight triggers.
func (r *Reader) SampleTriggers(limit int) (triggers []*Trigger, weight float64, err error) {
	const live = "version_id > 0 AND NOT trial"
	var beyond []int64
	if err := r.db.Model(&Trigger{}).Where(live).Order("id").Offset(limit).Limit(1).Pluck("id", &beyond).Error; err != nil {
		return nil, 0, fmt.Errorf("sampling triggers: %w", err)
	}
	if len(beyond) == 0 {
		triggers, err = scanAll[Trigger](r.db.Where(live).Order("id"))
		return triggers, 1, err
	}
	var first, last int64
	err = r.db.Raw("SELECT (SELECT id FROM triggers WHERE "+live+" ORDER BY id LIMIT 1), (SELECT MAX(id) FROM triggers)").Row().Scan(&first, &last)
	if err != nil {
		return nil, 0, fmt.Errorf("sampling triggers: %w", err)
	}
	// One from each stretch of IDs, at an offset that no pattern among the flows lines up with.
	ids, offsets, span := make([]int64, limit), rand.New(rand.NewPCG(1, 1)), last-first+1
	for i := range ids {
		low, high := span*int64(i)/int64(limit), span*int64(i+1)/int64(limit)
		ids[i] = first + low + offsets.Int64N(max(high-low, 1))
	}
	triggers, err = scanAll[Trigger](r.db.Where(r.among("id", ids)).Where(live).Order("id"))
	return triggers, float64(span) / float64(limit), err
}
