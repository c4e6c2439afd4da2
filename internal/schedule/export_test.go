package schedule_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"belfry/internal/schedule"
)

func exportOf(p *schedule.Plan, notation string) schedule.Export {
	exports := p.Exports()
	return exports[slices.IndexFunc(exports, func(e schedule.Export) bool { return e.Notation == notation })]
}

func TestCopyAsGivesTheExpressionOrTheReason(t *testing.T) {
	const office = `rules: [{kind: minutes, every: 15}], window: {weekdays: [mon, tue, wed, thu, fri], from: "09:00", to: "17:00"}`
	const fortnight = `rules: [{kind: weeks, every: 2, weekdays: [fri], time: 5pm, from: 2027-01-08}]`
	const start = "DTSTART;TZID=Europe/Berlin:"
	for _, c := range [][3]string{
		{office, "cron", "*/15 9-16 * * 1-5"},
		{office, "rrule", start + "20270104T131500\nRRULE:FREQ=MINUTELY;INTERVAL=15;BYDAY=MO,TU,WE,TH,FR;BYHOUR=9,10,11,12,13,14,15,16"},
		{office, "oncalendar", "OnCalendar=Mon..Fri *-*-* 09..16:00/15:00 Europe/Berlin"},
		{fortnight, "cron", "Cron cannot say this, because it counts 2 weeks from a start."},
		{fortnight, "rrule", start + "20270108T170000\nRRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=FR"},
		{fortnight + `, skip_dates: [2027-01-22], not_after: 2027-06-30`, "rrule",
			start + "20270108T170000\nRRULE:FREQ=WEEKLY;INTERVAL=2;UNTIL=20270630T215959Z;BYDAY=FR\nEXDATE;TZID=Europe/Berlin:20270122T170000"},
		{`rules: [{kind: days, times: [7am, 1pm, "19:30"]}], non_business_day: skip`, "cron", "0 7,13 * * 1-5 | 30 19 * * 1-5"},
		{`rules: [{kind: days}], non_business_day: skip, calendar: de`, "cron", "Cron cannot say this, because it goes by a calendar's holidays."},
		{`rules: [{kind: days, from: 2027-01-05}]`, "cron", "0 0 * * *"},
		{`rules: [{kind: days, from: 2027-01-06}]`, "cron", "Cron cannot say this, because it does not begin until 6 January 2027 at 00:00."},
		{`rules: [{kind: days}], skip_dates: [2027-01-01]`, "cron", "0 0 * * *"},
		{`rules: [{kind: days}], skip_dates: [2027-02-01]`, "cron", "Cron cannot say this, because it skips dates."},
		{`rules: [{kind: days}, {kind: interval, period: 36h}]`, "cron", "Cron cannot say rule 2, because it counts elapsed time, not times on the clock."},
		{`rules: [{kind: days}, {kind: odd, disabled: true}]`, "cron", "0 0 * * *"},
		{`rules: [{kind: interval, period: 36h}]`, "rrule", "DTSTART:20270106T000000Z\nRRULE:FREQ=HOURLY;INTERVAL=36"},
		{`rules: [{kind: cron, expr: "0 9 13 * 5"}]`, "oncalendar", "OnCalendar cannot say this, because either of its two day fields may match."},
		{`rules: [{kind: years, every: 2, months: [dec], days: [24]}]`, "oncalendar", "OnCalendar=2027/2-12-24 00:00:00 Europe/Berlin"},
		{`rules: [{kind: once, at: "2027-03-01 09:00"}]`, "oncalendar", "OnCalendar=2027-03-01 09:00:00 Europe/Berlin"},
		{`rules: [{kind: once, at: "2026-03-01 09:00"}]`, "rrule", "RRULE cannot say this, because it has no run to come."},
	} {
		export := exportOf(published(t, "timezone: Europe/Berlin, "+c[0], "2027-01-04 12:00"), c[1])
		if got := strings.Join(export.Expressions, " | ") + export.WhyNot; got != c[2] {
			t.Errorf("%s as %s:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

// exportable draws a trigger whose clocks never change, since each tool has its own way with that.
func (d dice) exportable() (schedule.Trigger, time.Time) {
	t := schedule.Trigger{Timezone: pick(d, "UTC", "Asia/Kathmandu", "Asia/Tokyo"), Rules: []schedule.Rule{d.rule()}}
	now := d.moment("UTC")
	date := func(days int) string { return now.AddDate(0, 0, d.IntN(days)).Format(time.DateOnly) }
	r := &t.Rules[0]
	if r.Every != nil && d.IntN(2) == 0 {
		r.Every = new(pick(d, 1, 1, 2, 3, 6))
	}
	if r.Kind == "cron" {
		r.Expr = pick(d, r.Expr, "0 9 LW * *", "0 9,17 1W */3 *", "5 4 * * 1#2,5L", "0 0 L-2,L,10 * *", "*/20 1 1 * * *", "0 0 */2 * 1", "0 0 6 1 1 ? 2028-2032")
	}
	switch d.IntN(12) {
	case 0, 1:
		t.Window = &schedule.Window{From: d.clock(), To: "14:07", Weekdays: pick(d, nil, dayNames[d.IntN(4):])}
	case 2:
		t.NonBusinessDay = "skip"
	case 3:
		t.NotBefore = date(40)
	case 4:
		t.NotAfter = date(400)
	case 5:
		t.SkipDates = []string{date(4), date(30)}
	case 6:
		if r.Kind != "interval" && r.Kind != "rrule" {
			r.From = date(pick(d, 3, 800))
		}
	}
	return t, now
}

const exportedTimes = 30

// checkExports compares a trigger's own runs with those that read finds in its expressions.
func checkExports(t *testing.T, notation string, triggers int, read func(expression string, written schedule.Trigger, now time.Time) []time.Time) {
	d := newDice()
	exact := 0
	for range triggers {
		written, now := d.exportable()
		p := compile(t, written, schedule.Env{Now: now})
		export := exportOf(p, notation)
		if (export.WhyNot == "") == (export.Expressions == nil) {
			t.Fatalf("%s: %+v", schedule.Summary(written), export)
		}
		var got []string
		for _, expression := range export.Expressions {
			for _, at := range read(expression, written, now) {
				got = append(got, show(at))
			}
		}
		if export.WhyNot != "" {
			continue
		}
		exact++
		slices.Sort(got)
		// Only a timer joins the lines that name one time.
		if notation == "oncalendar" {
			got = slices.Compact(got)
		}
		if want := instants(take(p.Runs(now), exportedTimes)); !slices.Equal(got[:min(len(got), exportedTimes)], want) {
			t.Fatalf("%s in %s at %s is %q:\n got %q\nwant %q", schedule.Summary(written), written.Timezone, now, export.Expressions, got, want)
		}
	}
	if exact < triggers/3 {
		t.Errorf("only %d of %d triggers could be copied", exact, triggers)
	}
}

func TestCopiedCronHasTheSameTimes(t *testing.T) {
	checkExports(t, "cron", 1000, func(expression string, written schedule.Trigger, now time.Time) (times []time.Time) {
		copied := schedule.Trigger{Timezone: written.Timezone, Rules: []schedule.Rule{{Kind: "cron", Expr: expression}}}
		for _, next := range take(compile(t, copied, schedule.Env{Now: now}).Runs(now), exportedTimes) {
			times = append(times, next.At)
		}
		return times
	})
}

func TestCopiedRRULEHasTheSameTimes(t *testing.T) {
	checkExports(t, "rrule", 500, func(expression string, _ schedule.Trigger, now time.Time) (times []time.Time) {
		set, err := rrule.StrToRRuleSet(expression)
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		next := set.Iterator()
		for at, more := next(); more && len(times) < exportedTimes && at.Year() <= 2199; at, more = next() {
			if at.After(now) {
				times = append(times, at)
			}
		}
		return times
	})
}

var elapse = regexp.MustCompile(`(?:Next elapse|Iter\S* #\d+): \w+ (\S+ \S+) UTC`)

func TestCopiedOnCalendarHasTheSameTimes(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("systemd-analyze is not installed")
	}
	checkExports(t, "oncalendar", 60, func(expression string, _ schedule.Trigger, now time.Time) (times []time.Time) {
		command := exec.CommandContext(t.Context(), "systemd-analyze", "calendar", fmt.Sprint("--iterations=", exportedTimes),
			fmt.Sprint("--base-time=@", now.Unix()), strings.TrimPrefix(expression, "OnCalendar="))
		command.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", expression, err, output)
		}
		for _, found := range elapse.FindAllStringSubmatch(string(output), -1) {
			times = append(times, utc(found[1]))
		}
		return times
	})
}
