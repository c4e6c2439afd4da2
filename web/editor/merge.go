package editor

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/flowform"
	"belfry/internal/flow/merge"
	"belfry/templates"
	"belfry/web/site"
)

var errOldPage = echo.NewHTTPError(http.StatusConflict, "The draft has changed since this page was loaded. Copy what you typed, and load the page again.")

// readBase finds out which document the page shows. The page sends it whole, so any replica can merge.
func (r *flowRequest) readBase() {
	draft := r.flow.Draft
	r.base = &draft
	sent := r.c.FormValue("base")
	if sent == string(draft.JSON()) || r.readOnly() {
		return
	}
	base, err := flow.Parse([]byte(sent))
	if err == nil {
		r.base = &base
	} else if r.stale {
		r.base = nil
	}
}

// shown is the document that the page stands for once it has the answer.
func (r *flowRequest) shown() flow.Document {
	if r.panel.Base != nil {
		return *r.panel.Base
	}
	return r.flow.Draft
}

// savePanel merges what the panel says into the draft, or asks whose version of a part is to stay.
func (r *flowRequest) savePanel() error {
	if r.base == nil {
		return errOldPage
	}
	mine, err := r.readPanel(r.c.FormValue("action"))
	if err != nil {
		return err
	}
	// YAML goes on lacking what others saved, so a conflict over a whole part would return with every keystroke.
	edits := merge.Edits{Base: *r.base, Mine: mine, Theirs: r.flow.Draft, ByValue: r.tab == yamlTab}
	if r.tab == editorTab && len(r.panel.Unsaved) > 0 {
		edits.Typing = r.node
	}
	choice := r.c.FormValue("resolve")
	winner := merge.Mine
	if choice == "theirs" {
		winner = merge.Theirs
	}
	merged := edits.Merge(winner)
	if merged.Conflict && winner == merge.Mine && choice != fingerprint(merged.Contested) {
		return r.answerConflict(merged)
	}
	if !merged.Document.Equal(r.flow.Draft) {
		if err := r.save(merged.Document); err != nil {
			return r.answerUnsaved(err)
		}
	}
	// A save that is sent again finds the draft changed, but by nobody else.
	r.stale = r.stale && !merged.Document.Equal(mine)
	r.catchUp(mine, merged)
	if winner == merge.Theirs {
		r.panel = panel{}
	}
	return r.answer()
}

func (r *flowRequest) answerConflict(merged merge.Result) error {
	conflict := templates.Conflict{
		By: r.flow.SavedBy, Key: fingerprint(merged.Contested),
		Gone:   r.tab == editorTab && len(merged.Contested) > 0 && merged.Contested[0].Kind == diff.Removed,
		Theirs: merged.Contested, Mine: diff.Between(r.flow.Draft, merged.Document),
	}
	return r.Render(r.c, http.StatusConflict, templates.FlowPartial("#flow-conflict", templates.FlowConflict(conflict)))
}

// answerUnsaved shows the panel as it was typed, with the reason why the draft cannot take it.
func (r *flowRequest) answerUnsaved(err error) error {
	_, overLimit := site.ProblemsIn(err)
	if !overLimit && !errors.Is(err, refusal.ErrForbidden) || r.subject(&r.flow.Draft) == nil {
		return err
	}
	r.panel.Unsaved.Add("", "%v", err)
	r.panel.Base = r.base
	return r.answer()
}

// catchUp takes the selection and the posted panel from mine to the merged draft.
func (r *flowRequest) catchUp(mine flow.Document, merged merge.Result) {
	p := &r.panel
	if r.tab == yamlTab {
		// Text is not rewritten under the hands of whoever is typing it.
		p.Base = &mine
		return
	}
	// A step's id may have followed its name.
	if i := r.node.Step(r.base); i >= 0 {
		r.node = edit.Steps(&mine)[i]
	}
	before := r.formOf(&mine)
	r.node = merged.Follow(r.node)
	switch {
	case p.Form == nil || r.subject(&merged.Document) == nil:
		*p = panel{}
	case before != nil:
		flowform.Refresh(p.Form, before, r.formOf(&merged.Document), p.Unsaved)
	case merged.Conflict:
		// A trigger's controls are filled from the draft, except for those in the form.
		maps.DeleteFunc(p.Form, func(name string, _ []string) bool {
			return !strings.HasPrefix(name, "view.") && p.Unsaved.At(name) == ""
		})
	}
}

// formOf returns the form of the selected step or of the flow's settings, and nil for anything else.
func (r *flowRequest) formOf(doc *flow.Document) url.Values {
	if i := r.node.Step(doc); i >= 0 {
		return flowform.Step(doc.Steps[i])
	}
	if r.node == settingsNode {
		return flowform.Settings(*doc)
	}
	return nil
}

// carryPanel reads the panel that comes with an operation, so that what it holds beyond the draft is shown again.
// If someone has changed its subject, it is filled afresh.
func (r *flowRequest) carryPanel() error {
	if r.base == nil || !r.c.Request().Form.Has("panel") {
		return nil
	}
	if fingerprint(r.subject(r.base)) != fingerprint(r.subject(&r.flow.Draft)) {
		r.node = merge.Edits{Base: *r.base, Mine: *r.base, Theirs: r.flow.Draft}.Merge(merge.Theirs).Follow(r.node)
		return nil
	}
	_, err := r.readPanel("")
	return err
}

// changeDraft makes a change that was chosen on the page, unless it conflicts with what others have saved since.
// The change may select another node.
func (r *flowRequest) changeDraft(change func(doc *flow.Document) error) error {
	if r.base == nil {
		return r.overtaken()
	}
	selected := r.node
	doc := r.base.Clone()
	if err := change(&doc); err != nil {
		return err
	}
	if !r.base.Equal(r.flow.Draft) {
		merged := merge.Edits{Base: *r.base, Mine: doc, Theirs: r.flow.Draft}.Merge(merge.Mine)
		if !merged.Conflict && merged.Document.Equal(r.flow.Draft) {
			// It has been done already, as by this very request when its reply was lost.
			r.node = merged.Follow(r.node)
			r.panel = panel{}
			return nil
		}
		// Made afresh on the draft, a change is also checked for loops through their arrows.
		r.node = selected
		doc = r.flow.Draft.Clone()
		if merged.Conflict || change(&doc) != nil {
			r.node = selected
			return r.overtaken()
		}
	}
	r.panel = panel{}
	return r.save(doc)
}

func (r *flowRequest) overtaken() error {
	site.Toast(r.c, "%s has changed the draft in the meantime, so nothing was done. Here it is as it stands.", r.flow.SavedBy)
	return nil
}

// ofWholeDraft guards an operation that replaces all of the draft, and would take others' unseen changes with it.
func ofWholeDraft(operation func(*flowRequest) error) func(*flowRequest) error {
	return func(r *flowRequest) error {
		draft := r.flow.Draft
		r.base = &draft
		if r.stale {
			r.base = nil
		}
		return operation(r)
	}
}
