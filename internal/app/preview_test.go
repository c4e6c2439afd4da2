package app_test

import (
	"errors"
	"testing"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/apptest"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// flowWith is a document with one trigger, whose id is t.
func flowWith(trigger string) string {
	return "name: Example\ntriggers: [{id: t, " + trigger + "}]\nsteps: [{id: a, set: {x: 1}}]"
}

func TestPreviewKeepsTheAnchorsOfALiveFlow(t *testing.T) {
	clock := apptest.NewClock(t, "2027-01-04T12:00:00Z")
	a := apptest.New(t, clock.Use)
	live := apptest.Publish(t, a, "report", flowWith(`rules: [{kind: weeks, every: 2, weekdays: [fri]}]`)).Flow
	unnamed, after := schedule.Trigger{Rules: live.Triggers[0].Rules}, clock.Now().AddDate(0, 0, 7)
	for name, c := range map[string]struct {
		request authoring.PreviewRequest
		want    string
	}{
		"new":        {authoring.PreviewRequest{Trigger: unnamed}, "2027-01-15"},
		"live":       {authoring.PreviewRequest{Trigger: live.Triggers[0].Schedule, Flow: "report"}, "2027-01-22"},
		"without id": {authoring.PreviewRequest{Trigger: unnamed, Flow: "report"}, "2027-01-22"},
	} {
		c.request.After = after
		preview, err := a.Flows.Preview(t.Context(), apptest.Viewer, c.request)
		if err != nil || len(preview.Next) != 5 || preview.Next[0].At.Format(time.DateOnly) != c.want {
			t.Errorf("%s: got %+v, %v; want %s first", name, preview, err, c.want)
		}
	}
}

func TestPreviewListsOnlyRunsAndNamesEachMistake(t *testing.T) {
	a := apptest.New(t, apptest.NewClock(t, "2027-01-08T12:00:00Z").Use)
	weekdays := schedule.Trigger{NonBusinessDay: "skip", Rules: []schedule.Rule{{Kind: "days"}}}
	preview, err := a.Flows.Preview(t.Context(), apptest.Viewer, authoring.PreviewRequest{Trigger: weekdays, Count: 1000})
	if err != nil || len(preview.Next) != 1000 || preview.Next[0].At.Weekday() != time.Monday || preview.Summaries[0] != "Every day at 00:00" {
		t.Errorf("got %d times, %v", len(preview.Next), err)
	}
	for path, request := range map[string]authoring.PreviewRequest{
		"trigger.rules[0].kind": {Trigger: schedule.Trigger{Rules: []schedule.Rule{{}}}},
		"count":                 {Trigger: weekdays, Count: 1001},
		"after":                 {Trigger: weekdays, After: time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"flow":                  {Trigger: weekdays, Flow: "nothing"},
	} {
		_, err := a.Flows.Preview(t.Context(), apptest.Viewer, request)
		if problems, _ := errors.AsType[problem.List](err); problems.At(path) == "" {
			t.Errorf("got %v, want a problem at %s", err, path)
		}
	}
}
