package editor

import (
	"errors"
	"slices"
	"strconv"

	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/templates"
	"belfry/web/site"
)

// replaceDraft puts a whole document in the draft's place, and tells the news and what became of the old draft.
func (r *flowRequest) replaceDraft(doc flow.Document, news string) error {
	if r.stale {
		_ = r.overtaken() // it only tells the user
		return r.answer()
	}
	saved, kept, err := r.App.Flows.ReplaceDraft(r.ctx, r.who, r.flow.Slug, authoring.Replacement{Document: doc, Revision: r.flow.Revision, Source: authoring.FromEditor})
	if errors.Is(err, refusal.ErrConflict) {
		return errRaced
	}
	if err != nil {
		return err
	}
	r.flow = saved
	r.panel = panel{}
	if kept != nil {
		news += " What it replaced is kept under Versions."
	}
	site.Toast(r.c, "%s", news)
	return r.answer()
}

// replacedDrafts lists them for the Versions tab. One is selected if the address names it, or if there is no version to show.
func (r *flowRequest) replacedDrafts() (list templates.ReplacedDraftList, err error) {
	list.Drafts, err = r.App.Flows.ReplacedDrafts(r.ctx, r.who, r.flow.Slug)
	if err != nil || len(list.Drafts) == 0 {
		return list, err
	}
	i := slices.IndexFunc(list.Drafts, func(d *authoring.ReplacedDraft) bool { return templates.ReplacedDraftNode(d.ID) == string(r.node) })
	if i < 0 && r.flow.LiveNumber > 0 {
		return list, nil
	}
	list.Selected, err = r.App.Flows.ReplacedDraft(r.ctx, r.who, r.flow.Slug, list.Drafts[max(i, 0)].ID)
	if err != nil {
		return list, err
	}
	list.Changes = diff.Between(r.flow.Draft, *list.Selected.Document)
	list.Barred = r.App.Flows.Rights(r.ctx, r.who).Change(r.flow, *list.Selected.Document)
	return list, nil
}

func (r *flowRequest) chosenReplacedDraft() int64 {
	id, _ := strconv.ParseInt(r.argument("draft"), 10, 64) // none has the ID 0
	return id
}

func (r *flowRequest) restoreReplacedDraft() error {
	draft, err := r.App.Flows.ReplacedDraft(r.ctx, r.who, r.flow.Slug, r.chosenReplacedDraft())
	if err != nil {
		return err
	}
	r.tab = editorTab
	r.node = ""
	return r.replaceDraft(*draft.Document, "The draft is restored.")
}

func (r *flowRequest) askDeleteReplacedDraft() error {
	r.dialog = templates.DeleteReplacedDraftDialog(r.chosenReplacedDraft())
	return r.answer()
}

// deleteReplacedDraft is content if the draft has gone already, as after a second click.
func (r *flowRequest) deleteReplacedDraft() error {
	err := r.App.Flows.DeleteReplacedDraft(r.ctx, r.who, r.flow.Slug, r.chosenReplacedDraft())
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return err
	}
	r.node = ""
	return r.answer()
}
