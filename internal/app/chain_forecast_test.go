package app_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
)

// publishExports has "load" follow a daily flow and one that runs on Monday, Tuesday and Thursday, and "report" follow that.
func publishExports(t *testing.T) *app.App {
	a := apptest.New(t, apptest.NewClock(t, "2027-01-04T09:00:00Z").Use)
	apptest.Publish(t, a, "a", follower("")+"triggers: [{id: t, rules: [{kind: cron, expr: '0 1,23 * * *'}]}]")
	apptest.Publish(t, a, "b", follower("")+"triggers: [{id: t, rules: [{kind: cron, expr: '0 12 * * 1,2,4'}]}]")
	apptest.Publish(t, a, "load", follower("flows: [a, b]"))
	apptest.Publish(t, a, "report", follower("flows: [load]"))
	return a
}

func expectAhead(t *testing.T, a *app.App, query history.TimelineQuery, want string) {
	t.Helper()
	timeline, err := a.History.Timeline(t.Context(), apptest.Viewer, query)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, mark := range timeline.Rows[0].Marks {
		if mark.First > timeline.Now {
			got = append(got, fmt.Sprint(mark.First.Time().Format("Mon 15:04 "), mark.Kind))
		}
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("%s has %q, want %q", query.Search, got, want)
	}
}

func TestTheTimelineExpectsChainedRuns(t *testing.T) {
	a := publishExports(t)
	load := history.TimelineQuery{Span: "week", Search: "load"}
	report := history.TimelineQuery{Span: "week", Search: "report"}
	expectAhead(t, a, report, "Mon 23:00 expected, Tue 12:00 expected, Thu 12:00 expected")
	expectAhead(t, a, history.TimelineQuery{Search: "load", From: "2027-01-05T06:00"}, "Tue 12:00 expected")

	apptest.Await(t, a, runOf(t, a, "a").ID)
	expectAhead(t, a, load, "Mon 12:00 expected, Tue 12:00 expected, Thu 12:00 expected")
	runOf(t, a, "b")
	latestRow(t, a, "load", ledger.Succeeded)
	expectAhead(t, a, load, "Tue 12:00 expected, Thu 12:00 expected")

	if err := a.Control.Pause(t.Context(), apptest.Admin, "load", "", control.PauseRequest{Until: a.Now().Add(48 * time.Hour)}); err != nil {
		t.Fatal(err)
	}
	expectAhead(t, a, load, "Tue 12:00 paused, Thu 12:00 expected")
	expectAhead(t, a, report, "Thu 12:00 expected")
}

func TestWhyTellsWhatAChainedFlowWaitsFor(t *testing.T) {
	a := publishExports(t)
	why := func(slug, at string) string {
		explanation, err := a.History.Why(t.Context(), apptest.Viewer, history.WhyQuery{Flow: slug, At: at})
		if err != nil {
			t.Fatal(err)
		}
		return explanation.Reason()
	}
	if got := why("report", "2027-01-06"); got != "It has no times of its own, and runs after each success of load." {
		t.Error(got)
	}
	runOf(t, a, "a")
	apptest.Eventually(t, "it waits", func() bool {
		return strings.HasPrefix(why("load", "2027-01-04"), "It is waiting for b to succeed for Mon 4 Jan 2027. A run is expected")
	})
	runOf(t, a, "b")
	run := latestRow(t, a, "load", ledger.Succeeded)
	if got := why("load", "2027-01-04"); !strings.HasPrefix(got, fmt.Sprintf("Run #%d ", run.ID)) || strings.Contains(got, "no times") {
		t.Error(got)
	}
}

func TestWhyAgreesWithTheTimelineOnChainedRuns(t *testing.T) {
	a := publishExports(t)
	apptest.Publish(t, a, "mixed", follower("")+"triggers: [{id: own, rules: [{kind: days, time: '05:00'}]}, {id: t, after: {flows: [b]}}]")
	expect := func(slug, at string, want history.Verdict, words string) {
		t.Helper()
		found := sure(a.History.Why(t.Context(), apptest.Viewer, history.WhyQuery{Flow: slug, At: at}))(t)
		if found.Verdict() != want || !strings.Contains(found.Reason(), words) {
			t.Errorf("%s at %s is %s: %s", slug, at, found.Verdict(), found.Reason())
		}
	}
	expect("load", "2027-01-05 12:00", history.Runs, "12:00, after a success of a and b.")
	expect("load", "2027-01-05", history.Runs, "12:00")
	expect("report", "2027-01-07 12:00", history.Runs, "after a success of load.")
	expect("mixed", "2027-01-05 12:00", history.Runs, "Trigger t: A run is expected")
	expect("load", "2027-01-05 12:01", history.NotPlanned, "no times of its own")
	expect("load", "2027-01-05 23:00", history.NotPlanned, "no times of its own")
	expect("load", "2027-01-06", history.NotPlanned, "no times of its own")

	sure(0, a.Control.Pause(t.Context(), apptest.Admin, "load", "", control.PauseRequest{Until: a.Now().Add(48 * time.Hour)}))(t)
	expect("load", "2027-01-05 12:00", history.Paused, "unless the pause is lifted")
	expect("report", "2027-01-05 12:00", history.NotPlanned, "after each success of load")
}
