package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/zone"
)

// TimelineRows is how many flows one page of the timeline has.
const TimelineRows = 25

// A TimelineSpan is how much time the timeline shows.
type TimelineSpan string

// The spans.
const (
	SpanDay   TimelineSpan = "day"
	SpanWeek  TimelineSpan = "week"
	SpanMonth TimelineSpan = "month"
)

// Each span has about a hundred bars, and by default a third of it is past.
var timelineSpans = map[TimelineSpan]struct {
	days      int
	bar, past time.Duration
}{
	SpanDay:   {1, 15 * time.Minute, 8 * time.Hour},
	SpanWeek:  {7, 2 * time.Hour, 48 * time.Hour},
	SpanMonth: {30, 8 * time.Hour, 240 * time.Hour},
}

// A TimelineQuery is a request for the timeline, as it was typed. Its zero value is the day around now.
type TimelineQuery struct {
	Span, From          string
	Search, Tag, Cursor string
	// Zone is that of the days, and of a From without an offset; by default UTC.
	Zone *time.Location
}

// A Timeline is what some flows did and will do.
type Timeline struct {
	Span TimelineSpan
	Grid ledger.Grid
	Now  ledger.Millis
	// Earlier and Later are where the spans on either side begin.
	Earlier, Later time.Time
	Rows           []TimelineRow
	NextCursor     string
	Crowds         Crowds
}

// A TimelineRow is one flow's marks, in order of time.
type TimelineRow struct {
	ListedFlow
	Marks []Mark
	Chain Chain
	// Freezes is the coming ones of a flow with a webhook, which has no planned times to show them by.
	Freezes ledger.Freezes
}

// The kinds of mark that are not a store.Status. Planned, expected, paused and frozen ones lie to the right of now.
// An expected run follows from planned runs of other flows, if those succeed.
const (
	MarkPlanned  = "planned"
	MarkExpected = "expected"
	MarkPaused   = "paused"
	MarkFrozen   = "frozen"
	MarkMadeGood = "made_good"
)

// A Mark is the runs or planned times of one kind in one bar of the grid.
type Mark struct {
	Kind        string
	First, Last ledger.Millis
	Count       int64
	// AtLeast says that there are more than were counted.
	AtLeast bool
}

// Timeline returns one page of flows with their past outcomes and planned runs.
func (s *Service) Timeline(ctx context.Context, who auth.Actor, query TimelineQuery) (*Timeline, error) {
	page, err := s.ListFlows(ctx, who, FlowQuery{Search: query.Search, Tag: query.Tag, Cursor: query.Cursor, Limit: TimelineRows})
	if err != nil {
		return nil, err
	}
	t, err := query.frame(s.Now())
	if err != nil {
		return nil, err
	}
	t.NextCursor = page.NextCursor
	return t, s.store.Snapshot(ctx, func(r *store.Reader) error {
		ahead, err := s.lookAhead(r, t.Grid, t.Now)
		if err != nil {
			return err
		}
		if err := t.fillRows(r, page.Flows, ahead, s.forecastChains(r, who, ahead)); err != nil {
			return err
		}
		if err := t.addChains(r, who); err != nil {
			return err
		}
		// Crowds are of all flows.
		if who.Reach != nil {
			return nil
		}
		t.Crowds, err = ahead.crowds(r)
		return err
	})
}

func (q TimelineQuery) frame(now time.Time) (*Timeline, error) {
	var problems problem.List
	loc := cmp.Or(q.Zone, time.UTC)
	t := &Timeline{Now: ledger.At(now), Span: cmp.Or(usecase.OneOf("span", q.Span, []TimelineSpan{SpanDay, SpanWeek, SpanMonth}, &problems), SpanDay)}
	span := timelineSpans[t.Span]
	wall := zone.Wall(now, loc).Add(-span.past).Truncate(time.Hour)
	if t.Span != SpanDay {
		wall = wall.Truncate(24 * time.Hour)
	}
	if strings.TrimSpace(q.From) != "" {
		from, err := schedule.ParseTime(q.From, loc)
		if err != nil {
			problems.Add("from", "%v", err)
		}
		wall = zone.Wall(from, loc)
	}
	from, _ := zone.Resolve(wall, loc)
	t.Earlier, _ = zone.Resolve(wall.AddDate(0, 0, -span.days), loc)
	t.Later, _ = zone.Resolve(wall.AddDate(0, 0, span.days), loc)
	t.Grid = ledger.Grid{From: ledger.At(from), To: ledger.At(t.Later), Width: ledger.Millis(span.bar.Milliseconds())}
	if problems == nil && (t.Grid.From <= 0 || t.Grid.To <= t.Grid.From) {
		problems.Add("from", "Choose a later day.")
	}
	return t, problems.Err()
}

func (t *Timeline) fillRows(r *store.Reader, flows []ListedFlow, ahead outlook, chained *chainForecast) error {
	t.Rows = make([]TimelineRow, len(flows))
	rows := map[int64]*TimelineRow{}
	ids := make([]int64, len(flows))
	lanes := []int64{0}
	for i, f := range flows {
		t.Rows[i].ListedFlow = f
		t.Rows[i].Freezes = ahead.freezesOfDeliveries(f)
		rows[f.ID] = &t.Rows[i]
		ids[i] = f.ID
	}
	triggers, err := r.Triggers(ids...)
	if err != nil {
		return err
	}
	planned := map[int64][]Mark{}
	for _, trigger := range triggers {
		lanes = append(lanes, trigger.OwnLane(), store.Backfills.Of(trigger.ID))
		if live, ok := ahead.plan(trigger, rows[trigger.FlowID].Document); ok {
			planned[trigger.FlowID] = append(planned[trigger.FlowID], ahead.marks(live)...)
		}
		planned[trigger.FlowID] = append(planned[trigger.FlowID], chained.marks(trigger, rows[trigger.FlowID].Document)...)
	}
	past := t.Grid
	past.To = min(past.To, t.Now+1)
	cells, err := r.Cells(ids, lanes, past, t.Now)
	for _, c := range cells {
		mark := Mark{Kind: string(c.Status), First: c.First, Last: c.Last, Count: c.Count, AtLeast: c.AtLeast}
		if c.MadeGood {
			mark.Kind = MarkMadeGood
		}
		rows[c.FlowID].Marks = append(rows[c.FlowID].Marks, mark)
	}
	for id, row := range rows {
		row.Marks = append(row.Marks, planned[id]...)
		slices.SortStableFunc(row.Marks, func(a, b Mark) int { return cmp.Compare(a.First, b.First) })
	}
	return cmp.Or(err, r.Failure())
}
