package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/web/webtest"
)

const hourlyInTokyo = "name: %q\ntags: [shop]\ntriggers: [{id: t, timezone: Asia/Tokyo, rules: [{kind: hours}]}]\nsteps: [%s]"

// A ledgerSite has a clock that starts at 08:30 UTC.
type ledgerSite struct {
	*webtest.Site
	t              *testing.T
	clock          *apptest.Clock
	viewer, editor *webtest.Client
}

func newLedgerSite(t *testing.T) ledgerSite {
	clock := apptest.NewClock(t, "2027-03-09T08:30:00Z")
	site := webtest.New(t, clock.Use)
	return ledgerSite{site, t, clock, site.As(auth.Viewer), site.As(auth.Editor)}
}

func (s ledgerSite) publish(slug, name, steps string) {
	apptest.Publish(s.t, s.App, slug, fmt.Sprintf(hourlyInTokyo, name, steps))
}

// advance moves the clock, and returns the ledger once it has this many rows and the newest has ended.
func (s ledgerSite) advance(d time.Duration, rows int) (runs []history.ListedRun) {
	s.clock.Advance(d)
	apptest.Eventually(s.t, "the times are settled", func() bool {
		page, err := s.App.History.ListRuns(s.t.Context(), apptest.Viewer, history.RunQuery{})
		if err == nil {
			runs = page.Runs
		}
		return len(runs) == rows && runs[0].Finished()
	})
	return runs
}

func (s ledgerSite) runByHand(slug string, until ...ledger.Status) string {
	run, err := s.App.Control.RunNow(s.t.Context(), apptest.Admin, slug, control.RunRequest{})
	if err != nil {
		s.t.Fatal(err)
	}
	return fmt.Sprint("/runs/", apptest.Await(s.t, s.App, run.ID, until...).ID)
}

func linkTo(t *testing.T, page *webtest.Response, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(`href="([^"]*` + pattern + `[^"]*)"`).FindStringSubmatch(page.Body)
	if found == nil {
		t.Fatalf("no link to %s in\n%s", pattern, page.Body)
	}
	return html.UnescapeString(found[1])
}

func TestTheRunsListAccountsForMissedTimesAndBackfillsThem(t *testing.T) {
	s := newLedgerSite(t)
	s.viewer.Get("/runs").Want(200, "No runs yet")
	s.publish("sync", "Order <sync>", "{id: a, set: {x: 1}}")
	s.advance(3*time.Hour+30*time.Minute, 2)

	s.viewer.Get("/runs").Want(200, "Order <sync>", "Missed × 3", "09:00:00", "11:00:00", "25.0%", "Today, Tuesday 9 March").Lacks("<sync>", "after all")
	s.viewer.Get("/runs?zone=trigger").Want(200, "21:00:00", "Asia/Tokyo")
	s.viewer.Get("/runs?status=succeeded&source=schedule&flow=ORD").Want(200, "12:00:00").Lacks("Missed × 3")
	s.viewer.Get("/runs?from=2027-03-09&to=2027-03-09").Want(200, "Missed × 3", "12:00:00")
	s.viewer.Get("/runs?source=manual").Want(200, "No runs match")
	s.viewer.Get("/runs?status=done&from=tomorrowish").Want(422, `"done" is not one of`, "range-from-error", `value="tomorrowish"`)
	s.viewer.Get("/flows/sync/runs").Want(200, "Missed × 3", "Start delay", "Duration")

	form := s.editor.Get(linkTo(t, s.editor.Get("/runs"), "/backfill")).Want(200, "Start 3 runs")
	s.editor.HTMX().Get("/flows/sync/backfill?from=2027-03-08&to=2027-03-08").Want(200, "Also run 24 times from before", "nothing to run")
	s.editor.HTMX().Get("/flows/sync/backfill?from=2027-03-08&to=2027-03-08&include=before_first_publish").Want(200, "Start 24 runs")
	s.editor.HTMX().Get("/flows/sync/backfill?from=2020-01-01").Want(200, "more than 10,000 times", "Start 3 runs")
	s.editor.HTMX().Get("/flows/sync/backfill?from=2020-01-01&include=before_first_publish").Want(422, "10,000", "2020-01-01").Lacks("btn-primary")
	s.editor.HTMX().Get("/flows/sync/backfill?from=junk").Want(422, "field-from-error")
	var fields []string
	for _, field := range regexp.MustCompile(`type="hidden" name="(trigger|from|to)" value="([^"]*)"`).FindAllStringSubmatch(form.Body, -1) {
		fields = append(fields, field[1], field[2])
	}
	progress := s.editor.Post("/flows/sync/backfill", fields...).Want(303).Location()
	apptest.Eventually(t, "the backfill ends", func() bool { return strings.Contains(s.viewer.Get(progress).Body, "3 of 3 runs ended") })
	s.editor.Post("/flows/sync/backfill", fields...).Want(200, "nothing to run")
	s.editor.Get("/runs").Want(200, "Made good × 3", "All made good by a backfill").Lacks("after all", "Missed × 3")
}

