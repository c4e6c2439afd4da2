package app_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const (
	hourlySuccess = "name: %s\ntags: [Shop]\ntriggers: [{id: t, timezone: Asia/Tokyo, rules: [{kind: hours}]}]\nsteps: [{id: a, set: {x: 1}}]"
	hourlyFailure = "name: %s\ntriggers: [{id: t, rules: [{kind: hours}]}]\nsteps: [{id: a, set: {x: 1}, next: [RESOLVE_ERROR]}]"
)

func runByHand(t *testing.T, a *app.App, slug string) history.Run {
	t.Helper()
	run, err := a.Control.RunNow(t.Context(), apptest.Editor, slug, control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return apptest.Await(t, a, run.ID)
}

func TestAWrongRunFilterIsNamed(t *testing.T) {
	a := apptest.New(t)
	for _, test := range []struct {
		path  string
		query history.RunQuery
	}{
		{"flow", history.RunQuery{Flow: "none"}}, {"flow", history.RunQuery{Flow: "none", Loose: true}},
		{"status", history.RunQuery{Status: "done"}}, {"source", history.RunQuery{Source: "cron"}},
		{"range", history.RunQuery{Range: "soon"}}, {"range", history.RunQuery{Range: "0s"}},
		{"from", history.RunQuery{From: "2027-02-30"}}, {"to", history.RunQuery{From: "2027-02-02", To: "2027-02-01"}},
		{"cursor", history.RunQuery{Cursor: "12"}}, {"cursor", history.RunQuery{Cursor: "x_1"}},
		{"limit", history.RunQuery{Limit: 1001}}, {"limit", history.RunQuery{Limit: -1}},
	} {
		_, err := a.History.ListRuns(t.Context(), apptest.Viewer, test.query)
		if problems, _ := errors.AsType[problem.List](err); len(problems) != 1 || problems[0].Path != test.path {
			t.Errorf("%+v gives %v, want a problem with %s", test.query, err, test.path)
		}
	}
	for _, query := range []history.RunQuery{
		{Status: " Failed", Source: "Catch-up", Range: "7D ", Limit: 1000}, {From: "0001-01-01", To: "9999-12-31"}, {Range: "100y"}, {From: "2999-01-01"},
	} {
		_, err := a.History.Activity(t.Context(), apptest.Viewer, query)
		if _, named := errors.AsType[problem.List](err); err != nil && (!named || query.Status != "") {
			t.Errorf("%+v: %v", query, err)
		}
	}
}

func TestTheListAndItsFiguresFollowARealLedger(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, "2027-03-09T08:30:00Z")
		a := apptest.New(t, clock.Use, func(c *app.Config) { c.DatabaseURL = options.URL })
		apptest.Publish(t, a, "sync", fmt.Sprintf(hourlySuccess, "Order sync"))
		clock.Advance(3*time.Hour + 30*time.Minute)
		query := history.RunQuery{Flow: "order", Loose: true, Range: "24h", TriggerZones: true}
		var page *history.RunPage
		apptest.Eventually(t, "noon has run", func() bool {
			page, _ = a.History.ListRuns(t.Context(), apptest.Viewer, query)
			return len(page.Runs) == 2 && page.Runs[0].Finished()
		})
		if missed := page.Runs[1]; missed.Count != 3 || missed.Flow.Slug != "sync" || missed.Zone.String() != "Asia/Tokyo" {
			t.Errorf("the older row is %+v", missed)
		}
		activity, err := a.History.Activity(t.Context(), apptest.Viewer, query)
		if err != nil || activity.Total.Count(ledger.Missed) != 3 || activity.Total.Count(ledger.Succeeded) != 1 {
			t.Errorf("the figures are %+v (%v)", activity, err)
		}

		clock.Advance(time.Second)
		runByHand(t, a, "sync")
		query.Shown = []int64{page.Runs[0].ID, page.Runs[1].ID}
		if held, err := a.History.ListRuns(t.Context(), apptest.Viewer, query); err != nil || len(held.Runs) != 2 || held.Newer != 1 {
			t.Errorf("a list that is being read becomes %+v (%v)", held, err)
		}
		if recent, err := a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Range: "1h"}); err != nil || len(recent.Runs) != 3 || recent.Runs[2].Count != 1 {
			t.Errorf("the last hour is %+v (%v)", recent, err)
		}
	})
}

