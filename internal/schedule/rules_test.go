package schedule_test

import (
	"slices"
	"strings"
	"testing"

	"belfry/internal/schedule"
)

func inNewYork(rule string) string { return `timezone: America/New_York, rules: [{` + rule + `}]` }

func rruleFrom(start, expr string) string {
	return `kind: rrule, start: "` + start + `", expr: "` + expr + `"`
}

// A changed key would make every stored rule a new one, with a new anchor.
func TestStoredRulesKeepTheirKeys(t *testing.T) {
	for rule, want := range map[string]string{
		`kind: days, every: 3, time: "09:00"`:               "2htpb37eu0ro9",
		`kind: days, every: 3, times: [9am, "09:00"]`:       "2htpb37eu0ro9",
		`kind: weeks, every: 2, weekdays: [fri], time: 9am`: "1y21zchol59kb",
		`kind: months, days: [1, -1], from: 2027-01-01`:     "awwphv47fwks",
		`kind: months, nth: -1, day: business, time: 4pm`:   "5yfthns2l05g",
	} {
		if got := published(t, inNewYork(rule), "2027-01-01 00:00").RuleKey(0); got != want {
			t.Errorf("%s: got %s, want %s", rule, got, want)
		}
	}
}

func TestRulesHaveOneKeyOnlyIfTheyMeanTheSame(t *testing.T) {
	var seen []string
	for _, spellings := range [][]string{
		{`kind: days, time: 7am`},
		{`kind: days, times: [7am, 1pm]`, `kind: days, times: ["13:00", " 07:00"]`},
		{`kind: days, time: 7am, months: [jan, sep]`, `kind: days, time: 7am, months: [Sept, JANUARY]`},
		{`kind: years, months: [jan], days: [1]`},
		{`kind: months, months: [jan], days: [1]`},
		{rruleFrom("2027-03-01 09:00", "FREQ=WEEKLY"), rruleFrom("1 March 2027 at 9am", "rrule:byday=mo;freq=weekly;interval=1")},
		{rruleFrom("2027-03-08 09:00", "FREQ=WEEKLY")},
	} {
		key := published(t, inNewYork(spellings[0]), "2027-01-01 00:00").RuleKey(0)
		if slices.Contains(seen, key) {
			t.Errorf("%s has another rule's key", spellings[0])
		}
		seen = append(seen, key)
		for _, rule := range spellings {
			if published(t, inNewYork(rule), "2027-01-01 00:00").RuleKey(0) != key {
				t.Errorf("%s differs from %s", rule, spellings[0])
			}
		}
	}
}

func TestWordsOfRicherRules(t *testing.T) {
	const start = "2027-09-07 09:00"
	for rule, want := range map[string]string{
		`kind: days, every: 45, times: [1pm, 7am], months: [jan, apr]`: "Every 45 days at 07:00 and 13:00, only in January and April",
		`kind: weeks, weekdays: [mon], months: [may, jun, jul, aug]`:   "Every week on Monday at 00:00, only in May to August",
		`kind: years, months: [dec], days: [24], time: 6pm`:            "Every year on 24 December at 18:00",
		`kind: years, every: 2, months: [jan, jul], days: [-1, 1]`:     "Every 2 years on the 1st and last day of January and July at 00:00",
		`kind: years, months: [may], nth: -1, day: mon`:                "Every year on the last Monday of May at 00:00",
		`kind: interval, period: 2d, start: 2027-03-01`:                "Every 2 days of elapsed time, starting on 1 March 2027 at 00:00",
		`kind: rrule, expr: "FREQ=MONTHLY;BYMONTHDAY=-1;BYHOUR=18"`:    "Every month on the last day at 18:00",

		rruleFrom(start, "FREQ=DAILY;INTERVAL=10;COUNT=5"):                    "Every 10 days at 09:00, starting on 7 September 2027 at 09:00, 5 times",
		rruleFrom(start, "FREQ=YEARLY;UNTIL=20300101T140000Z"):                "Every year on the 7th of September at 09:00, starting on 7 September 2027 at 09:00, until 1 January 2030 at 09:00",
		rruleFrom(start, "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13"):               "Every month on the 13th at 09:00, but only if it is Friday, starting on 13 October 2028 at 09:00",
		rruleFrom(start, "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1"):      "Every month on the 28th, 29th and 30th at 09:00, taking the last of those times in each month, starting on 30 September 2027 at 09:00",
		rruleFrom(start, "FREQ=YEARLY;BYWEEKNO=1,-1;BYDAY=MO;WKST=SU"):        "Every year on every Monday at 09:00, only in the 1st and last week of the year, with weeks beginning on Sunday, starting on 27 December 2027 at 09:00",
		rruleFrom(start, "FREQ=YEARLY;BYDAY=20MO"):                            "Every year on the 20th Monday of the year at 09:00, starting on 15 May 2028 at 09:00",
		rruleFrom(start, "FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,10,11;BYDAY=TU"): "Every 20 minutes from 09:00 to 11:40, on Tuesday, starting on 7 September 2027 at 09:00",
		rruleFrom(start, "FREQ=MINUTELY;INTERVAL=90"):                         "Every 90 minutes by the clock, starting on 7 September 2027 at 09:00",
	} {
		if got := schedule.Summaries(trigger(t, inNewYork(rule)))[0]; got != want {
			t.Errorf("%s:\n got %s\nwant %s", rule, got, want)
		}
	}
}