func TestTimesOfARemovedTriggerAreNotOfferedToRunAfterAll(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	missed := fmt.Sprint("/runs/", s.advance(time.Hour, 1)[0].ID)
	apptest.Publish(t, s.App, "sync", "name: Sync\ntriggers: [{id: other, rules: [{kind: hours}]}]\nsteps: [{id: a, set: {x: 1}}]")
	s.editor.Get("/runs").Want(200, "Missed").Lacks("after all")
	s.editor.Get(missed).Want(200, "no longer has this trigger").Lacks("/rerun")

	s.publish("sync", "Sync", "{id: a, set: {x: 2}}")
	s.editor.Get("/runs").Want(200, "after all")
	s.editor.Get(missed).Want(200, "after all")
	s.editor.Post(missed + "/rerun").Want(303)
}

func TestARangeShowsThePartOfAStretchThatBeganBeforeIt(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.advance(5*time.Hour, 1)
	const middle = "?from=2027-03-09T10:30:00Z&to=2027-03-09T12:30:00Z"
	page := s.editor.Get("/runs"+middle).Want(200, "Missed × 2", "Began before this range", "Part of 5 times", "#1")
	s.editor.Get(linkTo(t, page, "/backfill")).Want(200, "Start 2 runs")
	s.viewer.Get("/runs.csv"+middle).Want(200, ",2,2027-03-09T11:00:00.000Z,2027-03-09T12:00:00.000Z,")
	s.viewer.Get("/runs?from=2027-03-09T10:10:00Z&to=2027-03-09T10:50:00Z").Want(200).Lacks("Missed ×")
}

func TestOneTimeOfAStretchRunsAfterAllFromARangeThatHoldsOnlyIt(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.advance(5*time.Hour, 1)
	page := s.editor.Get("/runs?from=2027-03-09T10:30:00Z&to=2027-03-09T11:30:00Z").Want(200, "Run it").Lacks("/rerun")
	s.editor.Get(linkTo(t, page, "/backfill")).Want(200, "Start 1 run")
}

func TestAStretchNamesTheRunThatMadeOneOfItsTimesGood(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.advance(2*time.Hour, 1)
	s.editor.Post("/flows", "action", "pause", "flow", "sync").Want(303)
	progress := s.editor.Post("/flows/sync/backfill", "from", "2027-03-09 09:00", "to", "2027-03-09 09:00").Want(303).Location()
	s.viewer.Get("/runs").Want(200, "In place of #1, by")
	s.editor.Post(progress + "/cancel").Want(303)
	s.editor.Post("/runs/2/rerun").Want(303)
	s.advance(0, 3)
	s.viewer.Get("/runs/1").Want(200, "1 of 2 made good, most recently by #3")
}

func TestABackfillIsHeldByAPauseAndCanBeCanceled(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.editor.Post("/flows", "action", "pause", "flow", "sync").Want(303)
	progress := s.editor.Post("/flows/sync/backfill", "from", "2027-03-09 05:00", "include", "before_first_publish").Want(303).Location()
	s.viewer.Get(progress).Want(200, "0 of 4 runs ended", "A pause or a freeze holds")
	s.viewer.Get("/flows/sync/runs").Want(200, progress)
	s.editor.Post(progress + "/cancel").Want(303)
	s.viewer.Get(progress).Want(200, "Canceled × 4").Lacks("progress-poll")
	s.viewer.Get("/flows/sync/backfill/999").Want(404)
}

