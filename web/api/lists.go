package api

import (
	"cmp"
	"context"

	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
)

// A ListedFlow is a flow at a glance.
type ListedFlow struct {
	FlowHead
	Tags           []string      `json:"tags"`
	Schedule       []string      `json:"schedule" doc:"Each trigger in words: the live ones or, before the first publish, the draft's."`
	NextAt         Time          `json:"next_at"`
	LastFireAt     Time          `json:"last_fire_at"`
	LastStatus     ledger.Status `json:"last_status,omitempty"`
	Troubled       bool          `json:"troubled" doc:"It has yet to recover from a failure, an interruption, a miss or an alert, or a trigger is set aside."`
	Trouble        string        `json:"trouble,omitempty" doc:"What is wrong."`
	PausedTriggers int           `json:"paused_triggers" doc:"How many of its triggers have a pause of their own."`
}

// A FlowPage is some flows, by slug.
type FlowPage struct {
	Flows      []ListedFlow `json:"flows"`
	NextCursor Cursor       `json:"next_cursor"`
}

// A RunPage is some rows of the ledger, newest first.
type RunPage struct {
	Runs       []ListedRun `json:"runs"`
	NextCursor Cursor      `json:"next_cursor"`
}

// A RunFilter narrows the ledger.
type RunFilter struct {
	Flow   string `query:"flow" doc:"A flow's slug."`
	Source string `query:"source" doc:"schedule, catch_up, manual, backfill, trial, webhook, after or monitor."`
	From   string `query:"from" doc:"The earliest planned time."`
	To     string `query:"to" doc:"The end of the range, which is left out."`
}

func (f RunFilter) query() history.RunQuery {
	return history.RunQuery{Flow: f.Flow, Source: f.Source, From: f.From, To: f.To}
}

// A RunSelection is a RunFilter for rows, which may also be chosen by status.
type RunSelection struct {
	Status string `query:"status" doc:"queued, running, waiting, succeeded, failed, canceled, interrupted, skipped or missed."`
	RunFilter
}

func (s RunSelection) query() history.RunQuery {
	query := s.RunFilter.query()
	query.Status = s.Status
	return query
}

func (s *server) listFlows(ctx context.Context, who auth.Actor, in *struct {
	Search string `query:"search" doc:"Words of a name or slug."`
	Tag    string `query:"tag"`
	State  string `query:"state" doc:"live, paused, draft, trouble, or operators for those that operators may run. A flow with a paused trigger counts as paused."`
	Page
},
) (*reply[FlowPage], error) {
	page, err := s.App.History.ListFlows(ctx, who, history.FlowQuery{Search: in.Search, Tag: in.Tag, State: in.State, Cursor: in.Cursor, Limit: in.Limit})
	if err != nil {
		return nil, err
	}
	return ok(FlowPage{NextCursor: Cursor(page.NextCursor), Flows: each(page.Flows, func(f history.ListedFlow) ListedFlow {
		listed := ListedFlow{
			FlowHead: headOf(f.Head, f.State), Tags: append([]string{}, f.Tags...), Schedule: each(f.Document.Triggers, flow.Trigger.Summary),
			NextAt: at(f.NextAt), LastFireAt: at(f.LastFireAt), Troubled: f.Troubled,
			Trouble: cmp.Or(f.Fault, f.Trouble), PausedTriggers: f.PausedTriggers,
		}
		if len(f.Recent) > 0 {
			listed.LastStatus = f.Recent[0].Status
		}
		return listed
	})}, nil)
}

func (s *server) listRuns(ctx context.Context, who auth.Actor, in *struct {
	RunSelection
	Page
},
) (*reply[RunPage], error) {
	query := in.query()
	query.Cursor = in.Cursor
	query.Limit = in.Limit
	page, err := s.App.History.ListRuns(ctx, who, query)
	if err != nil {
		return nil, err
	}
	runs := each(page.Runs, rowOfList)
	return ok(RunPage{Runs: runs, NextCursor: Cursor(page.NextCursor)}, nil)
}
