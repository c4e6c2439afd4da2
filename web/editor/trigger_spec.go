package editor

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	"belfry/internal/stepform"
	"belfry/internal/triggerform"
	"belfry/templates"
)

// editSpecTrigger applies the posted panel to a trigger that is no schedule.
func editSpecTrigger(p *panel, t *flow.Trigger) {
	posted := &stepform.Posted{Form: p.Form, Action: p.Action}
	for _, control := range t.Spec.Form() {
		control.Read(posted)
	}
	written := t.Overlap
	spellOutOverlap(t)
	shown := t.Overlap
	common := triggerform.Edit{Form: p.Form}.Apply(&t.Schedule)
	if t.Overlap == shown {
		t.Overlap = written
	} else if usual := string(t.Kind().Overlap); t.Overlap == usual {
		t.Overlap = ""
	} else if usual != "" {
		t.Overlap = cmp.Or(t.Overlap, string(schedule.OverlapSkip))
	}
	p.Unsaved = slices.Concat(posted.Unsaved, common.Unsaved)
}

// spellOutOverlap is for the controls that all triggers share, which take no policy for skip.
func spellOutOverlap(t *flow.Trigger) { t.Overlap = cmp.Or(t.Overlap, string(t.Kind().Overlap)) }

// specTriggerPanel renders a trigger that is no schedule, from the form that its kind describes.
func (r *flowRequest) specTriggerPanel(p *panel, t flow.Trigger) (templ.Component, error) {
	spellOutOverlap(&t)
	saved := triggerform.Values(t.Schedule, nil)
	for _, control := range t.Spec.Form() {
		control.Write(saved)
	}
	form, err := r.panelForm(p, saved, []string{"", "id", t.Kind().Name}, true)
	if err != nil {
		return nil, err
	}
	status, err := r.triggerStatus(p, t.ID)
	if err != nil {
		return nil, err
	}
	status.Unplanned = true
	address, err := r.triggerAddress(p, t)
	if err != nil {
		return nil, err
	}
	common := templates.TriggerView{
		Trigger: t.Schedule, Kind: t.Kind(), ReadOnly: p.ReadOnly, Status: status, Address: address, Zone: triggerform.Location(t.Schedule),
		Form:   templates.TriggerForm{Values: triggerform.Values(t.Schedule, p.Form), Problems: p.Problems},
		Inputs: triggerInputs(p, t), MayRun: r.mayStart(),
	}
	common.Webhook, err = r.webhookView(t, address)
	return templates.SpecTriggerPanel(common, form, t.Spec.Form()), err
}
