package web_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/schedule"
	"belfry/web/webtest"
)

// A triggerDesk is a flow with one trigger, on Tuesday 9 March 2027 at 19:00 UTC.
type triggerDesk struct {
	*webtest.Site
	t      testing.TB
	clock  *apptest.Clock
	editor *webtest.Client
}

var triggerAdmin = auth.Actor{Name: "admin", Role: auth.Admin}

func triggerFlow(trigger string) string {
	return "{name: Sync, triggers: [{id: office, " + trigger + "}], steps: [{id: note, set: {done: true}}]}"
}

func newTriggerDesk(t testing.TB, trigger string) *triggerDesk {
	clock := apptest.NewClock(t, "2027-03-09T19:00:00Z")
	site := webtest.New(t, clock.Use)
	apptest.Save(t, site.App, "sync", triggerFlow(trigger))
	return &triggerDesk{site, t, clock, site.As(auth.Editor).With("Cookie", "belfry_browser_zone=Asia/Calcutta")}
}

func (d *triggerDesk) flow() authoring.Flow {
	f, err := d.App.Flows.Flow(d.t.Context(), triggerAdmin, "sync")
	if err != nil {
		d.t.Fatal(err)
	}
	return f
}

func (d *triggerDesk) draft() schedule.Trigger { return d.flow().Draft.Triggers[0].Schedule }

func (d *triggerDesk) postAs(client *webtest.Client, pairs ...string) *webtest.Response {
	revision := strconv.FormatInt(d.flow().Revision, 10)
	return client.HTMX().Post("/flows/sync/edit", append(pairs, "node", "trigger:office", "revision", revision)...)
}

func (d *triggerDesk) post(pairs ...string) *webtest.Response { return d.postAs(d.editor, pairs...) }

const sketchedTrigger = `timezone: America/New_York, rules: [
	{kind: weeks, every: 2, weekdays: [mon, wed], time: "08:15"}, {kind: cron, expr: "30 2 * * 0,4"}]`

func TestPreviewGivesBothClocksAndReasons(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	d.editor.Get("/flows/sync").Want(200, "Wed 10 Mar", "18:45 yours · in 18 h", "no 02:30 that day", "Skip it instead", "9 more runs")
	d.post("action", "gap:skip").Want(200, "it is skipped", "Run it after the gap instead", "8 more runs").Lacks("03:00</b>")
	d.post("rules[1].expr", "1-").Want(200, "Invalid cron expression", "An unfinished rule is left out", "Wed 10 Mar")
	d.post("timezone", "Paris").Want(200, "did you mean Europe/Paris", "The times appear once").Lacks("Wed 10 Mar")
}

func TestEditingALiveRuleCannotFlipItsFortnight(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	apptest.Publish(t, d.App, "sync", triggerFlow(sketchedTrigger))
	d.clock.Advance(7 * 24 * time.Hour)
	d.post("rules[0].time", "09:").Want(200, "not a time of day")
	d.post("rules[0].time", "09:30").Want(200, "Counts from the week of Monday 8 March 2027", "Mon 22 Mar").Lacks("<span>Wed 17 Mar")
	if got := d.draft().Rules[0].From; got != "2027-03-09" {
		t.Errorf("from is %q", got)
	}
	d.post("rules[0].time", "08:15").Want(200)
	if got := d.draft().Rules[0].From; got != "" {
		t.Errorf("after editing it back, from is %q", got)
	}
}

func TestABusyDayIsListedAndSkippedWhole(t *testing.T) {
	d := newTriggerDesk(t, `rules: [{kind: hours, every: 2}]`)
	d.post("action", "day:2027-03-12").Want(200, "Friday 12 March", "12 runs", "Skip 02:00", "Skip the day")
	d.post("view.ask", "2027-03-12", "view.ask", "22:00").Want(200, "Yes.", "skip:2027-03-12T22:00")
	d.post("view.day", "2027-03-12", "action", "skip-day:2027-03-12T00:00").Want(200, "Restore the day", "Stop skipping Fri 12 Mar 2027")
	d.post("action", "drop-skip:2027-03-12").Want(200)
	if got := d.draft().SkipDates; len(got) != 0 {
		t.Errorf("still skips %v", got)
	}
}

