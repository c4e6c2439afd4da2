package schedule_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belfry/internal/schedule"
)

func TestSummaries(t *testing.T) {
	for fields, want := range map[string]string{
		`kind: seconds, every: 30`:                                   "Every 30 seconds",
		`kind: minutes`:                                              "Every minute",
		`kind: hours, every: 6, minute: 30`:                          "Every 6 hours at minute 30",
		`kind: days, time: "09:00"`:                                  "Every day at 09:00",
		`kind: days, every: 3, time: "09:00:30", from: 2027-03-01`:   "Every 3 days at 09:00:30, from 1 March 2027",
		`kind: weeks, every: 2, weekdays: [wed, mon], time: "08:15"`: "Every 2 weeks on Monday and Wednesday at 08:15",
		`kind: weeks, weekdays: [mon, tue, wed, thu, fri]`:           "Every week on Monday to Friday at 00:00",
		`kind: months, every: 3, days: [15], time: "06:00"`:          "Every 3 months on the 15th at 06:00",
		`kind: months, days: [-1, 22, 1]`:                            "Every month on the 1st, 22nd and last day at 00:00",
		`kind: months, nth: -1, day: business`:                       "Every month on the last business day at 00:00",
		`kind: months, nth: 2, day: tue`:                             "Every month on the 2nd Tuesday at 00:00",
		`kind: interval, period: 45m`:                                "Every 45 minutes",
		`kind: interval, period: 1M`:                                 "Every 30 days, counted from publishing",
		`kind: once, at: "2027-03-01T09:00"`:                         "Once, on 1 March 2027 at 09:00",
		`kind: once, in: 10m`:                                        "Once, 10 minutes after it is published",
		`kind: cron, expr: "0 9 * * 1-5"`:                            "At 09:00, Monday through Friday",
		`kind: cron, expr: "0 9 * 1-"`:                               "",
	} {
		if got := schedule.Summaries(trigger(t, `rules: [{`+fields+`}]`))[0]; got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestATriggersSummaryNamesItsWindow(t *testing.T) {
	for window, want := range map[string]string{
		`{weekdays: [sat], from: "09:00", to: "18:00"}`: "Every 15 minutes; only on Saturday, from 09:00 until 18:00",
		`{from: "22:00", to: "06:00"}`:                  "Every 15 minutes; only from 22:00 until 06:00",
		`{to: "24:00"}`:                                 "Every 15 minutes",
		`{from: "9:"}`:                                  "Every 15 minutes",
	} {
		if got := schedule.Summary(trigger(t, "rules: [{kind: minutes, every: 15}], window: "+window)); got != want {
			t.Errorf("%s: got %q", window, got)
		}
	}
}

func TestPreviewExplainsItself(t *testing.T) {
	for _, c := range []struct {
		trigger, now string
		started      int
		want         []string
	}{
		{`timezone: America/New_York, rules: [{kind: cron, expr: "1-"}, {kind: days, time: "02:30"}]`, "2027-03-14 00:00", 0,
			[]string{"2027-03-14 07:00 Clocks go forward, so there is no 02:30 that day, and it runs at 03:00.", "2027-03-15 06:30"}},
		{`calendar: us, non_business_day: skip, rules: [{kind: seconds}]`, "2027-07-04 12:00", 0, []string{
			"2027-07-04 12:00:01 Sunday 4 July is a holiday (Independence Day), so it is skipped.",
			"2027-07-05 00:00 Monday 5 July is a holiday (Independence Day (observed)), so it is skipped.",
			"2027-07-06 00:00", "2027-07-06 00:00:01"}},
		{`non_business_day: previous, not_after: 2027-05-15, rules: [{kind: months, days: [1]}]`, "2027-04-02 00:00", 0, []string{
			"2027-04-30 00:00 Saturday 1 May is not a business day, so it runs on the business day before.",
			"Nothing more runs before the schedule ends on 15 May 2027."}},
		{`max_runs: 3, rules: [{kind: once, in: 0m}, {kind: days}]`, "2027-04-02 10:00", 1, []string{
			"2027-04-02 10:00 Runs as soon as it is published.", "2027-04-03 00:00", "The schedule then reaches its limit of 3 runs."}},
	} {
		p, _ := schedule.CompileDraft(trigger(t, c.trigger), schedule.Env{Now: utc(c.now), Started: c.started})
		preview := p.Preview(2)
		var got []string
		for _, e := range preview.Entries {
			got = append(got, strings.TrimSpace(show(e.At)+" "+e.Note))
		}
		if preview.End != "" {
			got = append(got, preview.End)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", c.trigger, got, c.want)
		}
	}
}

func TestMonthAndSkippingWithAClick(t *testing.T) {
	written := trigger(t, `timezone: America/New_York, max_runs: 5, rules: [{kind: weeks, every: 2, weekdays: [mon, wed], time: "08:15"},
		{kind: cron, expr: "30 2 * * 0,4"}]`)
	runs := func() (days []string) {
		for _, d := range compile(t, written, schedule.Env{Now: utc("2027-03-09 19:00")}).Month(2027, 3) {
			if len(d.Times) > 0 {
				days = append(days, fmt.Sprint(d.Date.Day(), d.Rules, d.Runs, d.Skipped, d.ClockChange))
			}
		}
		return days
	}
	before := runs()
	written = schedule.SkipDay(schedule.SkipTime(written, utc("2027-03-14 07:00")), utc("2027-03-10 13:15"))
	want := []string{"10 [] 0 true false", "11 [1] 1 false false", "14 [] 0 false true", "18 [1] 1 false false",
		"21 [1] 1 false false", "22 [0] 1 false false", "24 [0] 1 false false"}
	if got := runs(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	written = schedule.Unskip(schedule.Unskip(written, utc("2027-03-14 07:00")), utc("2027-03-10 13:15"))
	if got := runs(); len(before) != 5 || !slices.Equal(got, before) {
		t.Errorf("got %q, want %q", got, before)
	}
	if d := published(t, `rules: [{kind: seconds}]`, "2027-03-01 00:00").Month(2027, 3)[1]; !d.AtLeast || d.Runs != 300 {
		t.Errorf("a one-second rule has the day %+v", d)
	}
}

func TestNotices(t *testing.T) {
	const york = `timezone: America/New_York, `
	for fields, want := range map[string]string{
		york + `rules: [{kind: days, time: "09:00"}]`:                                         "",
		york + `rules: [{kind: days, time: "02:30"}]`:                                         "gap: Clocks go forward on Sunday 12 March 2028, so there is no 02:30 that day. It runs at 03:00.",
		york + `dst_gap: skip, rules: [{kind: cron, expr: "30 2 * * 0"}]`:                     "That run is skipped.",
		york + `not_after: 2027-12-31, rules: [{kind: days, time: "02:30"}]`:                  "",
		york + `rules: [{kind: weeks, weekdays: [mon], time: "02:30"}]`:                       "",
		york + `rules: [{kind: days, time: "01:30"}]`:                                         "back on Sunday 7 November 2027, so 01:30 comes twice. It runs once",
		york + `rules: [{kind: hours}]`:                                                       "from 01:00 to 02:00 comes twice. It runs in both.",
		york + `rules: [{kind: cron, expr: "*/15 2 * * *"}]`:                                  "from 02:00 to 03:00 does not exist that day",
		york + `window: {from: "08:00", to: "18:00"}, rules: [{kind: hours}]`:                 "",
		york + `rules: [{kind: interval, period: 1d, start: "2027-05-01 9am"}]`:               "runs at 08:00 instead of 09:00",
		`rules: [{kind: months, days: [31]}]`:                                                 "short_month: Months without a 31st skip that run, next April 2027.",
		`rules: [{kind: months, every: 12, days: [30]}]`:                                      "",
		`rules: [{kind: months, nth: 5, day: fri}]`:                                           "Months without a 5th Friday are skipped, next May 2027.",
		`rules: [{kind: cron, expr: "0 0 31 * *"}]`:                                           "short_month: Months without a 31st",
		`rules: [{kind: hours, every: 7}]`:                                                    "uneven: 7 hours do not divide the day",
		`rules: [{kind: cron, expr: "*/45 * * * *"}]`:                                         "uneven: Cron starts counting again",
		`rules: [{kind: minutes, every: 5}]`:                                                  "",
		`rules: [{kind: seconds, every: 10}]`:                                                 "frequent: The rule runs 8,640 times a day.",
		`window: {from: "23:00", to: "01:00"}, rules: [{kind: cron, expr: "*/10 * * * * *"}]`: "720 times a day",
		`rules: [{kind: minutes, every: 5}, {kind: months, days: [9], time: "09:05"}]`:        "coincide: Rules 1 and 2 both name Friday 9 April 2027 at 09:05.",
		`rules: [{kind: minutes, every: 5}, {kind: days, time: "09:01"}]`:                     "",
		`not_after: 2027-03-01, rules: [{kind: days}]`:                                        "ended: The schedule ended on 1 March 2027.",
		`window: {from: "01:00", to: "02:00"}, rules: [{kind: days}]`:                         "ended: Nothing runs: the window",
		`window: {from: "01:00", to: "02:00"}, rules: [{kind: days}, {kind: hours}]`:          "idle: Rule 1 has no run to come.",
		`rules: [{kind: once, at: 2027-03-01}, {kind: days}]`:                                 "past: 1 March 2027 at 00:00 has passed",
		`rules: [{kind: once, in: 0m}]`:                                                       "",
	} {
		var got string
		notices := published(t, fields, "2027-04-01 10:00").Notices()
		for _, n := range notices {
			got += fmt.Sprintf("%s: %s", n.Kind, n.Text)
		}
		if len(notices) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", fields, got, want)
		}
	}
}

func TestWouldRun(t *testing.T) {
	const nine = `rules: [{kind: days, time: "09:00"}]`
	for _, c := range [][3]string{
		{nine, "2027-03-06 09:00", "true The rule runs on Saturday 6 March 2027 at 09:00."},
		{`rules: [{kind: days, time: "09:00:07"}]`, "2027-03-06 09:00", "true The rule runs on Saturday 6 March 2027 at 09:00:07."},
		{nine, "2027-03-06 10:00", "false No rule names this time. The nearest are Saturday 6 March 2027 at 09:00 and Sunday 7 March 2027 at 09:00."},
		{nine, "2027-02-06 09:00", "false That time has passed."},
		{`non_business_day: skip, ` + nine, "2027-03-06 09:00", "false Saturday 6 March is not a business day, so it is skipped."},
		{`non_business_day: next, ` + nine, "2027-03-06 09:00", "false Saturday 6 March is not a business day, so this time moves to Monday 8 March"},
		{`skip_dates: [2027-03-06], ` + nine, "2027-03-06 09:00", "false Saturday 6 March is one of the dates to skip."},
		{`window: {from: "10:00", to: "18:00"}, ` + nine, "2027-03-06 09:00", "false It only runs from 10:00 until 18:00."},
		{`not_before: 2027-04-01, ` + nine, "2027-03-06 09:00", "false The schedule does not begin until 1 April 2027"},
		{`not_after: 2027-03-05, ` + nine, "2027-03-06 09:00", "false The schedule ends on 5 March 2027."},
		{`max_runs: 5, ` + nine, "2027-03-05 09:00", "true"},
		{`max_runs: 5, ` + nine, "2027-03-06 09:00", "false By then the schedule has reached its limit of 5 runs."},
		{`rules: [{kind: days, from: 2027-04-01}]`, "2027-03-06 00:00", "false The rule does not begin until 1 April 2027."},
	} {
		answer := published(t, c[0], "2027-03-01 00:00").WouldRun(utc(c[1]))
		if got := fmt.Sprint(answer.Yes, " ", answer.Reason); !strings.HasPrefix(got, c[2]) {
			t.Errorf("%s at %s:\n got %q\nwant %q", c[0], c[1], got, c[2])
		}
	}
}

func TestSwitchingKindKeepsWhatCarriesOver(t *testing.T) {
	for _, c := range [][2]string{
		{`kind: days, every: 2, time: "08:15", disabled: true`, `kind: weeks, every: 2, time: "08:15", weekdays: [mon], disabled: true`},
		{`kind: minutes, every: 45`, `kind: hours, every: 1`},
		{`kind: minutes, every: 45`, `kind: interval, period: 45m`},
		{`kind: interval, period: 2h`, `kind: hours, every: 2`},
		{`kind: weeks, weekdays: [sun, thu], time: "02:30"`, `kind: cron, expr: "30 2 * * 0,4"`},
		{`kind: months, nth: -1, day: fri, time: "17:00:05"`, `kind: cron, expr: "5 0 17 * * 5L"`},
		{`kind: cron, expr: "30 2 * * 0,4"`, `kind: weeks, weekdays: [sun, thu], time: "02:30"`},
		{`kind: cron, expr: "0 6 1,L * *"`, `kind: months, days: [1, -1], time: "06:00"`},
		{`kind: cron, expr: "5 */6 * * *"`, `kind: hours, every: 6, minute: 5`},
		{`kind: once, at: "2027-03-01T09:00"`, `kind: interval, period: 1h, start: "2027-03-01T09:00"`},
	} {
		rules := trigger(t, `rules: [{`+c[0]+`}, {`+c[1]+`}]`).Rules
		if got := schedule.Switch(rules[0], rules[1].Kind); !reflect.DeepEqual(got, rules[1]) {
			t.Errorf("%s: got %+v, want %s", c[0], got, c[1])
		}
	}
}

func TestCompare(t *testing.T) {
	const nine = `rules: [{kind: days, time: "09:00"}]`
	for _, c := range [][3]string{
		{nine, `rules: [{kind: cron, expr: "0 9 * * *"}]`, "+0 -0 ~0 =30"},
		{nine, `rules: [{kind: days, time: "09:30"}]`, "+0 -0 ~30 =0"},
		{nine, `rules: [{kind: days, time: "08:00"}]`, "+1 -1 ~29 =0"},
		{nine, `non_business_day: skip, ` + nine, "+0 -8 ~0 =22"},
		{nine, `max_runs: 10, ` + nine, "+0 -20 ~0 =10"},
		{`rules: [{kind: months, days: [6]}]`, `non_business_day: next, rules: [{kind: months, days: [6]}]`, "+0 -0 ~1 =0"},
		{`rules: [{kind: seconds}]`, `rules: [{kind: months, days: [28]}, {kind: seconds}]`, "+1 -0 ~0 =45000"},
		{`rules: [{kind: seconds}]`, `rules: [{kind: seconds, every: 2}]`, "+0 -22500 ~0 =22500 cut"},
		{"", nine, "+30 -0 ~0 =0"},
		{nine, "", "+0 -30 ~0 =0"},
	} {
		const now = "2027-03-01 08:30"
		var plans [2]*schedule.Plan
		for i := range plans {
			if c[i] != "" {
				plans[i] = published(t, c[i], now)
			}
		}
		changes := schedule.Compare(plans[0], plans[1], utc(now))
		got := fmt.Sprintf("+%d -%d ~%d =%d", len(changes.Added), len(changes.Dropped), len(changes.Moved), changes.Unchanged)
		if changes.Cut {
			got += " cut"
		}
		if got != c[2] {
			t.Errorf("%s to %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
