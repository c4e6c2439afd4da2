package editor

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"

	"belfry/internal/app/authoring"
	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/templates"
	"belfry/web/site"
)

const versionsPerPage = 20

// versions lists the page of versions that holds the selected one, which by default is the live one.
func (r *flowRequest) versions() (templ.Component, error) {
	replaced, err := r.replacedDrafts()
	if err != nil {
		return nil, err
	}
	view := templates.VersionList{Slug: r.flow.Slug, Live: r.flow.LiveNumber, ReadOnly: r.readOnly(), Replaced: replaced}
	newest, err := r.App.Flows.Versions(r.ctx, r.who, r.flow.Slug, 0, 1)
	if err != nil || len(newest) == 0 {
		return templates.FlowVersions(view), err
	}
	last := newest[0].Number
	number, err := strconv.ParseInt(string(r.node), 10, 64)
	if err != nil || number < 1 || number > last {
		number = r.flow.LiveNumber
		if replaced.Selected == nil {
			r.node = ""
		}
	}
	top := last - (last-number)/versionsPerPage*versionsPerPage
	// One more than a page gives the last its predecessor.
	listed, err := r.App.Flows.Versions(r.ctx, r.who, r.flow.Slug, top+1, versionsPerPage+1)
	for i, version := range listed[:min(len(listed), versionsPerPage)] {
		view.Versions = append(view.Versions, version)
		if version.Number != number {
			continue
		}
		var previous flow.Document
		if i+1 < len(listed) {
			previous = listed[i+1].Flow
		}
		view.Selected = version
		view.Changes = diff.Between(previous, version.Flow)
	}
	view.Barred = r.App.Flows.Rights(r.ctx, r.who).Change(r.flow, view.Selected.Flow)
	if top < last {
		view.Newer = top + 1
	}
	view.Older = max(0, top-versionsPerPage)
	return templates.FlowVersions(view), err
}

func (r *flowRequest) chosenVersion() (authoring.Version, error) {
	number, _ := strconv.ParseInt(r.argument("version"), 10, 64) // there is no version 0
	return r.App.Flows.Version(r.ctx, r.who, r.flow.Slug, number)
}

func (r *flowRequest) askActivate() error {
	version, err := r.chosenVersion()
	if err != nil {
		return err
	}
	review, err := r.App.Flows.Review(r.ctx, r.who, r.flow.Slug, version.Flow)
	if err != nil {
		return err
	}
	r.dialog = templates.ActivateDialog(version.Number, review)
	return r.answer()
}

func (r *flowRequest) activate() error {
	version, err := r.chosenVersion()
	if err != nil {
		return err
	}
	live, err := r.App.Flows.Activate(r.ctx, r.who, r.flow.Slug, version.Number)
	if err == nil {
		site.Toast(r.c, "v%d is live. The draft is as it was.%s", version.Number, warningsOf(live))
	}
	return r.answerAfter(err)
}

func (r *flowRequest) copyVersion() error {
	version, err := r.chosenVersion()
	if err != nil {
		return err
	}
	r.tab = editorTab
	return r.replaceDraft(version.Flow, fmt.Sprintf("The draft is now v%d.", version.Number))
}