func TestOneMissedTimeRunsAfterAllAsThatTime(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", `{id: a, set: {at: "for {{ $.fire.scheduledAt }}"}}`)
	missed := fmt.Sprint("/runs/", s.advance(time.Hour, 1)[0].ID)
	s.editor.Get(missed).Want(200, "Run it", missed+"/rerun")
	instead := s.editor.Post(missed + "/rerun").Want(303).Location()
	s.advance(0, 2)
	s.viewer.Get(instead).Want(200, "for 2027-03-09T18:00:00", "In place of")
	s.editor.Get(missed).Want(200, "Made good by #2", `href="/runs/2"`).Lacks("/rerun")
	s.editor.HTMX().Post(missed+"/rerun").Want(409, "made good by run 2")
}

func TestARunsPageCancelsResumesAndReruns(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("slow", "Slow", "{id: a, name: First, set: {x: <b>}, next: [b]}, {id: b, wait: {for: 5m}, next: [c]}, {id: c, name: Last, set: {y: 1}}")
	run := s.runByHand("slow", ledger.Waiting)
	s.viewer.Get(run).Want(200, "First", `"x": "<b>"`, "Waits until", "Not reached: Last", "run-poll", "Asia/Tokyo").Lacks("<b>", "Cancel run")
	s.editor.Post(run + "/cancel").Want(303)
	s.editor.Get(run).Want(200, "Canceled by ", "Resume from the stopped step").Lacks("run-poll")
	s.editor.HTMX().Post(run+"/cancel").Want(409, "already ended")
	s.editor.Post(run + "/resume").Want(303)
	apptest.Await(t, s.App, 1, ledger.Waiting)
	if again := s.editor.Post(run + "/rerun").Want(303).Location(); again == run {
		t.Error("a rerun is not a new run")
	}
	s.viewer.Get("/runs/999").Want(404)
	s.viewer.Get(run + "/steps/99").Want(404)
}

func TestALongRunIsShownAPageAtATime(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("each", "Each", `{id: a, for_each: "1..250", set: {n: "number {{ $.item }}"}}`)
	run := s.runByHand("each")
	s.viewer.Get(run).Want(200, "152–251 of 251", "item 250").Lacks("item 2<", "number 250")
	s.viewer.Get(run+"?from=0").Want(200, "1–100 of 251")
	s.viewer.HTMX().Get(run+"/steps/250").Want(200, "number 250")
	s.viewer.Get(run+"/steps/250").Want(200, `"output":{"n":"number 250"}`)
}

func TestAFlowThatOutlastsItsIntervalSaysSo(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("slow", "Slow", "{id: a, wait: {for: 90m}}")
	for range 3 {
		s.runByHand("slow", ledger.Waiting)
	}
	s.viewer.Get("/flows/slow/runs").Want(200).Lacks("usually takes")
	s.clock.Advance(95 * time.Minute)
	for id := range int64(3) {
		apptest.Await(t, s.App, id+1)
	}
	s.viewer.Get("/flows/slow/runs").Want(200, "usually takes 1 h 35 min, longer than the 1 h", "are skipped")
}

func TestExportedTextStaysTextInASpreadsheet(t *testing.T) {
	s := newLedgerSite(t)
	names := map[string]bool{
		`=HYPERLINK("x")`: true, "+1": true, "-2+3": true, "@SUM(A1)": true, " =1": true, "007": true, "1/2": true, "1e5": true,
		`Zürich, "west"`: false, "2 syncs": false,
	}
	for name, marked := range names {
		s.publish("flow", name, "{id: a, set: {x: 1}}")
		s.runByHand("flow")
		body := s.viewer.Get("/runs.csv?flow=flow&zone=trigger").Want(200, "2027-03-09T17:30:00.000+09:00").Body
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(body, "\uFEFF"))).ReadAll()
		if want := map[bool]string{true: "'"}[marked] + name; err != nil || rows[1][2] != want {
			t.Errorf("got %q (%v), want the name %q", rows[1], err, want)
		}
	}
	s.viewer.Get("/runs.csv?status=done").Want(422, "status")
}

