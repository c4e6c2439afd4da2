package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// A RunFilter narrows the ledger. Its zero value matches every row.
type RunFilter struct {
	// FlowIDs costs a query for each flow.
	FlowIDs []int64
	// Status is one of Statuses, and Source one of Sources.
	Status ledger.Status
	Source ledger.Source
	// WithCatchUp makes the source Scheduled include CatchUp.
	WithCatchUp bool
	// From and To bound the planned time. To is excluded, and 0 is no bound.
	From, To ledger.Millis
}

func (f RunFilter) end() ledger.Millis { return cmp.Or(f.To, ledger.Forever) }

func (f RunFilter) admits(source ledger.Source) bool {
	return f.Source == "" || f.Source == source || f.WithCatchUp && f.Source == ledger.Scheduled && source == ledger.CatchUp
}

// A RunPosition is a place in the ledger's order. The zero value is its newest end.
type RunPosition struct {
	PlannedAt ledger.Millis
	ID        int64
}

// Position returns the row's place in the ledger's order.
func (r *Run) Position() RunPosition { return RunPosition{r.PlannedAt, r.ID} }

// Compare orders positions from old to new.
func (p RunPosition) Compare(other RunPosition) int {
	return cmp.Or(cmp.Compare(p.PlannedAt, other.PlannedAt), cmp.Compare(p.ID, other.ID))
}

// Runs returns up to limit matching rows that are older than a position, newest first.
// Last come the stretches that began before the range and reach into it.
func (r *Reader) Runs(filter RunFilter, before RunPosition, now ledger.Millis, limit int) ([]*Run, error) {
	found, err := r.runsBeginningIn(filter, before, now, limit)
	mayStretch := filter.Status == "" || filter.Status == ledger.Skipped || filter.Status == ledger.Missed
	if err != nil || len(found) == limit || filter.From == 0 || !mayStretch {
		return found, err
	}
	query := r.reachingIn(filter)
	if before.ID != 0 {
		query = query.Where("(planned_at < ? OR planned_at = ? AND id < ?)", before.PlannedAt, before.PlannedAt, before.ID)
	}
	// The sum keeps PostgreSQL from reading all older runs in order of time.
	earlier, err := scanAll[Run](query.Order("planned_at + 0 DESC, id DESC").Limit(limit - len(found)))
	return append(found, earlier...), err
}

// reachingIn finds the stretches that began before the filter's range and end in it or later.
func (r *Reader) reachingIn(filter RunFilter) *gorm.DB {
	index := "runs_stretches"
	if len(filter.FlowIDs) > 0 {
		index = "runs_flow_stretches"
	}
	query := r.db.Model(&Run{}).Table(r.indexed("runs", index)).
		Where("(count > 1 OR at_least) AND last_planned_at >= ? AND planned_at + 0 < ?", filter.From, filter.From)
	if filter.Status != "" {
		query = query.Where("status = ?", filter.Status)
	}
	filter.From = 0
	filter.To = 0
	return r.narrowRuns(query, filter)
}

// EachPage passes every matching row to visit, newest first and some at a time, until visit returns false.
func (r *Reader) EachPage(filter RunFilter, now ledger.Millis, visit func([]*Run) (more bool, err error)) error {
	const size = 1000
	var before RunPosition
	for {
		rows, err := r.Runs(filter, before, now, size)
		if err != nil || len(rows) == 0 {
			return err
		}
		before = rows[len(rows)-1].Position()
		last := len(rows) < size
		if more, err := visit(rows); err != nil || !more || last {
			return err
		}
	}
}

func (r *Reader) runsBeginningIn(filter RunFilter, before RunPosition, now ledger.Millis, limit int) ([]*Run, error) {
	if len(filter.FlowIDs) > 1 && !filter.Status.Unfinished() {
		return r.runsOfEachFlow(filter, before, now, limit)
	}
	var found []*Run
	if before.ID != 0 && (filter.To == 0 || before.PlannedAt < filter.To) {
		// A burst shares one planned time, and SQLite would scan all of it for a comparison of pairs.
		tied := filter
		tied.From = 0
		tied.To = 0
		query := r.matchingRuns(tied, now).Where("planned_at = ? AND id < ?", before.PlannedAt, before.ID)
		var err error
		found, err = scanAll[Run](query.Order("id DESC").Limit(limit))
		if err != nil || before.PlannedAt < filter.From {
			return nil, err
		}
		filter.To = before.PlannedAt
	}
	if len(found) == limit {
		return found, nil
	}
	order := "planned_at DESC, id DESC"
	if len(filter.FlowIDs) == 1 {
		order = "flow_id DESC, " + order
	}
	older, err := scanAll[Run](r.matchingRuns(filter, now).Order(order).Limit(limit - len(found)))
	return append(found, older...), err
}

