package api

import (
	"context"
	"fmt"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// A ReplacedDraft is unpublished work that another document took the place of.
type ReplacedDraft struct {
	ID         int64                 `json:"id,omitempty" doc:"Left out of a dry run."`
	Source     authoring.DraftSource `json:"source" enum:"editor,api,apply" doc:"How it had been saved."`
	SavedAt    Time                  `json:"saved_at"`
	SavedBy    string                `json:"saved_by"`
	ReplacedAt Time                  `json:"replaced_at"`
	ReplacedBy string                `json:"replaced_by"`
	Document   *flow.Document        `json:"document,omitempty" doc:"Only where one is asked for by its id."`
}

// A ReplacedDraftList is all that a flow keeps, newest first.
type ReplacedDraftList struct {
	Drafts []*ReplacedDraft `json:"drafts"`
}

// OneReplacedDraft is the path of an operation on a replaced draft.
type OneReplacedDraft struct {
	OneFlow
	OneID
}

func replacedDraftOf(d *authoring.ReplacedDraft) *ReplacedDraft {
	if d == nil {
		return nil
	}
	return &ReplacedDraft{
		ID: d.ID, Source: d.Source, Document: d.Document,
		SavedAt: Time{d.SavedAt}, SavedBy: d.SavedBy, ReplacedAt: Time{d.ReplacedAt}, ReplacedBy: d.ReplacedBy,
	}
}

func (s *server) replacedDraftRoutes() {
	handle(s, op{
		id: "listReplacedDrafts", route: "GET /flows/{slug}/replaced-drafts", action: access.Read, narrow: access.BySlug, summary: "List a flow's replaced drafts",
		about: fmt.Sprintf("A draft that is in no version is kept when a whole document replaces it: the latest %d from each source.", authoring.KeptDrafts),
	}, func(ctx context.Context, who auth.Actor, in *OneFlow) (*reply[ReplacedDraftList], error) {
		drafts, err := s.App.Flows.ReplacedDrafts(ctx, who, in.Slug)
		return ok(ReplacedDraftList{each(drafts, replacedDraftOf)}, err)
	})
	handle(s, op{id: "getReplacedDraft", route: "GET /flows/{slug}/replaced-drafts/{id}", action: access.Read, narrow: access.BySlug, summary: "Get a replaced draft"},
		func(ctx context.Context, who auth.Actor, in *OneReplacedDraft) (*reply[*ReplacedDraft], error) {
			draft, err := s.App.Flows.ReplacedDraft(ctx, who, in.Slug, in.ID)
			return ok(replacedDraftOf(draft), err)
		})
	handle(s, op{
		id: "restoreReplacedDraft", route: "POST /flows/{slug}/replaced-drafts/{id}/restore", action: access.EditFlow, narrow: access.BySlug,
		summary: "Make a replaced draft the draft again", about: "Nothing that fires changes, and the present draft is kept in turn.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneReplacedDraft
		IfMatch
	},
	) (*flowReply, error) {
		draft, err := s.App.Flows.ReplacedDraft(ctx, who, in.Slug, in.ID)
		if err != nil {
			return nil, err
		}
		return s.replaceDraft(ctx, who, in.Slug, authoring.Replacement{Document: *draft.Document, Revision: in.revision(), Source: authoring.FromEditor})
	})
	handle(s, op{id: "deleteReplacedDraft", route: "DELETE /flows/{slug}/replaced-drafts/{id}", action: access.EditFlow, narrow: access.BySlug, summary: "Delete a replaced draft"},
		func(ctx context.Context, who auth.Actor, in *OneReplacedDraft) (*none, error) {
			return nil, s.App.Flows.DeleteReplacedDraft(ctx, who, in.Slug, in.ID)
		})
}

func (s *server) replaceDraft(ctx context.Context, who auth.Actor, slug string, with authoring.Replacement) (*flowReply, error) {
	saved, kept, err := s.App.Flows.ReplaceDraft(ctx, who, slug, with)
	answer, err := flowAnswer(saved, preconditionFailed(err))
	answer.Body.ReplacedDraft = replacedDraftOf(kept)
	return answer, err
}
