package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// A Flow is a flow with its documents and the state of its live triggers.
type Flow struct {
	FlowHead
	Draft         flow.Document  `json:"draft"`
	Live          *flow.Document `json:"live,omitempty" doc:"The published document."`
	Triggers      []Trigger      `json:"triggers"`
	TrialUntil    Time           `json:"trial_until" doc:"When the trial of the draft pauses itself, if it is on."`
	ReplacedDraft *ReplacedDraft `json:"replaced_draft,omitempty" doc:"After a save: the unpublished draft that it replaced, which can be restored."`
}

// A FlowHead is what a flow has in a list too.
type FlowHead struct {
	Slug        string          `json:"slug"`
	Name        string          `json:"name"`
	State       authoring.State `json:"state" enum:"live,paused,draft" doc:"It is paused by a pause of its own, of all its triggers, or of everything."`
	Revision    int64           `json:"revision" doc:"Counts changes to the draft. It is the ETag."`
	Version     int64           `json:"version" doc:"The live version, or 0 before the first publish."`
	Unpublished bool            `json:"unpublished" doc:"The draft differs from the live version."`
	Pause       *Pause          `json:"pause,omitempty"`
	SavedAt     Time            `json:"saved_at"`
	SavedBy     string          `json:"saved_by"`
}

// A Trigger is the state of a live trigger.
type Trigger struct {
	ID            string `json:"id"`
	Summary       string `json:"summary"`
	NextAt        Time   `json:"next_at" doc:"Its next time, unless a pause stops that."`
	LastFireAt    Time   `json:"last_fire_at"`
	LastSuccessAt Time   `json:"last_success_at"`
	Pause         *Pause `json:"pause,omitempty"`
	Fault         string `json:"fault,omitempty" doc:"Why it is set aside."`
}

func headOf(f authoring.Head, state authoring.State) FlowHead {
	return FlowHead{
		Slug: f.Slug, Name: f.Name, State: state, Revision: f.Revision, Version: f.LiveNumber,
		Unpublished: f.Differs, Pause: pauseOf(f.Pause), SavedAt: at(f.SavedAt), SavedBy: f.SavedBy,
	}
}

type flowReply struct {
	ETag string `header:"ETag"`
	Body Flow
}

func flowAnswer(f authoring.Flow, err error) (*flowReply, error) {
	body := Flow{FlowHead: headOf(f.Head, f.State), Draft: f.Draft, Live: f.Live, TrialUntil: at(f.TrialUntil)}
	body.Triggers = each(orZero(f.Live).Triggers, func(written flow.Trigger) Trigger { return triggerOf(f, written) })
	return &flowReply{ETag: `"` + strconv.FormatInt(f.Revision, 10) + `"`, Body: body}, err
}

func triggerOf(f authoring.Flow, written flow.Trigger) Trigger {
	t := f.Triggers[written.ID]
	return Trigger{
		ID: written.ID, Summary: written.Summary(), NextAt: at(t.NextAt), LastFireAt: at(t.LastFireAt),
		LastSuccessAt: at(t.LastSuccessAt), Pause: pauseOf(t.Pause), Fault: t.Fault,
	}
}

// flowAfter answers with a flow as a change left it, unless that failed.
func (s *server) flowAfter(ctx context.Context, who auth.Actor, slug string, err error) (*flowReply, error) {
	if err != nil {
		return nil, err
	}
	return flowAnswer(s.App.Flows.Flow(ctx, who, slug))
}

// OneFlow is the path of an operation on a flow.
type OneFlow struct {
	Slug string `path:"slug"`
}

// IfMatch makes a request depend on what the caller last saw.
type IfMatch struct {
	ETag string `header:"If-Match" doc:"The ETag last seen. The answer is 412 if someone has saved since."`
}

// tag takes a weak one too, since a proxy that compresses marks them so.
func (m IfMatch) tag() string { return strings.Trim(strings.TrimPrefix(m.ETag, "W/"), `"`) }

// revision is the one that the header asks for. A tag that was never given out matches no draft.
func (m IfMatch) revision() int64 {
	if m.ETag == "" || m.ETag == "*" {
		return authoring.AnyRevision
	}
	revision, err := strconv.ParseInt(m.tag(), 10, 64)
	if err != nil || revision < 1 {
		return 1 << 62
	}
	return revision
}

func preconditionFailed(err error) error {
	if errors.Is(err, refusal.ErrConflict) {
		return newError(http.StatusPreconditionFailed, err.Error())
	}
	return err
}

func (s *server) flowRoutes() {
	s.group("Flows")
	handle(s, op{id: "listFlows", route: "GET /flows", action: access.Read, narrow: access.ByUseCase, summary: "List flows"}, s.listFlows)
	handle(s, op{id: "getFlow", route: "GET /flows/{slug}", action: access.Read, narrow: access.BySlug, summary: "Get a flow"},
		func(ctx context.Context, who auth.Actor, in *OneFlow) (*flowReply, error) {
			return flowAnswer(s.App.Flows.Flow(ctx, who, in.Slug))
		})
	s.takesDocument(handle(s, op{
		id: "saveFlow", route: "PUT /flows/{slug}", action: access.EditFlow, narrow: access.BySlug, summary: "Save a flow's draft",
		about: "Creates the flow if need be. Nothing that fires changes, and a draft may hold errors. " +
			"Only an admin can change a flow that has a command step, or uses a secret that is not open to editors.",
	}, s.saveFlow))
	handle(s, op{
		id: "deleteFlow", route: "DELETE /flows/{slug}", action: access.EditFlow, narrow: access.BySlug, summary: "Delete a flow",
		about: "Removes its schedules and cancels its unfinished runs.",
	}, func(ctx context.Context, who auth.Actor, in *OneFlow) (*none, error) {
		return nil, s.App.Flows.DeleteFlow(ctx, who, in.Slug)
	})
	s.triggerRoutes()
	s.chainRoutes()
	s.versionRoutes()
	s.replacedDraftRoutes()
}

func (s *server) takesDocument(operation *huma.Operation) {
	takes(operation, s.documentSchema(), "application/json", "application/yaml")
}

func (s *server) documentSchema() *huma.Schema {
	return s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[flow.Document](), true, "")
}

func (s *server) saveFlow(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	IfMatch
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Only create: the answer is 412 if the flow exists."`
	RawBody     []byte
},
) (*flowReply, error) {
	document, err := flow.Parse(in.RawBody)
	if err != nil {
		return nil, err
	}
	revision := in.revision()
	if in.IfNoneMatch != "" {
		revision = authoring.NewFlow
	} else if in.ETag == "*" {
		if _, err := s.App.Flows.Flow(ctx, who, in.Slug); err != nil {
			return nil, err
		}
	}
	return s.replaceDraft(ctx, who, in.Slug, authoring.Replacement{Document: document, Revision: revision, Source: authoring.FromAPI})
}
