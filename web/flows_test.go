package web_test

import (
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestBulkPauseTakesANoteAndAnEndAndBulkResumeReachesTriggers(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("a", "Alpha", "{id: a, set: {x: 1}}")
	s.publish("b", "Beta", "{id: a, set: {x: 1}}")
	page := s.editor.HTMX()
	page.Post("/pause-flows", "flow", "a").Want(200, "Pause 1 flow", "Until")
	page.Post("/flows", "action", "pause", "flow", "a", "note", "Audit", "until", "2020-01-01T09:00").Want(422, "in the future", "Audit")
	s.viewer.Get("/flows?state=paused").Want(200, "No flows match")
	page.Post("/flows", "action", "pause", "flow", "a", "note", "Audit", "until", "2027-03-10T09:00").Want(204)
	if err := s.App.Control.Pause(t.Context(), apptest.Editor, "b", "t", control.PauseRequest{}); err != nil {
		t.Fatal(err)
	}
	s.viewer.Get("/flows?state=paused").Want(200, "until Wed 10 Mar, 09:00 · Audit", "1 trigger paused")
	page.Post("/flows", "action", "resume", "flow", "a", "flow", "b").Want(204)
	s.viewer.Get("/flows?state=paused").Want(200, "No flows match")
}

func TestEveryStarterHasAnIcon(t *testing.T) {
	const unnamedIcon = `#"></use>`
	webtest.New(t).As(auth.Admin).Get("/new-flow").Want(200, "Weekly query by mail").Lacks(unnamedIcon)
}
