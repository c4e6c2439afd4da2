package api

import (
	"context"

	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/zone"
)

// A Timeline is what one page of flows did and will do.
type Timeline struct {
	From       Time          `json:"from"`
	To         Time          `json:"to"`
	Flows      []TimelineRow `json:"flows"`
	NextCursor Cursor        `json:"next_cursor"`
	Busiest    []Crowd       `json:"busiest" doc:"The coming moments at which most triggers, of all flows, start together."`
	Estimated  bool          `json:"estimated" doc:"Their counts are scaled up from a sample."`
}

// A TimelineRow is one flow's marks, in order of time.
type TimelineRow struct {
	Slug  string `json:"slug"`
	Marks []Mark `json:"marks"`
	Chain *Chain `json:"chain,omitempty" doc:"Present if it follows other flows, or they follow it."`
}

// A Mark is the runs or planned times of one kind in about a hundredth of the span.
type Mark struct {
	Kind    string `json:"kind" doc:"A status or made_good in the past; planned, paused or frozen in the future."`
	First   Time   `json:"first"`
	Last    Time   `json:"last"`
	Count   int64  `json:"count"`
	AtLeast bool   `json:"at_least,omitempty" doc:"The count is a lower bound."`
}

// A Crowd is one moment and the triggers that start at it.
type Crowd struct {
	At    Time     `json:"at"`
	Count int      `json:"count"`
	Flows []string `json:"flows" doc:"The slugs of a few of them."`
}

func (s *server) timeline(ctx context.Context, who auth.Actor, in *struct {
	Span     string `query:"span" doc:"day, week or month; by default day."`
	From     string `query:"from" doc:"Where the span begins; by default a third of it is past."`
	Timezone string `query:"timezone" doc:"The zone of its days; by default UTC."`
	Search   string `query:"search" doc:"Words of a name or slug."`
	Tag      string `query:"tag"`
	Cursor   string `query:"cursor" doc:"The next_cursor of the page before."`
},
) (*reply[Timeline], error) {
	location, err := zone.Load(in.Timezone)
	if err != nil {
		return nil, problem.New("timezone", "%v", err)
	}
	t, err := s.App.History.Timeline(ctx, who, history.TimelineQuery{Span: in.Span, From: in.From, Search: in.Search, Tag: in.Tag, Cursor: in.Cursor, Zone: location})
	if err != nil {
		return nil, err
	}
	mark := func(m history.Mark) Mark { return Mark{m.Kind, at(m.First), at(m.Last), m.Count, m.AtLeast} }
	slug := func(f authoring.Head) string { return f.Slug }
	return ok(Timeline{
		From: at(t.Grid.From), To: at(t.Grid.To), NextCursor: Cursor(t.NextCursor), Estimated: t.Crowds.Estimated,
		Flows: each(t.Rows, func(row history.TimelineRow) TimelineRow {
			return TimelineRow{row.Slug, each(row.Marks, mark), chainIfAny(row.Chain)}
		}),
		Busiest: each(t.Crowds.Busiest, func(c history.Crowd) Crowd { return Crowd{at(c.At), c.Count, each(c.Flows, slug)} }),
	}, nil)
}