func TestAViewerCanExploreThePreviewButNotEdit(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	before := d.flow().Revision
	d.postAs(d.As(auth.Viewer), "action", "month:2027-04", "view.ask", "2027-04-01", "view.ask", "02:30").
		Want(200, "April 2027", "Yes.").Lacks("Add rule", "Skip the run on", `value="skip:`)
	d.postAs(d.As(auth.Viewer), "action", "remove-rule:0").Want(200)
	if d.flow().Revision != before {
		t.Error("a viewer changed the draft")
	}
}

func TestStatusNamesThePauseThatHolds(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	apptest.Publish(t, d.App, "sync", triggerFlow(sketchedTrigger))
	d.post().Want(200, "Next run Wed 10 Mar, 18:45", "has not fired yet", "Pause trigger")
	if err := d.App.Control.Pause(t.Context(), triggerAdmin, "sync", "", control.PauseRequest{Note: "audit"}); err != nil {
		t.Fatal(err)
	}
	d.post().Want(200, "The flow is paused (audit)", "fall in the pause").Lacks("Resume trigger")
	d.post("view.ask", "2027-03-11", "view.ask", "02:30").Want(200, "Yes.", "unless the pause")
	if err := d.App.Control.Pause(t.Context(), triggerAdmin, "sync", "office", control.PauseRequest{Until: d.clock.Now().Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	d.post().Want(200, "Paused until Wed 10 Mar, 01:30", "Resume trigger")
	// The flow's pause outlasts the trigger's.
	d.post("view.ask", "2027-03-11", "view.ask", "02:30").Want(200, "Yes.", "unless the pause (audit)")
	if err := d.App.Control.Resume(t.Context(), triggerAdmin, "sync", ""); err != nil {
		t.Fatal(err)
	}
	d.post("view.ask", "2027-03-11", "view.ask", "02:30").Want(200, "Yes.").Lacks("unless the pause")
}

func TestTheBrowsersZoneIsOfferedFirst(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	listed := regexp.MustCompile(`data-choice="([^"]+)"`).FindAllStringSubmatch(d.editor.Get("/zones").Want(200, "more; type").Body, 2)
	if listed[0][1] != "Asia/Kolkata" || listed[1][1] != "UTC" {
		t.Errorf("the list begins %v", listed)
	}
	d.editor.Get("/zones?q=nowhere").Want(200, "No timezone matches")
}

func TestNoInputBreaksThePanel(t *testing.T) {
	var rules []string
	for _, kind := range schedule.Kinds() {
		rules = append(rules, "{kind: "+kind+"}")
	}
	d := newTriggerDesk(t, "rules: ["+strings.Join(rules, ",")+"]")
	typed := append(schedule.Kinds(), "", " ", "0", "-1", "5", "99999999999", "<b>x</b>", "é", "2027-03-14", "0002-01-01", "9999-12",
		"02:30", "90m", "nth", "at", "week", "year", "hour", "json", "mon", "* * * * *", "@", "Asia/Tokyo", `{"kind":"weeks"}`)
	controls := regexp.MustCompile(`name="((?:rules|view|window|input|not_|max_|new_|time|cal|jit|gra)[^"]*)"`)
	actions := regexp.MustCompile(`name="action"[^>]* value="([^"]+)"`)
	r, page := rand.New(rand.NewPCG(7, 8)), d.post().Want(200)
	for range 300 {
		names, buttons := controls.FindAllStringSubmatch(page.Body, -1), actions.FindAllStringSubmatch(page.Body, -1)
		var pairs []string
		for range 4 {
			pairs = append(pairs, names[r.IntN(len(names))][1], typed[r.IntN(len(typed))])
		}
		// Most rounds put back what would hide the preview, so that it is exercised too.
		if r.IntN(4) > 0 {
			for name := range strings.FieldsSeq("timezone calendar not_before not_after window.from window.to") {
				pairs = slices.Insert(pairs, 0, name, "", name, "")
			}
		}
		page = d.post(append(pairs, "action", buttons[r.IntN(len(buttons))][1])...).Want(200).Lacks("<b>x</b>")
	}
}

// BenchmarkTriggerPanel times a whole request of the editor, from signing in to compressed HTML.
// "typing" also saves the draft to disk.
func BenchmarkTriggerPanel(b *testing.B) {
	var many []string
	for i := range schedule.MaxRules {
		many = append(many, fmt.Sprintf(`{kind: cron, expr: "%d */%d * * 1-5"}`, i, 1+i%6))
	}
	for _, c := range []struct{ name, trigger string }{
		{"ordinary", sketchedTrigger},
		{"typing", sketchedTrigger},
		{"every-second", `timezone: America/New_York, rules: [{kind: seconds}]`},
		{"fifty-rules", `timezone: America/New_York, rules: [` + strings.Join(many, ",") + `]`},
		{"narrowed", `timezone: America/New_York, calendar: us, non_business_day: skip,
			window: {weekdays: [mon], from: "09:00:00", to: "09:00:01"}, rules: [{kind: seconds}]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := newTriggerDesk(b, c.trigger)
			token, revision := d.Token(auth.Editor), d.flow().Revision
			for i := 0; b.Loop(); i++ {
				form := url.Values{"node": {"trigger:office"}, "revision": {strconv.FormatInt(revision, 10)}}
				if c.name == "typing" {
					form.Set("rules[1].expr", fmt.Sprintf("%d 2 * * 0,4", i%2))
					revision++
				}
				request := httptest.NewRequest(http.MethodPost, "/flows/sync/edit", strings.NewReader(form.Encode()))
				request.Header = http.Header{
					"Authorization": {"Bearer " + token}, "Hx-Request": {"true"}, "Accept-Encoding": {"gzip"},
					"Content-Type": {"application/x-www-form-urlencoded"},
				}
				reply := httptest.NewRecorder()
				if d.Server.ServeHTTP(reply, request); reply.Code != http.StatusOK {
					b.Fatalf("status %d", reply.Code)
				}
			}
		})
	}
}

func TestDuplicatesOfALiveFortnightKeepItsWeeks(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	apptest.Publish(t, d.App, "sync", triggerFlow(sketchedTrigger))
	d.clock.Advance(7 * 24 * time.Hour)
	d.post("op", "duplicate-flow")
	d.post("op", "duplicate", "op.node", "trigger:office").Want(200)
	d.post("action", "copy-rule:0").Want(200)
	copiedFlow, err := d.App.Flows.Flow(t.Context(), triggerAdmin, "sync-copy")
	if err != nil {
		t.Fatal(err)
	}
	for what, rule := range map[string]schedule.Rule{
		"rule": d.draft().Rules[1], "trigger": d.flow().Draft.Triggers[1].Rules[0], "flow": copiedFlow.Draft.Triggers[0].Rules[0],
	} {
		if rule.From != "2027-03-09" {
			t.Errorf("the copy of the %s is from %q", what, rule.From)
		}
	}
	if got := d.draft().Rules[0].From; got != "" {
		t.Errorf("the original was given the from %q", got)
	}
}

func TestRetypingALiveRulesStartKeepsItsWeeks(t *testing.T) {
	const saturday = `rules: [{kind: weeks, every: 2, weekdays: [fri], from: 2027-01-09}]`
	d := newTriggerDesk(t, saturday)
	apptest.Publish(t, d.App, "sync", triggerFlow(saturday))
	d.post("rules[0].from", "2027-01-08", "rules[0].from", "").Want(200)
	d.post("rules[0].from", "2027-01-09", "rules[0].from", "").Want(200)
	if got := d.draft().Rules[0].From; got != "2027-01-09" {
		t.Errorf("from is %q", got)
	}
}

func TestTheCountOfSkippedDatesLeavesOutThoseWithNoRun(t *testing.T) {
	d := newTriggerDesk(t, `skip_dates: [2027-03-01, "2027-03-12T09:00"], rules: [{kind: days, time: "09:00"}]`)
	d.post().Want(200, "1 time skipped", "passed")
	d.post("rules[0].time", "09:30").Want(200, "1 time skipped").Lacks("no run to skip")
	d.post("rules[0].every", "2").Want(200, "1 date with no run", "no run to skip").Lacks("1 time skipped")
}

func TestAnUnknownCalendarIsQuotedAsTyped(t *testing.T) {
	newTriggerDesk(t, `calendar: Head Office, rules: [{kind: days}]`).post().Want(200, `no calendar named "Head Office"`)
}
