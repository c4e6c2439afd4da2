package app_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const twoTriggers = "name: Two\ntriggers: [{id: a, rules: [{kind: hours}]}, {id: b, rules: [{kind: days}]}]\nsteps: [{id: a, set: {x: 1}}]"

func TestAPauseStopsTheTrialAndItsRowsGiveTheNote(t *testing.T) {
	request := control.PauseRequest{Note: "Stocktaking"}
	startTrial := func(a *app.App) error { return a.Flows.SetTrial(t.Context(), apptest.Editor, "sync", true) }
	pauseFlow := func(a *app.App) error { return a.Control.Pause(t.Context(), apptest.Editor, "sync", "", request) }
	pauseAll := func(a *app.App) error { return a.Control.PauseAll(t.Context(), apptest.Editor, request) }
	for name, steps := range map[string][]func(*app.App) error{
		"flow": {startTrial, pauseFlow}, "flow first": {pauseFlow, startTrial}, "everything": {startTrial, pauseAll},
	} {
		t.Run(name, func(t *testing.T) {
			clock := apptest.NewClock(t, "2027-03-01T08:00:30Z")
			a := apptest.New(t, clock.Use)
			apptest.Save(t, a, "sync", settingFlow("{kind: minutes, every: 5}"))
			for _, step := range steps {
				sure(0, step(a))(t)
			}
			clock.Advance(5 * time.Minute)
			if row := apptest.Await(t, a, 1); row.Status != ledger.Skipped || row.Reason != "Skipped while paused: Stocktaking" {
				t.Fatalf("during the pause: %+v", row.Row)
			}
			sure(0, a.Control.Resume(t.Context(), apptest.Editor, "sync", ""))(t)
			sure(0, a.Control.ResumeAll(t.Context(), apptest.Editor))(t)
			clock.Advance(5 * time.Minute)
			if run := apptest.Await(t, a, 2); run.Status != ledger.Succeeded || run.Source != ledger.Trial {
				t.Errorf("after it: %+v", run.Row)
			}
		})
	}
}

func TestSkippedTimesGiveTheNoteThatHeldThen(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, "2027-03-09T08:30:00Z")
		a := apptest.New(t, clock.Use, func(c *app.Config) { c.DatabaseURL = options.URL })
		apptest.Publish(t, a, "sync", fmt.Sprintf(hourlySuccess, "Sync"))
		sure(0, a.Control.Pause(t.Context(), apptest.Editor, "sync", "t", control.PauseRequest{}))(t)
		for _, note := range []string{"Stocktaking", "Moving house"} {
			sure(0, a.Control.Pause(t.Context(), apptest.Editor, "sync", "", control.PauseRequest{Note: note}))(t)
			clock.Advance(time.Hour)
		}
		rows := settledRuns(t, a, "sync", 2)
		if rows[1].Reason != "Skipped while paused: Stocktaking" || rows[0].Reason != "Skipped while paused: Moving house" {
			t.Errorf("the reasons are %q and %q", rows[1].Reason, rows[0].Reason)
		}
	})
}

func TestPausedTriggersAreFoundAndResumedWithTheirFlow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		paused := map[string][]string{"all": {"a", "b"}, "flow": {"", "a"}, "none": nil, "one": {"b"}}
		for slug, triggers := range paused {
			apptest.Publish(t, a, slug, twoTriggers)
			for _, trigger := range triggers {
				sure(0, a.Control.Pause(t.Context(), apptest.Editor, slug, trigger, control.PauseRequest{}))(t)
			}
		}
		expect := func(state string, want ...string) {
			t.Helper()
			var got []string
			for _, f := range sure(a.History.ListFlows(t.Context(), apptest.Viewer, history.FlowQuery{State: state, TroubleFirst: true}))(t).Flows {
				got = append(got, f.Slug)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", state, got, want)
			}
		}
		expect("paused", "all", "flow", "one")
		expect("live", "none", "one")
		for slug, triggers := range paused {
			if changed := sure(a.Control.ResumeWithTriggers(t.Context(), apptest.Editor, slug))(t); changed != (triggers != nil) {
				t.Errorf("resuming %s reports %v", slug, changed)
			}
		}
		expect("paused")
		expect("live", "all", "flow", "none", "one")
	}, apptest.NewClock(t, "2027-03-09T08:30:00Z").Use)
}
