package api

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// A RawTrigger is a trigger left for flow.Parse to read, so that it is taken exactly as in a document.
type RawTrigger struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (RawTrigger) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Description: "A trigger as in a flow document; its id may be left out."}
}

// A PreviewRequest asks what would fire were a trigger first published at some time.
type PreviewRequest struct {
	Trigger  RawTrigger `json:"trigger,omitzero"`
	Text     *string    `json:"text,omitempty" doc:"In place of a trigger: a schedule in English or in another tool's notation, of up to 4 KiB."`
	Timezone string     `json:"timezone,omitempty" doc:"The zone of a text that names none; by default UTC."`
	After    Time       `json:"after,omitzero" doc:"The moment of publishing; by default now."`
	Count    int        `json:"count,omitempty" minimum:"1" doc:"At most 1,000; by default 5."`
	Flow     string     `json:"flow,omitempty" doc:"A flow whose live rules keep their anchors, and whose slug fixes a Jenkins H."`
}

// A Preview words each rule and lists the next runs.
type Preview struct {
	Summaries []string        `json:"summaries"`
	Next      []PlannedTime   `json:"next"`
	Notices   []string        `json:"notices,omitempty" doc:"That a freeze skips runs, that the zone's name misleads, or that holidays are estimated or their data ends."`
	CopyAs    map[string]Copy `json:"copy_as" doc:"The same times under cron, rrule and oncalendar, or why not."`
	Trigger   RawTrigger      `json:"trigger,omitzero" doc:"For a text: what it means."`
	Assumed   []string        `json:"assumed,omitzero" doc:"For a text: a sentence for each thing that it left unsaid."`
}

// A PlannedTime is one run to come.
type PlannedTime struct {
	At   Time   `json:"at"`
	Rule int    `json:"rule" doc:"The rule's index."`
	Note string `json:"note" doc:"Whatever is unusual about the time."`
}

func (s *server) preview(ctx context.Context, who auth.Actor, in *struct{ Body PreviewRequest }) (*reply[Preview], error) {
	switch {
	case (in.Body.Text == nil) == (in.Body.Trigger.RawMessage == nil):
		return nil, problem.New("trigger", "give either a trigger or a text")
	case in.Body.Text != nil:
		return ok(s.previewText(ctx, who, in.Body))
	case in.Body.Timezone != "":
		return nil, problem.New("timezone", "goes with a text; a trigger has its own")
	}
	document, err := flow.Parse(fmt.Appendf(nil, `{"triggers": [%s]}`, in.Body.Trigger.RawMessage))
	if err != nil {
		return nil, renamePath(withoutLines(err), "triggers[0]", "trigger")
	}
	trigger := append(document.Triggers, flow.Trigger{})[0]
	if !trigger.IsSchedule() {
		return nil, problem.New("trigger", "only a schedule has times to preview, and this is a %s trigger", trigger.Kind().Name)
	}
	preview, err := s.App.Flows.Preview(ctx, who, authoring.PreviewRequest{
		Trigger: trigger.Schedule, Flow: in.Body.Flow, After: in.Body.After.Time, Count: in.Body.Count,
	})
	return ok(PreviewOf(preview), err)
}

// PreviewOf puts words and times into the API's shape.
func PreviewOf(preview authoring.Preview) Preview {
	return Preview{
		Summaries: preview.Summaries,
		Next:      each(preview.Next, func(e schedule.Entry) PlannedTime { return PlannedTime{At: Time{e.At}, Rule: e.Rule, Note: e.Note} }),
		Notices:   each(preview.Notices, func(n schedule.Notice) string { return n.Text }),
		CopyAs:    copiesOf(preview.Exports),
	}
}

func (s *server) scheduleRoutes() {
	s.group("Schedules and calendars")
	handle(s, op{
		id: "preview", route: "POST /preview", onlyReads: always, action: access.Read, narrow: access.ByUseCase, summary: "See when a trigger would fire",
		about: "It asks the function that the engine asks. Nothing is stored, and an invalid rule is a 422. So is a text that is ambiguous or cannot be read.",
	}, s.preview)
	handle(s, op{id: "getTimeline", route: "GET /timeline", action: access.Read, narrow: access.ByUseCase, summary: "See past and planned runs of many flows"}, s.timeline)
	handle(s, op{
		id: "why", route: "GET /flows/{slug}/why", action: access.Read, narrow: access.BySlug, summary: "Ask whether a flow ran or will run at a time, and why",
		about: "The past goes by the ledger and the version that was live then, and the future by the live version.",
	}, s.why)
	s.feedRoutes()
	s.calendarRoutes()
}
