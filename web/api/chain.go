package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/internal/auth"
)

// A Chain is a flow's place among those that follow one another.
type Chain struct {
	After     []ChainLink `json:"after" doc:"The flows that its live triggers follow."`
	Followers []ChainLink `json:"followers" doc:"The flows whose live triggers follow it."`
	Waiting   []Wait      `json:"waiting" doc:"Its latest 20 hours and days that still lack a success."`
}

// A ChainLink is a neighbour in a chain.
type ChainLink struct {
	Flow  string        `json:"flow" doc:"Its slug."`
	Name  string        `json:"name"`
	Hitch history.Hitch `json:"hitch,omitempty" enum:"deleted,not published,paused" doc:"Why a flow that is followed will not succeed by itself."`
}

// A Wait is an hour or a day for which a trigger has yet to hear from some flows.
type Wait struct {
	Trigger    string      `json:"trigger"`
	Period     string      `json:"period" doc:"A date, or the instant at which an hour starts."`
	Succeeded  []LinkedRun `json:"succeeded"`
	WaitingFor []string    `json:"waiting_for" doc:"The slugs of the flows that have yet to succeed."`
	Until      Time        `json:"until" doc:"When it is recorded as missed."`
}

// A LinkedRun is a run of another flow.
type LinkedRun struct {
	Flow string `json:"flow"`
	ID   int64  `json:"id"`
}

func linkedRun(run history.LinkedRun) LinkedRun { return LinkedRun{Flow: run.Slug, ID: run.ID} }

func chainOf(chain history.Chain) Chain {
	link := func(l history.ChainLink) ChainLink { return ChainLink{Flow: l.Slug, Name: l.Name, Hitch: l.Hitch} }
	wait := func(w history.Wait) Wait {
		return Wait{Trigger: w.Trigger, Period: w.Period, Succeeded: each(w.Succeeded, linkedRun), WaitingFor: w.Lacking, Until: at(w.Until)}
	}
	return Chain{After: each(chain.After, link), Followers: each(chain.Followers, link), Waiting: each(chain.Waits, wait)}
}

// chainIfAny is nil for a flow that is in none.
func chainIfAny(chain history.Chain) *Chain {
	if chain.Empty() {
		return nil
	}
	return new(chainOf(chain))
}

func (s *server) chainRoutes() {
	handle(s, op{
		id: "getChain", route: "GET /flows/{slug}/chain", action: access.Read, narrow: access.BySlug,
		summary: "Get what a flow follows and waits for, and what follows it",
	}, func(ctx context.Context, who auth.Actor, in *OneFlow) (*reply[Chain], error) {
		chain, err := s.App.History.Chain(ctx, who, in.Slug)
		return ok(chainOf(chain), err)
	})
}