func TestMistakesInRicherRules(t *testing.T) {
	for _, c := range [][3]string{
		{`kind: days, time: 9am, times: [1pm]`, "times", "not both"},
		{`kind: days, times: [9am, "25:00"]`, "times[1]", "no such time"},
		{`kind: days, times: [9am, ""]`, "times[1]", "give a time"},
		{`kind: days, times: [` + strings.Repeat("9am, ", 100) + `9am]`, "times", "at most 100"},
		{`kind: days, every: 3661`, "every", "1 to 3660"},
		{`kind: days, months: [smarch]`, "months[0]", "not a month"},
		{`kind: hours, months: [jan]`, "months", "does not apply"},
		{`kind: years, days: [1]`, "months", "at least one month"},
		{`kind: years, months: [feb], days: [30]`, "days", "never comes in February"},
		{`kind: months, months: [apr, jun], days: [31]`, "days", "never comes in April and June"},
		{`kind: rrule, expr: "FREQ=WEEKLY"`, "start", "no day of its own"},
		{`kind: rrule, expr: "FREQ=DAILY;INTERVAL=2"`, "start", "INTERVAL counts"},
		{rruleFrom("2027-01-01", "FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30"), "expr", "never run"},
		{rruleFrom("2027-01-01", "FREQ=DAILY;UNTIL=20260101"), "expr", "UNTIL comes before"},
	} {
		_, problems := schedule.Compile(trigger(t, inNewYork(c[0])), schedule.Env{})
		if len(problems) != 1 || problems[0].Path != "rules[0]."+c[1] || !strings.Contains(problems[0].Message, c[2]) {
			t.Errorf("%.80s: got %v, want %s: …%s…", c[0], problems, c[1], c[2])
		}
	}
}

// New York's clocks go forward at 07:00 UTC on 14 March 2027, and back at 06:00 UTC on 7 November.
func TestRicherRulesThroughClockChanges(t *testing.T) {
	const spring, autumn = "2027-03-14 05:59", "2027-11-07 04:59"
	for _, c := range []struct {
		rule, now, notice string
		want              []string
	}{
		{`kind: days, times: ["02:15", "02:45", "04:00"]`, spring, "no 02:15 that day", []string{"2027-03-14 07:00 moved:clock_change", "2027-03-14 08:00"}},
		{`kind: days, times: ["02:30", "03:00"]`, spring, "no 02:30 that day", []string{"2027-03-14 07:00", "2027-03-15 06:30"}},
		{`kind: days, times: ["01:15", "01:45"]`, autumn, "comes twice", []string{"2027-11-07 05:15", "2027-11-07 05:45", "2027-11-08 06:15"}},
		{`kind: years, months: [mar], nth: 2, day: sun, time: "02:30"`, spring, "no 02:30", []string{"2027-03-14 07:00 moved:clock_change"}},
		{rruleFrom("1997-09-02 02:30", "FREQ=DAILY"), spring, "no 02:30", []string{"2027-03-14 07:00 moved:clock_change", "2027-03-15 06:30"}},
		{rruleFrom("1997-09-02 00:30", "FREQ=HOURLY"), spring, "does not exist", []string{"2027-03-14 06:30", "2027-03-14 07:30"}},
		{rruleFrom("1997-09-02 00:30", "FREQ=HOURLY"), autumn, "runs in both", []string{"2027-11-07 05:30", "2027-11-07 06:30", "2027-11-07 07:30"}},
		{rruleFrom("2027-11-07 01:30", "FREQ=HOURLY;COUNT=2"), autumn, "runs once", []string{"2027-11-07 05:30", "2027-11-07 07:30", "end"}},
	} {
		p := published(t, inNewYork(c.rule), c.now)
		wantTimes(t, p, c.now, c.want...)
		if !slices.ContainsFunc(p.Notices(), func(n schedule.Notice) bool { return strings.Contains(n.Text, c.notice) }) {
			t.Errorf("%s: the notices %v lack %q", c.rule, p.Notices(), c.notice)
		}
	}
}

func TestUntilIncludesItsTimeOrItsWholeDay(t *testing.T) {
	for _, until := range []string{"20270302", "20270302T090000", "20270302T140000Z"} {
		p := published(t, inNewYork(rruleFrom("2027-03-01 09:00", "FREQ=DAILY;UNTIL="+until)), "2027-01-01 00:00")
		wantTimes(t, p, "2027-01-01 00:00", "2027-03-01 14:00", "2027-03-02 14:00", "end")
	}
}

func TestRareDatesAreFound(t *testing.T) {
	p := published(t, `rules: [{kind: months, months: [feb], nth: 5, day: mon}]`, "2073-01-01 00:00")
	wantTimes(t, p, "2073-01-01 00:00", "2112-02-29 00:00")
	p = published(t, `rules: [{kind: years, every: 4, months: [feb], days: [29]}]`, "2027-01-01 00:00")
	wantTimes(t, p, "2027-01-01 00:00", "end")
}

func TestAFewCloseTimesAreNotCalledFrequent(t *testing.T) {
	p := published(t, `rules: [{kind: days, times: ["09:00", "09:01"]}]`, "2027-01-01 00:00")
	if notices := p.Notices(); notices != nil {
		t.Errorf("got %v", notices)
	}
}

func TestASkipFollowsTheOneOfSeveralTimesThatIsEdited(t *testing.T) {
	before := trigger(t, `rules: [{kind: days, times: ["07:00", "13:00"]}], skip_dates: ["2027-03-02T07:00", "2027-03-02T13:00"]`)
	edited := []schedule.Rule{{Kind: "days", Times: []string{"07:00", "14:00"}}}
	got := schedule.FollowSkips(before, edited, schedule.Env{Now: utc("2027-03-01 00:00")})
	if !slices.Equal(got, []string{"2027-03-02T07:00", "2027-03-02T14:00"}) {
		t.Errorf("got %q", got)
	}
}
