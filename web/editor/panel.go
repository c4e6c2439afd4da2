package editor

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/flowform"
	"belfry/internal/problem"
	"belfry/templates"
)

// A panel is the form of whatever is selected: a trigger, a step, the flow's settings or its YAML.
type panel struct {
	C    echo.Context
	Flow authoring.Flow
	// Doc is the document that the page showed while the form is read, and the saved draft while it is shown.
	Doc flow.Document
	// Base is set while Form stands for another document than the draft.
	Base *flow.Document
	// Form is what was posted, or nil if the panel is to be filled from the draft.
	Form url.Values
	// Action is the value of the button that was pressed.
	Action string
	// Problems are those of the panel's subject, with paths relative to it, after Unsaved.
	Problems problem.List
	// Unsaved names what was typed but has no place in a document.
	Unsaved problem.List
	// Pinned are the rules that have a from which the YAML tab's text does not show.
	Pinned   []templates.PinnedRule
	ReadOnly bool
}

// subject returns the part of doc that the panel edits, or nil if there is none.
func (r *flowRequest) subject(doc *flow.Document) any {
	switch {
	case r.tab == yamlTab:
		return doc
	case r.tab != editorTab:
		return nil
	case r.node == settingsNode:
		return flowform.Settings(*doc)
	}
	if i := r.node.Trigger(doc); i >= 0 {
		return doc.Triggers[i]
	}
	if i := r.node.Step(doc); i >= 0 {
		return doc.Steps[i]
	}
	return nil
}

func fingerprint(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // Parts of a document always encode.
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

func (r *flowRequest) completePanel() *panel {
	p := &r.panel
	p.C = r.c
	p.Flow = r.flow
	p.Doc = r.flow.Draft
	p.ReadOnly = r.readOnly()
	return p
}

// readPanel returns the page's document as the posted panel would make it.
func (r *flowRequest) readPanel(action string) (flow.Document, error) {
	r.panel = panel{Form: url.Values{}, Action: action}
	for name, values := range r.c.Request().Form {
		r.panel.Form[name] = slices.Clone(values)
	}
	p := r.completePanel()
	p.Doc = *r.base
	if p.ReadOnly || r.subject(&p.Doc) == nil {
		// Disabled fields are not posted. Only a schedule's panel has others, for its preview.
		if i := r.node.Trigger(&p.Doc); i < 0 || !p.Doc.Triggers[i].IsSchedule() {
			p.Form = nil
		}
		return p.Doc, nil
	}
	if r.tab == yamlTab {
		return r.readYAML(p), nil
	}
	doc := p.Doc.Clone()
	if i := r.node.Trigger(&doc); i >= 0 {
		return doc, r.editAnyTrigger(p, doc.Inputs, &doc.Triggers[i])
	}
	if i := r.node.Step(&doc); i >= 0 {
		p.Unsaved = flowform.ReadStep(p.Form, action, &doc.Steps[i])
		// Once it is live, an id is known to stored runs, and changes only when someone asks.
		if r.flow.Live == nil || r.flow.Live.StepIndex(doc.Steps[i].ID) < 0 {
			edit.FollowName(&doc, i, p.Doc.Steps[i].Name)
		}
		return doc, nil
	}
	p.Unsaved = flowform.ReadSettings(p.Form, action, &doc)
	p.Unsaved = append(p.Unsaved, flowform.ReadInputFields(p.Form, action, &doc)...)
	return doc, nil
}

// nodePanel returns the panel of the selected node, or nil if the canvas is shown alone.
func (r *flowRequest) nodePanel(problems problem.List, run *history.Run) (templ.Component, error) {
	p := r.completePanel()
	if i := r.node.Trigger(&p.Doc); i >= 0 {
		p.Problems = slices.Concat(p.Unsaved, problems.Within(fmt.Sprintf("triggers[%d]", i)))
		if !p.Doc.Triggers[i].IsSchedule() {
			return r.specTriggerPanel(p, p.Doc.Triggers[i])
		}
		return r.triggerPanel(p, i)
	}
	if i := r.node.Step(&p.Doc); i >= 0 {
		p.Problems = slices.Concat(p.Unsaved, problems.Within(fmt.Sprintf("steps[%d]", i)))
		return r.stepPanel(p, i, run)
	}
	if r.node != settingsNode {
		return nil, nil
	}
	p.Problems = slices.Concat(p.Unsaved, problems)
	form, err := r.panelForm(p, flowform.Settings(p.Doc), []string{"", "inputs", "alerts"}, true)
	return templates.FlowSettings(form), err
}

// panelForm shows problems at the fieldless paths above the form.
func (r *flowRequest) panelForm(p *panel, saved url.Values, fieldless []string, withChannels bool) (templates.PanelForm, error) {
	form := templates.PanelForm{Slug: p.Flow.Slug, Form: p.Form, Action: p.Action, Problems: p.Problems, ReadOnly: p.ReadOnly}
	if form.Form == nil {
		form.Form = saved
	}
	for _, each := range p.Problems {
		if slices.Contains(fieldless, each.Path) {
			form.Loose = append(form.Loose, problem.Problem{Message: each.Message})
		}
	}
	if !withChannels {
		return form, nil
	}
	channels, err := r.App.Settings.Channels(r.ctx, r.who)
	for _, channel := range channels {
		form.Channels = append(form.Channels, channel.Name)
	}
	return form, err
}

func (r *flowRequest) stepPanel(p *panel, index int, run *history.Run) (templ.Component, error) {
	step := p.Doc.Steps[index]
	form, err := r.panelForm(p, flowform.Step(step), flowform.Fieldless(step), len(step.Channels()) > 0)
	if err == nil && len(step.ConnectionFields()) > 0 {
		form.Connections, err = r.App.Settings.ConnectionNames(r.ctx, r.who)
	}
	view := templates.StepPanel{PanelForm: form, Step: step, Node: r.node, Titles: targetTitles(&p.Doc), Fresh: r.fresh}
	view.ValuesURL, view.ValuesKey = r.valuesSource(index, run)
	return templates.StepForm(view), err
}

// targetTitles names all that an outcome can lead to.
func targetTitles(doc *flow.Document) map[string]string {
	titles := map[string]string{flow.ResolveSuccess: "End as a success", flow.ResolveError: "End as a failure"}
	for i := range doc.Steps {
		titles[doc.Steps[i].ID] = stepTitle(&doc.Steps[i])
	}
	return titles
}

// stepTitle is the step's name or, failing that, its id, in words if it is still the one that it was given.
func stepTitle(step *flow.Step) string {
	if step.Name != "" {
		return step.Name
	}
	kind := step.Kind()
	if rest, given := strings.CutPrefix(step.ID, kind.Name); given && strings.Trim(rest, "_0123456789") == "" {
		return kind.Label + strings.ReplaceAll(rest, "_", " ")
	}
	return cmp.Or(step.ID, kind.Label)
}