func TestAnExportGoesOnPastOnePage(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.editor.Post("/flows", "action", "pause", "flow", "sync").Want(303)
	s.editor.Post("/flows/sync/backfill", "from", "2026-12-01", "to", "2027-02-28", "include", "before_first_publish").Want(303)
	if lines := strings.Count(s.viewer.Get("/runs.csv").Body, "\n"); lines != 1+90*24 {
		t.Errorf("it has %d lines", lines)
	}
	older := linkTo(t, s.viewer.Get("/runs?range=all"), "cursor=")
	s.viewer.Get(older).Want(200, "Friday 26 February", "Newest").Lacks("28 February")
	s.viewer.Get("/runs").Want(200, "Show earlier runs")
}

func TestTheFlowsListShowsSchedulesAndPausesInBulk(t *testing.T) {
	s := newLedgerSite(t)
	s.editor.Get("/flows").Want(200, "/new-flow?starter=hello", "/import")
	s.publish("a", "Alpha", "{id: a, set: {x: 1}}")
	s.publish("b", "Beta", "{id: a, set: {x: 1}}")
	s.viewer.Get("/flows").Want(200, "Every hour", "(Asia/Tokyo)", "Tue 9 Mar, 09:00", "in 30 min", "#shop").Lacks("Select Alpha")
	s.viewer.Get("/flows?q=bet&tag=Shop").Want(200, "Beta").Lacks("Alpha")
	s.viewer.Get("/flows?cursor=x").Want(422, "cursor")
	if err := s.App.Control.Pause(t.Context(), apptest.Admin, "a", "", control.PauseRequest{Note: "For the audit"}); err != nil {
		t.Fatal(err)
	}
	s.editor.Post("/flows", "action", "pause", "flow", "a", "flow", "b", "flow", "gone").Want(303)
	s.viewer.Get("/flows?state=paused").Want(200, "Alpha", "Beta", "For the audit").Lacks("in 30 min")
	s.editor.Post("/flows", "action", "resume", "flow", "a", "flow", "b").Want(303)
	s.viewer.Get("/flows?state=paused").Want(200, "No flows match")
	s.editor.Post("/flows", "action", "pause").Want(422)
}

func TestAFlowInTroubleSaysWhyInTheListAndInItsEditor(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", `{id: a, name: Count, set: {x: "{{ int($.fire.source) }}"}}`)
	s.viewer.Get("/flows/sync").Want(200).Lacks("Open run")
	s.runByHand("sync", ledger.Failed)
	inTrouble := func() bool { return strings.Contains(s.viewer.Get("/flows?state=trouble").Body, `">Count: `) }
	apptest.Eventually(t, "the list gives the reason", inTrouble)
	s.viewer.Get("/flows/sync").Want(200, "Run of the live version", "Open run", `data-status="failed"`)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.viewer.Get("/flows/sync").Want(200, "Run of v1")
	s.runByHand("sync", ledger.Succeeded)
	apptest.Eventually(t, "the trouble ends", func() bool { return !inTrouble() })
	s.viewer.Get("/flows/sync").Want(200).Lacks("Open run")
	s.advance(40*time.Minute, 3)
	apptest.Eventually(t, "a miss is shown too", func() bool { return strings.Contains(s.viewer.Get("/flows/sync").Want(200).Body, "Missed: ") })
}

func TestMetricsCountOutcomesDelaysAndTheQueue(t *testing.T) {
	s := newLedgerSite(t)
	s.publish("sync", "Sync", "{id: a, set: {x: 1}}")
	s.advance(2*time.Hour+30*time.Minute+3*time.Second, 2)
	s.publish("slow", "Slow", "{id: a, wait: {for: 5m}}")
	s.runByHand("slow", ledger.Waiting)
	s.viewer.Get("/metrics").Want(200,
		`belfry_runs_total{source="schedule",status="missed"} 2`, `belfry_runs_total{source="schedule",status="succeeded"} 1`,
		`belfry_start_delay_seconds_bucket{source="schedule",le="1"} 0`, `belfry_start_delay_seconds_bucket{source="schedule",le="5"} 1`,
		`belfry_queue_depth{status="waiting"} 1`, "belfry_next_fire_timestamp_seconds 1.8045936e+09", "belfry_engine_healthy 1", "go_goroutines")
	s.Stranger().With("Authorization", "Bearer wrong").Get("/metrics").Want(401)
}
