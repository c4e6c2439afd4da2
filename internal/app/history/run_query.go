package history

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// The values of RunQuery.Range that are not durations.
const (
	AllTime     = "all"
	CustomRange = "custom"
)

// mostMatchingFlows bounds a search by part of a name, which costs a query for each flow.
const mostMatchingFlows = 10

// A RunQuery is a request for rows of the ledger, as it was typed. Its zero value is the newest of all.
type RunQuery struct {
	Flow, Status, Source string
	// Range is a duration that ends now, AllTime, or CustomRange. From and To apply without one, or with CustomRange.
	Range, From, To string
	Cursor          string
	Limit           int

	// Zone is that of a From or To without an offset; by default UTC.
	Zone *time.Location
	// Loose lets Flow be words of a name, and makes the source schedule include catch_up.
	Loose bool
	// TriggerZones asks for ListedRun.Zone.
	TriggerZones bool
	// Shown asks for these rows in place of the newest, so that a list that is being read stays in place.
	Shown []int64
}

// A runSelection is a RunQuery that has been checked.
type runSelection struct {
	filter store.RunFilter
	before store.RunPosition
	limit  int
}

func (q RunQuery) check(r *store.Reader, reach *auth.Reach, now ledger.Millis) (runSelection, error) {
	var problems problem.List
	s := runSelection{limit: usecase.PageLimit(q.Limit, &problems), before: runCursor(q.Cursor, &problems), filter: store.RunFilter{
		Status: usecase.OneOf("status", q.Status, ledger.Statuses, &problems),
		Source: usecase.OneOf("source", q.Source, ledger.Sources, &problems), WithCatchUp: q.Loose,
	}}
	s.filter.From, s.filter.To = q.span(now, &problems)
	var err error
	if s.filter.FlowIDs, err = q.flowIDs(r, reach, now, &problems); err != nil {
		return s, err
	}
	if from := s.filter.From; from != 0 && q.isRecent() {
		// The list begins where the chart's first bar does, so that the figures count its rows.
		if grid, ok := untilNow(s.filter, now).Grid(now); ok {
			s.filter.From = grid.From
		}
	}
	return s, problems.Err()
}

func untilNow(filter store.RunFilter, now ledger.Millis) store.RunFilter {
	filter.To = cmp.Or(filter.To, now+1)
	return filter
}

func runCursor(cursor string, problems *problem.List) store.RunPosition {
	cursor = strings.TrimSpace(cursor)
	if cursor == "" {
		return store.RunPosition{}
	}
	first, second, _ := strings.Cut(cursor, "_")
	at, _ := strconv.ParseInt(first, 10, 64)
	id, err := strconv.ParseInt(second, 10, 64)
	if err != nil || at <= 0 || id <= 0 {
		problems.Add("cursor", "%q is not a cursor that this list gave. Leave it out to start from the newest run.", cursor)
	}
	return store.RunPosition{PlannedAt: ledger.Millis(at), ID: id}
}

func (q RunQuery) rangeName() string { return strings.ToLower(strings.TrimSpace(q.Range)) }

func (q RunQuery) isRecent() bool {
	return !slices.Contains([]string{"", AllTime, CustomRange}, q.rangeName())
}

func (q RunQuery) span(now ledger.Millis, problems *problem.List) (from, to ledger.Millis) {
	if q.rangeName() == AllTime {
		return 0, 0
	}
	if q.isRecent() {
		length, err := schedule.ParseDuration(q.Range)
		if err != nil || length <= 0 {
			problems.Add("range", "%q is not a length of time such as 24h or 7d, nor %q.", q.Range, AllTime)
		}
		return max(now.Add(-length), 0), 0
	}
	bound := func(path, text string, parse func(string, *time.Location) (time.Time, error)) ledger.Millis {
		text = strings.TrimSpace(text)
		if text == "" || strings.EqualFold(text, "now") {
			return 0
		}
		at, err := parse(text, cmp.Or(q.Zone, time.UTC))
		if err != nil {
			problems.Add(path, "%v", err)
			return 0
		}
		return max(ledger.At(at), 1)
	}
	from = bound("from", q.From, schedule.ParseTime)
	to = bound("to", q.To, parseExcludedEnd)
	if to != 0 && to <= from {
		problems.Add("to", "The end of the range must be after its start.")
	}
	return from, to
}

// parseExcludedEnd is ParseRangeEnd for a range that leaves its end out, so a bare date gives the next midnight.
func parseExcludedEnd(text string, zone *time.Location) (time.Time, error) {
	end, err := ParseRangeEnd(text, zone)
	if start, _ := schedule.ParseTime(text, zone); err == nil && end.After(start) {
		end = end.Add(time.Millisecond)
	}
	return end, err
}

// ParseRangeEnd reads a time as schedule.ParseTime does, except that a bare date is the end of that day.
func ParseRangeEnd(text string, zone *time.Location) (time.Time, error) {
	// Only a bare date can take a time of day.
	if end, err := schedule.ParseTime(text+" 23:59:59.999", zone); err == nil {
		return end, nil
	}
	return schedule.ParseTime(text, zone)
}

func (q RunQuery) flowIDs(r *store.Reader, reach *auth.Reach, now ledger.Millis, problems *problem.List) ([]int64, error) {
	text := strings.TrimSpace(q.Flow)
	if text == "" {
		return reach.Only(), nil
	}
	exact, err := r.Flow(strings.ToLower(text))
	switch {
	case err == nil && reach.Has(exact.ID):
		return []int64{exact.ID}, nil
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return nil, err
	case !q.Loose:
		problems.Add("flow", "There is no flow %q.", text)
		return nil, nil
	}
	found, err := r.Flows(store.FlowFilter{Search: text, Only: reach.Only()}, "", now, mostMatchingFlows+1)
	if len(found) == 0 {
		problems.Add("flow", "No flow matches %q.", text)
	} else if len(found) > mostMatchingFlows {
		problems.Add("flow", "More than %d flows match %q, such as %s and %s. Type more of the name.", mostMatchingFlows, text, found[0].Slug, found[1].Slug)
	}
	return flowIDs(found), err
}

func flowIDs(flows []*store.Flow) []int64 {
	ids := make([]int64, len(flows))
	for i, flow := range flows {
		ids[i] = flow.ID
	}
	return ids
}
