package editor

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
	"belfry/templates"
	"belfry/web/site"
)

// The panel that answers a fill carries these to its box: the text, and the leftovers that were kept.
const (
	filledKey = "filled"
	keptKey   = "filled.kept"
)

var errNoSchedule = problem.New("", "this schedule is no longer in the draft")

// A typing is a text that is to fill a trigger.
type typing struct {
	authoring.TextRequest
	// choice is the label of the reading that was chosen, where the text has several.
	choice string
	fill   triggerform.Fill
	onto   schedule.Trigger
	// stored is the flow that has the trigger. It is zero for one that is yet to be made.
	stored authoring.Flow
}

// typingOf reads the box's fields, whose names may have a prefix.
func typingOf(c echo.Context, prefix string, onto schedule.Trigger, stored authoring.Flow) typing {
	return typing{
		TextRequest: authoring.TextRequest{Text: c.FormValue(prefix + "schedule"), Timezone: triggerform.Location(onto).String(), Flow: stored.Slug},
		choice:      site.Field(c, prefix+"reading"),
		fill:        triggerform.Fill{Rule: triggerform.AllRules, Drop: strings.Fields(c.FormValue(prefix + "drop"))},
		onto:        onto,
		stored:      stored,
	}
}

// filled is read for a text that is to be used now, so one that cannot be is an error.
func (s *pages) filled(ctx context.Context, who auth.Actor, t typing) (templates.BoxReading, error) {
	box, err := s.read(ctx, who, t)
	if err == nil && box.Refusal != "" {
		err = problem.New("schedule", "%s", box.Refusal)
	}
	return box, err
}

// answerBox sends what stands under the box as someone types. It stores nothing.
func (s *pages) answerBox(c echo.Context, t typing, use url.Values) error {
	ctx := c.Request().Context()
	box, err := s.read(ctx, site.Actor(c), t)
	if err != nil {
		return err
	}
	if len(box.Choices) == 0 {
		box.Completions, err = s.App.Flows.CompleteText(ctx, site.Actor(c), t.TextRequest)
	}
	if err != nil {
		return err
	}
	if use != nil {
		box.Use = use.Encode()
		box.Replaces = schedule.Summary(t.onto)
	}
	return s.Render(c, http.StatusOK, templates.ScheduleReading(box))
}

func (s *pages) readForTrigger(c echo.Context) error {
	r, err := s.openFlow(c, editorTab)
	if err != nil {
		return err
	}
	onto := r.selectedSchedule(&r.flow.Draft)
	if onto == nil {
		return errNoSchedule
	}
	t := typingOf(c, "", *onto, r.flow)
	return s.answerBox(c, t, t.operation())
}

// operation asks for the fill.
func (t typing) operation() url.Values {
	return url.Values{
		"op": {"fill-schedule"}, "trigger": {t.onto.ID}, "schedule": {t.Text}, "reading": {t.choice},
		"drop": {strings.Join(t.fill.Drop, " ")}, "rule": {strconv.Itoa(t.fill.Rule)},
	}
}

func (r *flowRequest) selectedSchedule(doc *flow.Document) *schedule.Trigger {
	i := r.node.Trigger(doc)
	if i < 0 || !doc.Triggers[i].IsSchedule() {
		return nil
	}
	return &doc.Triggers[i].Schedule
}

// fillSchedule puts a typed schedule into the selected trigger, as one edit.
func (r *flowRequest) fillSchedule() error {
	var box templates.BoxReading
	err := r.changeDraft(func(doc *flow.Document) error {
		onto := r.selectedSchedule(doc)
		if onto == nil || onto.ID != r.argument("trigger") {
			return errNoSchedule
		}
		t := typingOf(r.c, "op.", *onto, r.flow)
		if rule, err := strconv.Atoi(r.argument("rule")); err == nil && rule != triggerform.AllRules {
			if rule < 0 || rule >= len(onto.Rules) || onto.Rules[rule].Expr != t.Text {
				return problem.New("", "the rule has changed since it was read, so nothing was done")
			}
			t.fill.Rule = rule
		}
		var err error
		box, err = r.filled(r.ctx, r.who, t)
		*onto = box.Trigger
		return err
	})
	if err != nil {
		return err
	}
	// Someone else's change may have kept it from being made.
	if now := r.selectedSchedule(&r.flow.Draft); now != nil && fingerprint(now) == fingerprint(box.Trigger) {
		r.panel.Form = url.Values{filledKey: {box.Text}, keptKey: box.KeptWords()}
	}
	return r.answer()
}

// offersFor reads a cron field that holds something other than cron, as the box would.
func (s *pages) offersFor(p *panel, onto schedule.Trigger, rule int) ([]templates.BoxReading, error) {
	written := onto.Rules[rule]
	if p.ReadOnly || written.Disabled || triggerform.Kind(written) != "cron" || written.IsValid() {
		return nil, nil
	}
	t := typing{
		TextRequest: authoring.TextRequest{Text: written.Expr, Timezone: triggerform.Location(onto).String(), Flow: p.Flow.Slug},
		fill:        triggerform.Fill{Rule: rule}, onto: onto, stored: p.Flow,
	}
	ctx := p.C.Request().Context()
	first, err := s.read(ctx, site.Actor(p.C), t)
	if err != nil {
		return nil, err
	}
	if first.Refusal == "" {
		first.Use = t.operation().Encode()
		return []templates.BoxReading{first}, nil
	}
	var offers []templates.BoxReading
	for _, choice := range first.Choices {
		t.choice = choice
		offer, err := s.read(ctx, site.Actor(p.C), t)
		if err != nil {
			return nil, err
		}
		if offer.Refusal == "" {
			offer.Use = t.operation().Encode()
			offers = append(offers, offer)
		}
	}
	return offers, nil
}
