package schedule_test

import (
	"slices"
	"testing"
	"time"

	"belfry/internal/schedule"
)

type timesCase struct {
	name, trigger, now string
	want               []string
}

func checkTimes(t *testing.T, cases []timesCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { wantTimes(t, published(t, c.trigger, c.now), c.now, c.want...) })
	}
}

func cronIn(zone, expr string) string {
	return `timezone: ` + zone + `, rules: [{kind: cron, expr: "` + expr + `"}]`
}

func TestEveryNMeansEveryN(t *testing.T) {
	checkTimes(t, []timesCase{
		{"50 minutes do not restart each hour", `rules: [{kind: minutes, every: 50}]`, "2025-01-01 00:00",
			[]string{"2025-01-01 00:50", "2025-01-01 01:40", "2025-01-01 02:30"}},
		{"65 minutes do not collapse to hourly", `rules: [{kind: interval, period: 65m}]`, "2025-01-01 00:00",
			[]string{"2025-01-01 01:05", "2025-01-01 02:10"}},
		{"12 months elapse", `rules: [{kind: months, every: 12, days: [15]}]`, "2025-03-15 00:00",
			[]string{"2026-03-15 00:00", "2027-03-15 00:00"}},
		{"an even rule follows the clock and waits for its from", `rules: [{kind: minutes, every: 15, from: "2027-03-01 10:07"}]`,
			"2027-01-01 00:00", []string{"2027-03-01 10:15", "2027-03-01 10:30"}},
		{"from itself fires", `rules: [{kind: seconds, every: 7, from: "2027-03-01 10:00:03"}]`,
			"2027-01-01 00:00", []string{"2027-03-01 10:00:03", "2027-03-01 10:00:10"}},
		{"days from the end", `rules: [{kind: months, days: [-31, -2, 30]}]`, "2027-01-31 00:00",
			[]string{"2027-02-27 00:00", "2027-03-01 00:00", "2027-03-30 00:00", "2027-04-29 00:00", "2027-04-30 00:00"}},
		{"a day that never comes", `rules: [{kind: months, every: 12, days: [30]}]`, "2027-02-01 00:00", []string{"end"}},
		{"once in", `rules: [{kind: once, in: 10m}]`, "2027-02-01 00:00:07", []string{"2027-02-01 00:10:07", "end"}},
		{"once in the past", `rules: [{kind: once, at: 2027-01-31}]`, "2027-02-01 00:00", []string{"end"}},
		{"a disabled rule is not even checked", `rules: [{kind: cron, expr: x, disabled: true}, {kind: days}]`, "2027-02-01 00:00",
			[]string{"2027-02-02 00:00"}},
	})
}

func TestClockChanges(t *testing.T) {
	checkTimes(t, []timesCase{
		{"a time in the gap keeps its day", cronIn("America/Los_Angeles", "0 2 * * *"), "2025-03-09 00:00",
			[]string{"2025-03-09 10:00 moved:clock_change", "2025-03-10 09:00"}},
		{"or is recorded as skipped", `dst_gap: skip, ` + cronIn("America/Los_Angeles", "0 2 * * *"), "2025-03-09 00:00",
			[]string{"2025-03-09 10:00 skip:clock_change", "2025-03-10 09:00"}},
		{"a real time at the end of the gap is not skipped", `dst_gap: skip, ` + cronIn("America/Los_Angeles", "0 2,3 * * *"),
			"2025-03-09 00:00", []string{"2025-03-09 10:00", "2025-03-10 09:00"}},
		{"a repeated time runs once", `timezone: America/New_York, rules: [{kind: days, time: "01:30"}]`, "2025-11-02 00:00",
			[]string{"2025-11-02 05:30", "2025-11-03 06:30"}},
		{"nor again from within the second pass", `timezone: America/New_York, rules: [{kind: days, time: "01:30"}]`, "2025-11-02 06:10",
			[]string{"2025-11-03 06:30"}},
		{"next is later in the second pass", `timezone: Europe/Helsinki, rules: [{kind: hours, minute: 30}]`, "2017-10-29 01:45",
			[]string{"2017-10-29 02:30"}},
		{"an hourly rule runs in both passes", `timezone: America/New_York, rules: [{kind: hours, minute: 30}]`, "2025-11-02 05:00",
			[]string{"2025-11-02 05:30", "2025-11-02 06:30", "2025-11-02 07:30"}},
		{"no hunt for a missing time", `timezone: Europe/Amsterdam, rules: [{kind: days, time: "02:30"}]`, "2023-03-25 12:00",
			[]string{"2023-03-26 01:00 moved:clock_change"}},
		{"a missing midnight", `timezone: America/Santiago, rules: [{kind: weeks, weekdays: [sun]}]`, "2022-08-29 00:00",
			[]string{"2022-09-04 04:00", "2022-09-11 04:00 moved:clock_change"}},
		{"a gap of half an hour", `timezone: Australia/Lord_Howe, rules: [{kind: hours}]`, "2019-10-05 15:13", []string{"2019-10-05 16:00"}},
		{"several hours are no interval", cronIn("America/Los_Angeles", "0 7-8 * * *"), "2020-03-07 16:00",
			[]string{"2020-03-08 14:00", "2020-03-08 15:00"}},
		{"days keep their time of day", `timezone: America/Los_Angeles, rules: [{kind: days}]`, "2018-11-04 00:00",
			[]string{"2018-11-04 07:00", "2018-11-05 08:00"}},
		{"Mexico has no summer time", `timezone: America/Mexico_City, rules: [{kind: days, time: "07:00"}]`, "2023-06-20 00:00",
			[]string{"2023-06-20 13:00"}},
		{"once in a gap", `timezone: Europe/London, rules: [{kind: once, at: "2027-03-28 01:30"}]`, "2027-01-01 00:00",
			[]string{"2027-03-28 01:00 moved:clock_change", "end"}},
		{"a day that Samoa left out", `timezone: Pacific/Apia, rules: [{kind: days, time: "12:00"}]`, "2011-12-29 23:00",
			[]string{"2011-12-30 10:00 moved:clock_change", "2011-12-30 22:00"}},
	})
}

