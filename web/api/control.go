package api

import (
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// A Pause is one that is in force.
type Pause struct {
	Since Time   `json:"since"`
	Until Time   `json:"until" doc:"Null for a pause that lasts until someone resumes."`
	Note  string `json:"note"`
	By    string `json:"by"`
}

func pauseOf(p ledger.Pause) *Pause {
	if p.Until == 0 {
		return nil
	}
	pause := &Pause{Since: at(p.At), Note: p.Note, By: p.By}
	if p.Until != ledger.Forever {
		pause.Until = at(p.Until)
	}
	return pause
}

// A PauseAllRequest may give a note and an end.
type PauseAllRequest struct {
	Note  string `json:"note,omitempty"`
	Until Time   `json:"until,omitzero" doc:"When the pause ends by itself."`
}

// A ResumeRequest may name one trigger.
type ResumeRequest struct {
	Trigger string `json:"trigger,omitempty" doc:"A trigger's id. Left out, the whole flow is meant."`
}

// A PauseRequest may also name one trigger.
type PauseRequest struct {
	ResumeRequest
	PauseAllRequest
}

// A GlobalPause says whether everything is paused.
type GlobalPause struct {
	Paused bool   `json:"paused"`
	Pause  *Pause `json:"pause,omitempty"`
}

// A TrialRequest switches the firing of a draft.
type TrialRequest struct {
	On bool `json:"on"`
}

func (r PauseAllRequest) request() control.PauseRequest {
	return control.PauseRequest{Note: r.Note, Until: r.Until.Truncate(time.Millisecond)}
}

func (s *server) controlRoutes() {
	s.group("Pausing and trials")
	handle(s, op{
		id: "pauseFlow", route: "POST /flows/{slug}/pause", action: access.Pause, narrow: access.BySlug, summary: "Pause a flow or one trigger",
		about: "Planned times are recorded as skipped, and queued runs are held.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		Body *PauseRequest
	},
	) (*flowReply, error) {
		body := orZero(in.Body)
		return s.flowAfter(ctx, who, in.Slug, s.App.Control.Pause(ctx, who, in.Slug, body.Trigger, body.request()))
	})
	handle(s, op{
		id: "resumeFlow", route: "POST /flows/{slug}/resume", action: access.Pause, narrow: access.BySlug, summary: "Resume a flow or one trigger",
		about: "Times that were passed over are not made up.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		Body *ResumeRequest
	},
	) (*flowReply, error) {
		return s.flowAfter(ctx, who, in.Slug, s.App.Control.Resume(ctx, who, in.Slug, orZero(in.Body).Trigger))
	})
	handle(s, op{
		id: "setTrial", route: "PUT /flows/{slug}/trial", action: access.EditFlow, narrow: access.BySlug, summary: "Let the draft fire, or stop it",
		about: "A trial pauses itself after 15 minutes without a save or a manual run.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneFlow
		Body TrialRequest
	},
	) (*flowReply, error) {
		return s.flowAfter(ctx, who, in.Slug, s.App.Flows.SetTrial(ctx, who, in.Slug, in.Body.On))
	})
	handle(s, op{id: "getPause", route: "GET /pause", action: access.Read, narrow: access.OfNoFlow, summary: "See whether everything is paused"},
		func(ctx context.Context, _ auth.Actor, _ *none) (*reply[GlobalPause], error) {
			return s.globalPauseAfter(ctx, nil)
		})
	handle(s, op{id: "pauseAll", route: "POST /pause", action: access.PauseAll, summary: "Pause everything"},
		func(ctx context.Context, who auth.Actor, in *struct{ Body *PauseAllRequest }) (*reply[GlobalPause], error) {
			return s.globalPauseAfter(ctx, s.App.Control.PauseAll(ctx, who, orZero(in.Body).request()))
		})
	handle(s, op{
		id: "resumeAll", route: "POST /resume", action: access.PauseAll, summary: "Resume everything",
		about: "Flows and triggers with a pause of their own stay paused.",
	}, func(ctx context.Context, who auth.Actor, _ *none) (*reply[GlobalPause], error) {
		return s.globalPauseAfter(ctx, s.App.Control.ResumeAll(ctx, who))
	})
}

func (s *server) globalPauseAfter(ctx context.Context, err error) (*reply[GlobalPause], error) {
	if err != nil {
		return nil, err
	}
	pause, err := s.App.GlobalPause(ctx)
	return ok(GlobalPause{Paused: pause.Until != 0, Pause: pauseOf(pause)}, err)
}
