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
	Trigger RawTrigger `json:"trigger"`
	After   Time       `json:"after,omitzero" doc:"The moment of publishing; by default now."`
	Count   int        `json:"count,omitempty" minimum:"1" doc:"At most 1,000; by default 5."`
	Flow    string     `json:"flow,omitempty" doc:"A flow whose live rules keep their anchors."`
}

// A Preview words each rule and lists the next runs.
type Preview struct {
	Summaries []string      `json:"summaries"`
	Next      []PlannedTime `json:"next"`
}

// A PlannedTime is one run to come.
type PlannedTime struct {
	At   Time   `json:"at"`
	Rule int    `json:"rule" doc:"The rule's index."`
	Note string `json:"note" doc:"Whatever is unusual about the time."`
}

func (s *server) preview(ctx context.Context, who auth.Actor, in *struct{ Body PreviewRequest }) (*reply[Preview], error) {
	document, err := flow.Parse(fmt.Appendf(nil, `{"triggers": [%s]}`, in.Body.Trigger.RawMessage))
	if err != nil {
		return nil, renamePath(withoutLines(err), "triggers[0]", "trigger")
	}
	preview, err := s.App.Flows.Preview(ctx, who, authoring.PreviewRequest{
		Trigger: append(document.Triggers, flow.Trigger{})[0].Schedule, Flow: in.Body.Flow, After: in.Body.After.Time, Count: in.Body.Count,
	})
	return ok(PreviewOf(preview.Summaries, preview.Next), err)
}

// PreviewOf puts words and times into the API's shape.
func PreviewOf(summaries []string, next []schedule.Entry) Preview {
	return Preview{Summaries: summaries, Next: each(next, func(e schedule.Entry) PlannedTime {
		return PlannedTime{At: Time{e.At}, Rule: e.Rule, Note: e.Note}
	})}
}

func (s *server) scheduleRoutes() {
	s.group("Schedules and calendars")
	handle(s, op{
		id: "preview", route: "POST /preview", action: access.Read, summary: "See when a trigger would fire",
		about: "It asks the function that the engine asks. Nothing is stored, and an invalid rule is a 422.",
	}, s.preview)
	handle(s, op{id: "getTimeline", route: "GET /timeline", action: access.Read, summary: "See past and planned runs of many flows"}, s.timeline)
	handle(s, op{
		id: "why", route: "GET /flows/{slug}/why", action: access.Read, summary: "Ask whether a flow ran or will run at a time, and why",
		about: "The past goes by the ledger and the version that was live then, and the future by the live version.",
	}, s.why)
	s.feedRoutes()
	s.calendarRoutes()
}
