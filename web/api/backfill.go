package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// A BackfillRequest is a range of past times, both ends included.
type BackfillRequest struct {
	Trigger string            `json:"trigger,omitempty" doc:"A schedule's id; by default the first."`
	From    Time              `json:"from"`
	To      Time              `json:"to"`
	Include []control.GapKind `json:"include,omitempty" doc:"Other times to run too: days_off, expired or before_first_publish."`
	Inputs  InputValues       `json:"inputs,omitempty" doc:"Values for the flow's inputs, in place of the trigger's."`
	DryRun  bool              `json:"dry_run,omitempty" doc:"Only list the times."`
}

// A Backfill is the times that were queued, or would be.
type Backfill struct {
	ID       int64                   `json:"id,omitempty" doc:"The id of its first run. Left out if nothing was queued."`
	Trigger  string                  `json:"trigger"`
	Count    int                     `json:"count"`
	Times    []Time                  `json:"times"`
	Optional map[control.GapKind]int `json:"optional" doc:"How many times of the range run only if included, by kind. 10,001 stands for more than 10,000."`
}

// A BackfillProgress counts a backfill's runs.
type BackfillProgress struct {
	Total  int64                   `json:"total"`
	Done   int64                   `json:"done"`
	Counts map[ledger.Status]int64 `json:"counts" doc:"By status."`
}

func (s *server) backfillRoutes() {
	handle(s, op{
		id: "backfill", route: "POST /flows/{slug}/backfill", onlyReads: dryRunInBody, action: access.RunFlow, narrow: access.BySlug, summary: "Run the planned times that have no success",
		about: "They run oldest first and one at a time, on the live version. At most 10,000.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		Body BackfillRequest
	},
	) (*reply[Backfill], error) {
		result, err := s.App.Control.Backfill(ctx, who, in.Slug, control.BackfillRequest{
			Trigger: in.Body.Trigger, From: in.Body.From.Time, To: in.Body.To.Time, Include: in.Body.Include, DryRun: in.Body.DryRun,
			Inputs: in.Body.Inputs,
		})
		return ok(Backfill{ID: result.ID, Trigger: result.Trigger, Count: len(result.Times), Times: each(result.Times, timeOf), Optional: result.Optional}, err)
	})
	handle(s, op{id: "cancelBackfill", route: "POST /backfills/{id}/cancel", action: access.RunFlow, narrow: access.ByUseCase, summary: "Cancel what is left of a backfill"},
		byID(s.App.Control.CancelBackfill))
	handle(s, op{id: "getBackfill", route: "GET /flows/{slug}/backfills/{id}", action: access.Read, narrow: access.BySlug, summary: "See how far a backfill has come"},
		s.backfillProgress)
}

func (s *server) backfillProgress(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	OneID
},
) (*reply[BackfillProgress], error) {
	f, err := s.App.Flows.Flow(ctx, who, in.Slug)
	if err != nil {
		return nil, err
	}
	progress, err := s.App.History.BackfillProgress(ctx, who, f, in.ID)
	if err != nil {
		return nil, err
	}
	return ok(BackfillProgress{Total: progress.Total, Done: progress.Done, Counts: progress.Counts}, nil)
}