func (r *Reader) runsOfEachFlow(filter RunFilter, before RunPosition, now ledger.Millis, limit int) ([]*Run, error) {
	var merged []*Run
	for _, id := range filter.FlowIDs {
		filter.FlowIDs = []int64{id}
		runs, err := r.runsBeginningIn(filter, before, now, limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, runs...)
		slices.SortFunc(merged, newestFirst)
		if len(merged) >= limit {
			filter.From = merged[limit-1].PlannedAt
			merged = merged[:limit]
		}
	}
	return merged, nil
}

func newestFirst(a, b *Run) int { return b.Position().Compare(a.Position()) }

// matchingRuns spells out the conditions of the partial indexes, which neither database infers from a parameter.
func (r *Reader) matchingRuns(filter RunFilter, now ledger.Millis) *gorm.DB {
	query := r.shownRuns(now).Table(r.indexed("runs", filter.index()))
	switch {
	case filter.Status.Unfinished():
		query = query.Where("finished_at = 0 AND "+shownStatus+" = ?", filter.Status)
	case filter.Status == ledger.Succeeded:
		query = query.Where("status = 'succeeded'")
	case filter.Status != "":
		query = query.Where("finished_at > 0 AND status <> 'succeeded' AND status = ?", filter.Status)
	}
	return r.narrowRuns(query, filter)
}

// narrowRuns applies all of a filter but its status.
func (r *Reader) narrowRuns(query *gorm.DB, filter RunFilter) *gorm.DB {
	switch {
	case filter.Source == ledger.Scheduled && filter.WithCatchUp:
		query = query.Where("source IN ('schedule', 'catch_up')")
	case filter.Source == ledger.Scheduled:
		query = query.Where("source = 'schedule'")
	case filter.Source != "":
		query = query.Where("source <> 'schedule' AND source = ?", filter.Source)
	}
	if len(filter.FlowIDs) == 1 {
		query = query.Where(r.ofFlow("?"), filter.FlowIDs[0])
	} else if len(filter.FlowIDs) > 1 {
		query = query.Where("flow_id IN ?", filter.FlowIDs)
	}
	if filter.From != 0 {
		query = query.Where("planned_at >= ?", filter.From)
	}
	if filter.To != 0 {
		query = query.Where("planned_at < ?", filter.To)
	}
	return query
}

// ofFlow is the condition for one flow's runs, for a query that orders by flow_id first. Were it an equality,
// PostgreSQL might search all runs in order of time, hoping to meet those of a flow that has hardly any.
func (r *Reader) ofFlow(id string) string {
	if r.postgres {
		return "flow_id = ANY(ARRAY[CAST(" + id + " AS BIGINT)])"
	}
	return "flow_id = " + id
}

// index names the narrowest index that holds every match.
func (f RunFilter) index() string {
	byFlow := len(f.FlowIDs) > 0
	byStatus := f.Status != "" && f.Status != ledger.Succeeded
	bySource := f.Source != "" && f.Source != ledger.Scheduled
	switch {
	case f.Status.Unfinished():
		return "runs_unfinished"
	case byFlow && byStatus:
		return "runs_by_flow_status"
	case byFlow && bySource:
		return "runs_by_flow_source"
	case byFlow:
		return "runs_once"
	case byStatus && bySource:
		return "runs_by_source_status"
	case byStatus:
		return "runs_by_status"
	case bySource:
		return "runs_by_source"
	}
	return "runs_by_time"
}

// indexed names a table with the index to use, for SQLite keeps no statistics to choose by.
// PostgreSQL takes no such hint, and would search a busy flow's whole history for its unfinished runs.
func (r *Reader) indexed(table, index string) string {
	if r.postgres && index == "runs_unfinished" {
		return "(SELECT * FROM runs WHERE finished_at = 0 OFFSET 0) AS runs"
	}
	if r.postgres {
		return table
	}
	return table + " INDEXED BY " + index
}

// RecentRuns returns up to each of the newest rows of these flows, newest first, with only what a summary shows.
func (r *Reader) RecentRuns(flowIDs []int64, now ledger.Millis, each int) ([]*Run, error) {
	const columns = "id, flow_id, version, trigger_name, slot, source, status, reason, count, at_least, planned_at, started_at, finished_at"
	newest := " FROM runs WHERE " + r.ofFlow("f.id") + " AND (hold_id = 0 OR due_at <= ?) ORDER BY flow_id DESC, planned_at DESC, slot DESC LIMIT ?"
	statement := "SELECT " + columns + " FROM runs WHERE id IN (SELECT r.id FROM flows f JOIN runs r ON r.id IN (SELECT id" + newest + ") WHERE ?)"
	if r.postgres {
		statement = "SELECT r.* FROM flows f, LATERAL (SELECT " + columns + newest + ") r WHERE ?"
	}
	runs, err := scanAll[Run](r.db.Raw(statement, now, each, r.among("f.id", flowIDs)))
	slices.SortFunc(runs, newestFirst)
	return runs, err
}

// RunsByID returns those of the rows that exist, newest first.
func (r *Reader) RunsByID(ids []int64, now ledger.Millis) ([]*Run, error) {
	runs, err := scanAll[Run](r.shownRuns(now).Where(r.among("id", ids)))
	slices.SortFunc(runs, newestFirst)
	return runs, err
}
