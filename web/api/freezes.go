package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/auth"
)

// A Freeze is a planned stop.
type Freeze struct {
	Name       string   `json:"name"`
	From       Time     `json:"from"`
	Until      Time     `json:"until" doc:"The first moment at which things run again."`
	Timezone   string   `json:"timezone"`
	Tags       []string `json:"tags" doc:"With none, it stops all flows."`
	Note       string   `json:"note"`
	State      string   `json:"state" enum:"planned,active,ended"`
	UnusedTags []string `json:"unused_tags,omitempty" doc:"Those of its tags that no flow has."`
	SavedAt    Time     `json:"saved_at"`
	SavedBy    string   `json:"saved_by"`
}

// A FreezeList is the freezes in order of their start, with those that ended of late.
type FreezeList struct {
	Freezes []Freeze `json:"freezes"`
}

// A FreezeRequest plans a stop.
type FreezeRequest struct {
	From     string   `json:"from,omitempty" doc:"RFC 3339, a local date and time, or a date; by default now."`
	Until    string   `json:"until" doc:"The moment at which it ends, or its last day."`
	Timezone string   `json:"timezone,omitempty" doc:"The zone of dates and local times; by default UTC."`
	Tags     []string `json:"tags,omitempty" doc:"It stops the flows whose live version has any of these. Left out, it stops all."`
	Note     string   `json:"note,omitempty"`
}

// An OverrideRequest may have a run go ahead during a freeze.
type OverrideRequest struct {
	Override bool `json:"override,omitempty" doc:"Run even during a freeze, which is otherwise a 409."`
}

func freezeOf(f control.Freeze) Freeze {
	return Freeze{
		Name: f.Name, From: at(f.From), Until: at(f.Until), Timezone: f.Zone.String(), Tags: append([]string{}, f.Tags...), Note: f.Note,
		State: string(f.State), UnusedTags: f.UnusedTags, SavedAt: at(f.SavedAt), SavedBy: f.SavedBy,
	}
}

func freezeAnswer(f control.Freeze, err error) (*reply[Freeze], error) {
	if err != nil {
		return nil, err
	}
	return ok(freezeOf(f), nil)
}

func (s *server) freezeRoutes() {
	s.group("Freezes")
	handle(s, op{id: "listFreezes", route: "GET /freezes", action: access.Read, summary: "List freezes"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[FreezeList], error) {
			freezes, err := s.App.Control.Freezes(ctx, who)
			return ok(FreezeList{each(freezes, freezeOf)}, err)
		})
	handle(s, op{id: "getFreeze", route: "GET /freezes/{name}", action: access.Read, summary: "Get a freeze"},
		func(ctx context.Context, who auth.Actor, in *OneName) (*reply[Freeze], error) {
			return freezeAnswer(s.App.Control.Freeze(ctx, who, in.Name))
		})
	handle(s, op{
		id: "saveFreeze", route: "PUT /freezes/{name}", action: access.PauseAll, summary: "Plan or change a freeze",
		about: "Planned times within it are recorded as skipped, and queued runs wait for its end. A change counts from now on.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneName
		Body FreezeRequest
	},
	) (*reply[Freeze], error) {
		return freezeAnswer(s.App.Control.SaveFreeze(ctx, who, control.FreezeRequest{
			Name: in.Name, From: in.Body.From, Until: in.Body.Until, Timezone: in.Body.Timezone, Tags: in.Body.Tags, Note: in.Body.Note,
		}))
	})
	handle(s, op{
		id: "deleteFreeze", route: "DELETE /freezes/{name}", action: access.PauseAll, summary: "Call off or end a freeze",
		about: "Times that it has skipped are not made up.",
	}, byName(s.App.Control.DeleteFreeze))
}
