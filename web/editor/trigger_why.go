package editor

import (
	"slices"

	"belfry/internal/app/history"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
	"belfry/templates"
	"belfry/web/site"
)

const askField = "view.ask"

// answerAsked fills in "Would it run at…?". The draft answers for times to come, and the ledger for the past.
func (s *pages) answerAsked(p *panel, v *templates.TriggerView, draft *schedule.Plan) error {
	text, invalid := triggerform.Moment(v.Form.Values[askField])
	if invalid != nil {
		v.Form.Problems = slices.Concat(v.Form.Problems, problem.New(askField, "%v", invalid))
	}
	var err error
	if invalid == nil && text != "" {
		query := history.WhyQuery{Flow: p.Flow.Slug, Trigger: v.Trigger.ID, At: text, Zone: v.Zone, Draft: draft}
		v.Preview.Answer, err = s.App.History.Why(p.C.Request().Context(), site.Actor(p.C), query)
	}
	return err
}
