package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
)

func timelineOf(t *testing.T, a *app.App, query history.TimelineQuery) *history.Timeline {
	t.Helper()
	timeline, err := a.History.Timeline(t.Context(), apptest.Viewer, query)
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

func marksOf(row history.TimelineRow) string {
	var marks []string
	for _, m := range row.Marks {
		text := m.Kind + " " + m.First.Time().Format("15:04")
		if m.Last != m.First {
			text += m.Last.Time().Format("-15:04")
		}
		marks = append(marks, text)
	}
	return strings.Join(marks, ", ")
}

func TestTimelineShowsOutcomesBeforeNowAndPlansAfter(t *testing.T) {
	eachAt(t, "2027-03-09T08:59:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		apptest.Publish(t, a, "a", flowWith(`not_after: "2027-03-09 13:00", rules: [{kind: hours}]`))
		apptest.Publish(t, a, "b", flowWith(`max_runs: 2, rules: [{kind: hours, every: 3}]`))
		apptest.Publish(t, a, "c", strings.Replace(flowWith(`rules: [{kind: days, time: "09:00"}]`), "set: {x: 1}", "wait: {for: 9h}", 1))
		apptest.Publish(t, a, "d", flowWith(`rules: [{kind: days, time: "18:00"}, {kind: days, time: "20:00"}]`))
		apptest.Save(t, a, "e", flowWith(`rules: [{kind: hours}]`))
		if err := a.Control.Pause(t.Context(), apptest.Editor, "d", "t", control.PauseRequest{Until: clock.Now().Add(10 * time.Hour)}); err != nil {
			t.Fatal(err)
		}
		showing := func(query history.TimelineQuery, want ...string) {
			t.Helper()
			apptest.Eventually(t, fmt.Sprintf("the timeline shows %q", want), func() bool {
				return slices.EqualFunc(timelineOf(t, a, query).Rows[:len(want)], want, func(row history.TimelineRow, marks string) bool { return marksOf(row) == marks })
			})
		}
		clock.Advance(time.Minute)
		showing(history.TimelineQuery{}, "succeeded 09:00, planned 10:00, planned 11:00, planned 12:00, planned 13:00",
			"succeeded 09:00, planned 12:00", "waiting 09:00", "paused 18:00, planned 20:00", "")
		clock.Advance(210 * time.Minute)
		showing(history.TimelineQuery{}, "succeeded 09:00, missed 10:00, missed 11:00, missed 12:00, planned 13:00")
		showing(history.TimelineQuery{From: "2027-03-09 11:30"}, "missed 12:00, planned 13:00")
	})
}

func TestTimelineFindsTheMomentsThatFlowsShare(t *testing.T) {
	a := apptest.New(t, apptest.NewClock(t, "2027-03-09T08:10:10Z").Use)
	for i, trigger := range []string{
		`rules: [{kind: minutes}]`, `rules: [{kind: hours}]`, `rules: [{kind: days, time: "09:00"}]`,
		`timezone: Europe/Berlin, rules: [{kind: cron, expr: "0 10 * * WED"}]`, `jitter: 5m, rules: [{kind: days, time: "09:00"}]`,
	} {
		apptest.Publish(t, a, fmt.Sprint("flow-", i), flowWith(trigger))
	}
	crowds := timelineOf(t, a, history.TimelineQuery{Span: "week", Search: "flow 1"}).Crowds
	var got []string
	for _, c := range crowds.Busiest {
		got = append(got, fmt.Sprint(c.At.Time().Format("Mon 15:04 "), c.Count))
	}
	if !slices.Equal(got, []string{"Wed 09:00 4", "Tue 09:00 3"}) || len(crowds.Peaks) != 5 || crowds.Estimated {
		t.Errorf("got %q of %+v", got, crowds)
	}
}

func TestTimelinePagesItsRowsAndEstimatesLargeCrowds(t *testing.T) {
	const flows = history.CrowdSample + 40
	a := apptest.New(t, apptest.NewClock(t, "2027-03-09T08:10:10Z").Use)
	for i := range flows {
		apptest.Publish(t, a, fmt.Sprint("flow-", i), flowWith(fmt.Sprintf(`rules: [{kind: days, time: "%d:00"}]`, 9+i%2)))
	}
	page, rows := timelineOf(t, a, history.TimelineQuery{}), 0
	if c := page.Crowds; !c.Estimated || len(c.Busiest) != 2 || c.Busiest[0].Count+c.Busiest[1].Count != flows || c.Busiest[0].Count > flows*6/10 {
		t.Errorf("got %+v", c)
	}
	for ; page.NextCursor != ""; page = timelineOf(t, a, history.TimelineQuery{Cursor: page.NextCursor}) {
		rows += len(page.Rows)
	}
	if rows += len(page.Rows); rows != flows {
		t.Errorf("got %d rows", rows)
	}
}