func TestTheHostsZoneDoesNotMatter(t *testing.T) {
	host := time.Local
	t.Cleanup(func() { time.Local = host })
	time.Local = published(t, cronIn("Australia/Sydney", "@daily"), "2025-01-01 00:00").Location()
	now := utc("2025-10-05 02:00").Local()
	p := compile(t, trigger(t, `rules: [{kind: cron, expr: "0 0 * * * *"}, {kind: days, time: "03:30"}]`), schedule.Env{Now: now})
	if got := described(take(p.Times(now), 2)); !slices.Equal(got, []string{"2025-10-05 03:00", "2025-10-05 03:30"}) {
		t.Errorf("got %q", got)
	}
}

func TestNarrowing(t *testing.T) {
	const noon = `rules: [{kind: days, time: "12:00"}]`
	checkTimes(t, []timesCase{
		{"bounds include their ends", `not_before: "2027-03-03 12:00", not_after: 2027-03-04, ` + noon, "2027-03-01 00:00",
			[]string{"2027-03-03 12:00", "2027-03-04 12:00", "end"}},
		{"a window across midnight belongs to the day it opens",
			`window: {weekdays: [fri], from: "23:00", to: "02:00"}, rules: [{kind: hours}]`, "2027-03-01 00:00",
			[]string{"2027-03-05 23:00", "2027-03-06 00:00", "2027-03-06 01:00", "2027-03-12 23:00"}},
		{"a window that nothing meets", `window: {from: "13:00", to: "14:00"}, ` + noon, "2027-03-01 00:00", []string{"end"}},
		{"days off are recorded", `calendar: US, non_business_day: skip, ` + noon, "2027-07-04 00:00",
			[]string{"2027-07-04 12:00 skip:holiday", "2027-07-05 12:00 skip:holiday", "2027-07-06 12:00"}},
		{"moved times join the day's own", `non_business_day: next, ` + noon, "2027-03-05 13:00",
			[]string{"2027-03-08 12:00", "2027-03-09 12:00"}},
		{"a time that has moved is still to come", `non_business_day: next, rules: [{kind: weeks, weekdays: [sat], time: "12:00"}]`,
			"2027-03-08 11:00", []string{"2027-03-08 12:00 moved:holiday", "2027-03-15 12:00 moved:holiday"}},
		{"a time moved off a gap keeps the reading it named",
			`timezone: America/New_York, dst_gap: skip, non_business_day: next, rules: [{kind: weeks, weekdays: [sun], time: "02:30"}]`,
			"2027-03-13 00:00", []string{"2027-03-15 06:30 moved:holiday"}},
		{"dates to skip match after the move",
			`non_business_day: previous, skip_dates: [2027-04-30, 2027-08-01, "2027-06-01 00:00"], rules: [{kind: months, days: [1]}]`,
			"2027-04-02 00:00", []string{"2027-04-30 00:00 skip:skipped_date", "2027-06-01 00:00 skip:skipped_date",
				"2027-07-01 00:00", "2027-07-30 00:00 moved:holiday"}},
	})
}

func TestRunsEndsWhenEveryTimeIsSkipped(t *testing.T) {
	p := published(t, `non_business_day: skip, window: {weekdays: [sat]}, rules: [{kind: seconds}]`, "2027-03-01 00:00")
	if got := take(p.Runs(utc("2027-03-01 00:00")), 1); got != nil {
		t.Errorf("got %v", got)
	}
}

func TestFarOffInstantsAreAnswered(t *testing.T) {
	p := published(t, `non_business_day: next, rules: [{kind: days}, {kind: cron, expr: "@daily"}, {kind: interval, period: 100y}]`, "2027-03-01 00:00")
	wantTimes(t, p, "0001-01-01 00:00", "1970-01-01 00:00")
	wantTimes(t, p, "9999-01-01 00:00", "end")
	if at, _ := p.Previous(0, utc("9999-01-01 00:00")); show(at) != "2199-12-31 00:00" {
		t.Errorf("previous is %s", at)
	}
}

func TestPrevious(t *testing.T) {
	for _, c := range []struct{ trigger, before, want string }{
		{`rules: [{kind: days, time: "09:00"}]`, "2027-03-01 09:00", "2027-02-28 09:00"},
		{`non_business_day: skip, rules: [{kind: days}]`, "2027-03-08 00:00", "2027-03-07 00:00"},
		{`window: {weekdays: [fri], to: "18:00"}, rules: [{kind: seconds}]`, "2027-03-12 00:00", "2027-03-05 17:59:59"},
		{`rules: [{kind: cron, expr: "0 9 29 2 *"}]`, "2028-02-29 09:00", "2024-02-29 09:00"},
		{`rules: [{kind: interval, period: 45m}]`, "2027-03-01 00:45", "2027-03-01 00:00"},
		{`rules: [{kind: interval, period: 45m, start: 2027-04-01}]`, "2027-04-01 00:00", "none"},
		{`rules: [{kind: days, from: 2027-04-01}]`, "2027-04-01 00:00", "none"},
		{`rules: [{kind: once, in: 1h}]`, "2027-03-01 01:00", "none"},
	} {
		got := "none"
		if at, ok := published(t, c.trigger, "2027-03-01 00:00").Previous(0, utc(c.before)); ok {
			got = show(at)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.trigger, got, c.want)
		}
	}
}
