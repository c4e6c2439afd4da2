package app_test

import (
	"fmt"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/flow"
)

func TestFlowsThatShareACommitEachGetTheirOwnSchedule(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-10T12:00:00Z")
	apptest.Each(t, func(t *testing.T, a *app.App) {
		for round, hour := range []int{13, 14} {
			request := authoring.ApplyRequest{Publish: true}
			for minute := range 45 {
				document, err := flow.Parse(fmt.Appendf(nil, `{name: Flow, steps: [{id: s, set: {}}], triggers: [
					{id: daily, rules: [{kind: days, time: "%d:%02d"}]}, {id: now, rules: [{kind: once, in: 0m}]}]}`, hour, minute))
				if err != nil {
					t.Fatal(err)
				}
				request.Files = append(request.Files, authoring.FlowFile{Slug: fmt.Sprint("f", minute), Document: document})
			}
			if _, err := a.Flows.Apply(t.Context(), apptest.Editor, request); err != nil {
				t.Fatal(err)
			}
			for minute, file := range request.Files {
				f, err := a.Flows.Flow(t.Context(), apptest.Viewer, file.Slug)
				want := time.Date(2027, 3, 10, hour, minute, 0, 0, time.UTC)
				if next := f.Triggers["daily"].NextAt.Time(); err != nil || f.LiveNumber != int64(round+1) || !next.Equal(want) {
					t.Fatalf("%s is at version %d and next fires at %v: %v", file.Slug, f.LiveNumber, next, err)
				}
			}
		}
		if page, err := a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Limit: 100}); err != nil || len(page.Runs) != 45 {
			t.Errorf("want one run of each flow's Now: %d, %v", len(page.Runs), err)
		}
	}, clock.Use)
}
