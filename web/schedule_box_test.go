package web_test

import (
	"html"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

var (
	fillOperation = regexp.MustCompile(`data-(?:fill|op)="([^"]*op=fill-schedule[^"]*)"`)
	listedRun     = regexp.MustCompile(`<time datetime="([^"]+)"`)
)

func (d *triggerDesk) typeInBox(text string, pairs ...string) *webtest.Response {
	return d.editor.HTMX().Post("/flows/sync/reading", append(pairs, "node", "trigger:office", "schedule", text)...).Want(200)
}

// use presses the button that fills the trigger.
func (d *triggerDesk) use(offer *webtest.Response) *webtest.Response {
	d.t.Helper()
	found := fillOperation.FindStringSubmatch(offer.Body)
	if found == nil {
		d.t.Fatalf("nothing to use in\n%s", offer.Body)
	}
	arguments, _ := url.ParseQuery(html.UnescapeString(found[1]))
	pairs := []string{"op", "fill-schedule"}
	for name := range arguments {
		pairs = append(pairs, "op."+name, arguments.Get(name))
	}
	return d.post(pairs...)
}

// runsListed returns the times of the first list after a mark.
func runsListed(page *webtest.Response, mark string) (times []string) {
	_, list, _ := strings.Cut(page.Body, mark)
	list, _, _ = strings.Cut(list, "</ol>")
	for _, found := range listedRun.FindAllStringSubmatch(list, -1) {
		times = append(times, found[1])
	}
	return times
}

func TestWhatTheBoxPreviewsIsWhatItFillsIn(t *testing.T) {
	const limited = `timezone: Europe/Berlin, rules: [{kind: hours}], window: {weekdays: [mon, wed, fri]}, not_before: "2027-03-20", ` +
		`not_after: "2027-12-31", max_runs: 4, calendar: de, non_business_day: skip, skip_dates: ["2027-04-02"], dst_gap: skip, jitter: 1m, overlap: queue`
	const all = "window not_before not_after max_runs calendar non_business_day skip_dates dst_gap jitter"
	d := newTriggerDesk(t, limited)
	for _, text := range []string{"every Friday at 5pm New York", "every 20 minutes 9 to 5 except weekends", "H 2 * * *", "DTSTART:20270402T090000Z\r\nRRULE:FREQ=DAILY\r\nEXDATE:20270405T090000Z"} {
		for _, drop := range []string{"", "max_runs window", all} {
			apptest.Save(t, d.App, "sync", triggerFlow(limited))
			revision := d.flow().Revision
			box := d.typeInBox(text, "drop", drop)
			if d.flow().Revision != revision {
				t.Fatal("typing saved the draft")
			}
			previewed := runsListed(box, `id="box-runs"`)
			filled := runsListed(d.use(box).Want(200, "Filled in"), `id="t-next"`)
			if len(previewed) < 4 || !slices.Equal(previewed, filled) || d.flow().Revision != revision+1 || d.draft().Overlap != "queue" {
				t.Errorf("%q less %q: previewed %v, and filled in %v as %+v", text, drop, previewed, filled, d.draft())
			}
		}
	}
	apptest.Save(t, d.App, "sync", triggerFlow(limited))
	before := d.draft()
	box := d.typeInBox("every 30 minutes")
	for name := range strings.FieldsSeq(all) {
		box.Want(200, `data-keep="`+name+`" checked`)
	}
	d.use(box).Want(200, "Kept from before", "at most 4 runs")
	before.Rules = d.draft().Rules
	if !reflect.DeepEqual(before, d.draft()) {
		t.Errorf("%+v became %+v", before, d.draft())
	}
}

func TestTheBoxFillsInNothingThatIsUnreadOrNeverRuns(t *testing.T) {
	d := newTriggerDesk(t, `rules: [{kind: hours}], window: {from: "09:00", to: "12:00"}`)
	revision := d.flow().Revision
	for text, says := range map[string]string{
		"0 18 1 * 1":                   "Nothing runs",
		"biweekly":                     "Readings to choose from",
		"every day at <b>nine</b>":     "<mark>",
		strings.Repeat("every ", 1000): "4 KiB",
	} {
		d.typeInBox(text).Want(200, says).Lacks("data-fill", "data-usable", "<b>")
		d.post("op", "fill-schedule", "op.trigger", "office", "op.schedule", text).Want(422)
	}
	d.post("op", "fill-schedule", "op.trigger", "other", "op.schedule", "every day at 10am").Want(422)
	d.post("op", "fill-schedule", "op.trigger", "office", "op.schedule", "every day at 10am", "op.rule", "7").Want(422)
	d.As(auth.Viewer).Get("/flows/sync").Want(200).Lacks("box-text")
	if d.flow().Revision != revision {
		t.Errorf("the draft became %+v", d.draft())
	}
}

func TestTheBoxNeverFlipsALiveFortnightUnsaid(t *testing.T) {
	const fortnight = `rules: [{kind: weeks, every: 2, weekdays: [fri], time: "09:00"}]`
	d := newTriggerDesk(t, fortnight)
	apptest.Publish(t, d.App, "sync", triggerFlow(fortnight))
	d.clock.Advance(7 * 24 * time.Hour)
	d.typeInBox("every other Friday at 5pm").Want(200, "next runs on 26 March 2027")
	box := d.typeInBox("every other Friday at 5pm from 26 March 2027").Lacks("in step")
	if got := runsListed(d.use(box), `id="t-next"`); got[0] != "2027-03-26T17:00:00Z" || !slices.Equal(got, runsListed(box, `id="box-runs"`)) {
		t.Errorf("it runs at %v", got)
	}
}

func TestTheBoxKeepsTheMonthsAndTheCalendarOfALiveRule(t *testing.T) {
	const live = `calendar: gb, rules: [{kind: months, every: 2, days: [20], time: "09:00"}]`
	d := newTriggerDesk(t, live)
	apptest.Publish(t, d.App, "sync", triggerFlow(live))
	d.clock.Advance(30 * 24 * time.Hour)
	d.typeInBox("business days at 5pm", "drop", "calendar").Want(200, "Monday to Friday")
	d.typeInBox("business days at 5pm").Want(200, "the gb calendar").Lacks("Monday to Friday")
	box := d.typeInBox("last business day of every 2 months at 5pm").Want(200, "stays in step")
	// 31 May is a bank holiday.
	if got := runsListed(d.use(box), `id="t-next"`); got[0] != "2027-05-28T17:00:00Z" {
		t.Errorf("it runs at %v", got)
	}
}

func TestNewFlowTakesATypedScheduleOrMakesNothing(t *testing.T) {
	d := newTriggerDesk(t, sketchedTrigger)
	editor := d.editor.HTMX()
	form := []string{"name", "Pay", "starter", "payroll", "schedule"}
	editor.Post("/new-flow", append(form, "biweekly")...).Want(422, "biweekly")
	editor.Get("/flows/pay").Want(404)
	previewed := runsListed(editor.Post("/new-flow/reading", append(form, "H H * * 5")...), `id="box-runs"`)
	editor.Post("/new-flow", append(form, "H H * * 5")...).Want(204)
	if made := runsListed(editor.Get("/flows/pay").Want(200, "3d"), `id="t-next"`); len(made) != 5 || !slices.Equal(made, previewed) {
		t.Errorf("previewed %v, and made %v", previewed, made)
	}
}