func TestAResumedRunIsInTheFiguresOnce(t *testing.T) {
	a := apptest.New(t, apptest.NewClock(t, "2027-03-09T08:30:00Z").Use)
	apptest.Publish(t, a, "bad", fmt.Sprintf(hourlyFailure, "Bad"))
	run := runByHand(t, a, "bad")
	if _, err := a.Control.ResumeRun(t.Context(), apptest.Editor, run.ID); err != nil {
		t.Fatal(err)
	}
	apptest.Await(t, a, run.ID)
	if activity, err := a.History.Activity(t.Context(), apptest.Viewer, history.RunQuery{}); err != nil || activity.Total.Count(ledger.Statuses...) != 1 {
		t.Errorf("the figures are %+v (%v)", activity.Total, err)
	}
}

func TestFlowsInTroubleComeFirstAcrossPages(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		for slug, document := range map[string]string{"a": hourlySuccess, "b": hourlyFailure, "c": hourlySuccess, "d": hourlyFailure, "e": hourlyFailure, "gone": hourlyFailure} {
			apptest.Publish(t, a, slug, fmt.Sprintf(document, strings.ToUpper(slug)))
			runByHand(t, a, slug)
		}
		apptest.Save(t, a, "f", "name: Unfinished")
		if err := errors.Join(a.Flows.DeleteFlow(t.Context(), apptest.Admin, "gone"), a.Control.Pause(t.Context(), apptest.Admin, "c", "", control.PauseRequest{})); err != nil {
			t.Fatal(err)
		}
		list := func(query history.FlowQuery) (words []string) {
			for query.Limit = 2; ; {
				page, err := a.History.ListFlows(t.Context(), apptest.Viewer, query)
				if err != nil {
					t.Fatal(err)
				}
				for _, f := range page.Flows {
					words = append(words, fmt.Sprint(f.Slug, " ", f.State, " ", f.NextAt != 0, " ", len(f.Recent)))
				}
				if query.Cursor = page.NextCursor; query.Cursor == "" {
					return words
				}
			}
		}
		apptest.Eventually(t, "trouble is rolled up", func() bool { return len(list(history.FlowQuery{State: "trouble", TroubleFirst: true})) == 3 })
		want := []string{"b live true 1", "d live true 1", "e live true 1", "a live true 1", "c paused false 1", "f draft false 0"}
		if got := list(history.FlowQuery{TroubleFirst: true}); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := list(history.FlowQuery{Tag: "shop"}); !slices.Equal(got, want[3:5]) {
			t.Errorf("by tag: %q", got)
		}
		apptest.Save(t, a, "f", "name: Renamed")
		if len(list(history.FlowQuery{Search: "renamed"})) != 1 || len(list(history.FlowQuery{Search: "unfinished"})) != 0 {
			t.Error("search does not follow a change of name")
		}
	}, apptest.NewClock(t, "2027-03-09T08:30:00Z").Use)
}

func TestARangeThatEndsOnADateIncludesThatDayHoweverItIsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"2027-08-01": "23:59:59", " 2027-08-01\n": "23:59:59", "1 August 2027": "23:59:59", "Aug 1, 2027": "23:59:59",
		"2027-08-01T00:00:00Z": "00:00:00", "1 August 2027 9am": "09:00:00",
	} {
		if end, err := history.ParseRangeEnd(text, time.UTC); end.Format(time.DateTime) != "2027-08-01 "+want {
			t.Errorf("%q gives %v, %v", text, end, err)
		}
	}
}
