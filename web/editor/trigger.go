package editor

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
	"belfry/templates"
	"belfry/web/site"
)

// focusKey carries the control to focus from editTrigger to triggerPanel.
const focusKey = "view.focus"

// editTrigger applies the posted panel to t, and leaves in p.Form only what t does not say.
func (s *pages) editTrigger(p *panel, t *schedule.Trigger) error {
	before := *t
	states := p.Flow.Triggers[t.ID].Rules
	result := triggerform.Edit{Form: p.Form, Action: p.Action, Now: s.Now(), States: states}.Apply(t)
	*t = schedule.KeepPhase(before, *t, states)
	for name, values := range p.Form {
		if strings.HasPrefix(name, "view.") {
			result.Kept[name] = values
		}
	}
	result.Kept.Set(focusKey, result.Focus)
	p.Form = result.Kept
	p.Unsaved = result.Unsaved
	return nil
}

// copyOf returns a trigger of the flow as a copy needs it to stay in step with the original.
func (r *flowRequest) copyOf(t schedule.Trigger) schedule.Trigger {
	return schedule.Copy(t, schedule.Env{Now: r.Now(), States: r.flow.Triggers[t.ID].Rules})
}

// triggerPanel renders a trigger of the draft beside its preview.
func (s *pages) triggerPanel(p *panel, index int) (templ.Component, error) {
	ctx := p.C.Request().Context()
	t := p.Doc.Triggers[index].Schedule
	plan, _, err := s.App.Flows.PlanDraft(ctx, site.Actor(p.C), p.Flow.Slug, t)
	if err != nil {
		return nil, err
	}
	v := templates.TriggerView{
		Trigger: t, Kind: p.Doc.Triggers[index].Kind(), ReadOnly: p.ReadOnly, Zone: triggerform.Location(t), Browser: site.BrowserZone(p.C),
		Form:   templates.TriggerForm{Values: triggerform.Values(t, p.Form), Problems: p.Problems, Focus: p.Form.Get(focusKey)},
		Inputs: triggerInputs(p, p.Doc.Triggers[index]), MayRun: s.App.Flows.Rights(ctx, site.Actor(p.C)).MayStart(p.Flow.Head),
	}
	if v.Status, err = s.triggerStatus(p, t.ID); err != nil {
		return nil, err
	}
	v.Address, err = s.triggerAddress(p, p.Doc.Triggers[index])
	if err != nil {
		return nil, err
	}
	if v.Calendars, err = s.App.Calendars.CalendarNames(ctx, site.Actor(p.C)); err != nil {
		return nil, err
	}
	if plan != nil {
		v.Preview = previewOf(plan, &v.Form, p.Action, s.Now())
		v.Preview.Caveats = caveatsOf(v, plan, len(p.Unsaved) > 0)
		if err := s.answerAsked(p, &v, plan); err != nil {
			return nil, err
		}
		v.SkipEffects = map[string]schedule.SkipEffect{}
		for _, date := range t.SkipDates {
			v.SkipEffects[date] = plan.SkipEffect(date)
		}
		v.Sample = sampleOf(p, t, plan, v.Preview.Entries)
	}
	v.Box = templates.ScheduleBox{URL: "/flows/" + p.Flow.Slug + "/reading"}
	v.Filled = p.Form.Get(filledKey)
	v.Kept = p.Form[keptKey]
	v.Rules = ruleViews(v, plan)
	for i := range v.Rules {
		v.Rules[i].Offers, err = s.offersFor(p, t, i)
		if err != nil {
			return nil, err
		}
	}
	return templates.TriggerPanel(v), nil
}

// ruleViews also moves the notices about one rule from the preview to that rule's card.
func ruleViews(v templates.TriggerView, plan *schedule.Plan) []templates.RuleView {
	summaries := schedule.Summaries(v.Trigger)
	rules := make([]templates.RuleView, len(summaries))
	for i, summary := range summaries {
		form := v.Form
		form.Path = triggerform.RulePath(i)
		rules[i] = templates.RuleView{
			Rule: v.Trigger.Rules[i], Index: i, Form: form, Summary: summary,
			AskFrom: form.Values.Has(form.Path + triggerform.AskFrom),
		}
		if plan != nil {
			rules[i].Anchor = plan.AnchorWords(i)
		}
		if origin, changed := triggerform.ChangedFrom(form.Values.Get(form.Path + "origin")); changed {
			rules[i].ChangedFrom = schedule.Summaries(schedule.Trigger{Timezone: v.Trigger.Timezone, Rules: []schedule.Rule{origin}})[0]
		}
	}
	if v.Preview != nil {
		v.Preview.Notices = slices.DeleteFunc(v.Preview.Notices, func(n schedule.Notice) bool {
			if n.Rule >= 0 {
				rules[n.Rule].Notices = append(rules[n.Rule].Notices, n)
			}
			return n.Rule >= 0
		})
	}
	return rules
}

func (s *pages) triggerStatus(p *panel, id string) (templates.TriggerStatus, error) {
	t := p.Flow.Triggers[id]
	if !t.Live {
		return templates.TriggerStatus{}, nil
	}
	status := templates.TriggerStatus{
		Live: true, Fault: t.Fault, Next: t.NextAt.Time(), Last: t.LastFireAt.Time(), OverlapSkips: t.OverlapSkips,
	}
	everything, err := s.App.GlobalPause(p.C.Request().Context())
	// The narrowest pause is the one shown, as only the trigger's own is lifted here.
	for _, held := range []struct {
		ledger.Pause
		by string
	}{{everything, "Everything is paused"}, {p.Flow.Pause, "The flow is paused"}, {t.Pause, ""}} {
		if held.Until == 0 {
			continue
		}
		if held.Until == ledger.Forever {
			held.Until = 0
		}
		status.Paused = true
		status.HeldBy = held.by
		status.Note = held.Note
		status.Until = held.Until.Time()
	}
	return status, err
}
