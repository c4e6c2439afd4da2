package templates

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// A RunsView is the runs list, of all flows or on one flow's tab.
type RunsView struct {
	// Path is the page's own address, and Query its filters with the default range filled in.
	Path  string
	Query history.RunQuery
	// OneFlow says that the path names the flow.
	OneFlow  bool
	Problems problem.List
	// Page is nil if there are Problems, and Activity also if no chart reaches back so far.
	Page     *history.RunPage
	Activity *history.Activity
}

// URL is the page's address with its filters, after setting these pairs of names and values.
func (v RunsView) URL(changes ...string) string { return withQuery(v.Path, v.values(), changes...) }

func (v RunsView) values() url.Values {
	q := v.Query
	values := url.Values{"status": {q.Status}, "source": {q.Source}, "range": {q.Range}, "from": {q.From}, "to": {q.To}}
	if !v.OneFlow {
		values.Set("flow", q.Flow)
	}
	if q.TriggerZones {
		values.Set("zone", "trigger")
	}
	return values
}

// withQuery leaves out the values that are empty.
func withQuery(path string, values url.Values, changes ...string) string {
	for i := 0; i+1 < len(changes); i += 2 {
		values.Set(changes[i], changes[i+1])
	}
	for name := range values {
		if values.Get(name) == "" {
			values.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

func (v RunsView) zoomURL(from, to time.Time) string {
	return v.URL("range", history.CustomRange, "from", schedule.FormatTime(from, from.Location()), "to", schedule.FormatTime(to, to.Location()))
}

func (v RunsView) filtered() bool {
	return v.Query.Status != "" || v.Query.Source != "" || v.Query.Flow != "" && !v.OneFlow
}

// isBlank reports whether nothing has ever run, so that there is nothing to chart.
func (v RunsView) isBlank() bool {
	return len(v.Page.Runs) == 0 && !v.Page.Older && !v.filtered() && v.Query.Cursor == "" && v.Query.Range != history.CustomRange
}

func (v RunsView) shownIDs() string {
	ids := make([]string, len(v.Page.Runs))
	for i, run := range v.Page.Runs {
		ids[i] = strconv.FormatInt(run.ID, 10)
	}
	return strings.Join(ids, ",")
}

// sourceLabel is what people call a source.
func sourceLabel(source ledger.Source) string {
	for _, kind := range flow.TriggerKinds() {
		if kind.Name == string(source) {
			return kind.Label
		}
	}
	return commonSourceLabels[source]
}

var commonSourceLabels = map[ledger.Source]string{
	ledger.Scheduled: "Schedule", ledger.CatchUp: "Catch-up", ledger.Manual: "Manual", ledger.Backfill: "Backfill", ledger.Trial: "Trial",
	ledger.Monitor: flow.MonitorKind.Label,
}

func runStatusOptions() []Option {
	options := []Option{{"", "Any status"}}
	for _, status := range ledger.Statuses {
		options = append(options, Option{string(status), StatusLooks[string(status)].Label})
	}
	return options
}

func runSourceOptions() []Option {
	options := []Option{{"", "Any trigger"}}
	for _, source := range ledger.Sources {
		options = append(options, Option{string(source), sourceLabel(source)})
	}
	return options
}

var runRangeOptions = []Option{{"1h", "1 h"}, {"24h", "24 h"}, {"7d", "7 d"}, {"30d", "30 d"}, {history.AllTime, "All"}, {history.CustomRange, "Custom"}}

// A runDay is consecutive rows of one day in the viewer's zone.
type runDay struct {
	ID, Label string
	Runs      []history.ListedRun
}

func runDays(runs []history.ListedRun, viewer Viewer) []runDay {
	var days []runDay
	for _, run := range runs {
		planned := run.PlannedAt.Time().In(viewer.Zone)
		day := runDay{ID: planned.Format("day-2006-01-02"), Label: dayWords(planned, viewer.Now)}
		if beganEarlier(run) {
			day = runDay{ID: "began-earlier", Label: "Began before this range"}
		}
		if len(days) == 0 || days[len(days)-1].ID != day.ID {
			days = append(days, day)
		}
		days[len(days)-1].Runs = append(days[len(days)-1].Runs, run)
	}
	return days
}

func beganEarlier(run history.ListedRun) bool { return run.Whole.PlannedAt < run.PlannedAt }

func dayWords(t, now time.Time) string {
	now = now.In(t.Location())
	switch day := t.Format(time.DateOnly); {
	case day == now.Format(time.DateOnly):
		return t.Format("Today, Monday 2 January")
	case day == now.AddDate(0, 0, -1).Format(time.DateOnly):
		return "Yesterday, " + t.Format("Monday 2 January")
	case t.Year() == now.Year():
		return t.Format("Monday 2 January")
	}
	return t.Format("Monday 2 January 2006")
}

// plannedClock shows a row's planned time, with the date where that is not the day's heading.
func plannedClock(run history.ListedRun, viewer Viewer) string {
	planned := run.PlannedAt.Time()
	heading := planned.In(viewer.Zone)
	if beganEarlier(run) {
		heading = viewer.Now.In(viewer.Zone)
	}
	return clockBeside(planned.In(cmp.Or(run.Zone, viewer.Zone)), heading, time.TimeOnly, viewer.Now)
}

// laterClock shows another instant of a row, with the date where that is not the planned one.
func laterClock(run history.ListedRun, at ledger.Millis, layout string, viewer Viewer) string {
	zone := cmp.Or(run.Zone, viewer.Zone)
	return clockBeside(at.Time().In(zone), run.PlannedAt.Time().In(zone), layout, viewer.Now)
}

func clockBeside(t, known time.Time, layout string, now time.Time) string {
	if t.Format(time.DateOnly) != known.Format(time.DateOnly) {
		return format.Date(t, now) + ", " + t.Format(time.TimeOnly)
	}
	return t.Format(layout)
}

// runTook counts on while the run is unfinished.
func runTook(run history.Row, now time.Time) string {
	switch {
	case run.StartedAt == 0 || run.OnlyEndKnown:
		return format.None
	case run.Finished():
		return format.Duration(max(run.FinishedAt.Sub(run.StartedAt), 0))
	}
	return format.Duration(max(now.Sub(run.StartedAt.Time()), 0)) + "…"
}

// runWhy is the reason, or else what sets the run apart from a scheduled one.
func runWhy(run history.ListedRun) string {
	var notes []string
	if afterwards := run.Afterwards(); afterwards != "" {
		notes = append(notes, afterwards)
	}
	if words := run.QueueWords(); words != "" && (run.Queued || run.Reason == "") {
		notes = append(notes, words)
	}
	if run.Version == 0 {
		notes = append(notes, "Draft run")
	}
	switch {
	case run.Reason != "":
		notes = append(notes, run.Reason)
	case run.Source == ledger.Manual && run.RelatedID != 0:
		notes = append(notes, fmt.Sprintf("In place of #%d, by %s", run.RelatedID, run.Actor))
	case run.StandsFor != 0:
		notes = append(notes, fmt.Sprintf("In place of #%d, by %s", run.StandsFor, run.Actor))
	case run.Actor != "":
		notes = append(notes, "Started by "+run.Actor)
	case run.Monitored() && run.Status == ledger.Waiting:
		notes = append(notes, "Waiting for its ping")
	}
	if run.Count < run.Whole.Count {
		notes = append(notes, "Part of "+format.Plural(run.Whole.Count, "time"))
	}
	return strings.Join(notes, " · ")
}

// delayBar grows with the logarithm of a delay: milliseconds are a dot, and an hour is the whole bar.
func delayBar(milliseconds int64) int {
	return min(6+int(math.Pow(math.Log10(float64(milliseconds+1)), 2)), 48)
}

const lateMilliseconds = 60_000

// RunURL is the address of a run's page.
func RunURL(id int64) string { return "/runs/" + strconv.FormatInt(id, 10) }

// mayRunAfterAll reports whether a row has a time that did not run, and that no run has taken over.
// No backfill runs a trial's times.
func mayRunAfterAll(run history.ListedRun) bool {
	if run.Ran() || run.TriggerRemoved || run.Monitored() {
		return false
	}
	return run.Fate.MadeGood+run.Fate.UnderWay < run.Count && (run.Version > 0 || !isStretch(run.Whole))
}

// isStretch reports whether a row has several times, so that only a backfill can run any one of them.
func isStretch(row history.Row) bool { return row.Count > 1 || row.AtLeast }

func itOrThem(part history.Row) string {
	if isStretch(part) {
		return "them"
	}
	return "it"
}

// stretchBackfillURL leads to the backfill of a row's times.
func stretchBackfillURL(run history.Row, flow authoring.Head, zone *time.Location) string {
	values := url.Values{}
	if run.DayOff {
		values.Set("include", string(control.DaysOff))
	}
	return withQuery("/flows/"+flow.Slug+"/backfill", values, "trigger", run.TriggerName,
		"from", schedule.FormatTime(run.PlannedAt.Time(), zone), "to", schedule.FormatTime(run.LastPlannedAt.Time(), zone))
}

// afterAllWords says what running a time after all does.
func afterAllWords(run history.Row, flow authoring.Head) string {
	if run.Version == 0 {
		return "Runs that draft now, as if it were that time"
	}
	return fmt.Sprintf("Runs the live version (v%d) now, as if it were that time", flow.LiveNumber)
}

func flowTitle(flow authoring.Head) string {
	if strings.TrimSpace(flow.Name) == "" {
		return flow.Slug
	}
	return flow.Name
}
