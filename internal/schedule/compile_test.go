package schedule_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/schedule"
)

func TestMistakesAreNamedAtTheirField(t *testing.T) {
	rule := func(fields string) string { return `rules: [{` + fields + `}]` }
	with := func(fields string) string { return fields + `, rules: [{kind: days}]` }
	for _, c := range [][3]string{
		{``, "rules", "at least one"},
		{`rules: [` + strings.Repeat(`{kind: days},`, 50) + `{kind: days}]`, "rules", "at most 50"},
		{rule(`kind: yearly`), "rules[0].kind", "interval, once or cron"},
		{rule(`kind: seconds, every: 60`), "rules[0].every", "1 to 59"},
		{rule(`kind: hours, every: 0`), "rules[0].every", "1 to 23"},
		{rule(`kind: hours, minute: 60`), "rules[0].minute", "0 to 59"},
		{rule(`kind: days, time: "24:00"`), "rules[0].time", "no such time"},
		{rule(`kind: days, weekdays: [mon]`), "rules[0].weekdays", "does not apply"},
		{rule(`kind: days, from: 03/04/2027`), "rules[0].from", "day or its month first"},
		{rule(`kind: weeks`), "rules[0].weekdays", "at least one"},
		{rule(`kind: weeks, weekdays: [mon, moon]`), "rules[0].weekdays[1]", "not a weekday"},
		{rule(`kind: months, days: [32]`), "rules[0].days[0]", "1 to 31"},
		{rule(`kind: months, days: [1], nth: 1, day: mon`), "rules[0].days", "not both"},
		{rule(`kind: months, nth: 6, day: mon`), "rules[0].nth", "1 to 5"},
		{rule(`kind: months, nth: -24, day: business`), "rules[0].nth", "-23"},
		{rule(`kind: months, nth: 1`), "rules[0].day", "business"},
		{rule(`kind: interval, period: 1.5h`), "rules[0].period", "write 90m"},
		{rule(`kind: interval, period: 1h, measure: ended`), "rules[0].measure", "planned or started"},
		{rule(`kind: once`), "rules[0].at", "date and time"},
		{rule(`kind: once, at: 2027-02-30`), "rules[0].at", "no such date"},
		{rule(`kind: once, in: 500ms`), "rules[0].in", "whole number of seconds"},
		{rule(`kind: cron, expr: "0 0 30 2 *"`), "rules[0].expr", "Invalid cron expression"},
		{with(`timezone: Mars/Olympus`), "timezone", "unknown timezone"},
		{with(`calendar: nowhere`), "calendar", "no calendar"},
		{with(`overlap: never`), "overlap", "queue or replace"},
		{with(`grace: "60"`), "grace", "needs a unit"},
		{with(`max_runs: -1`), "max_runs", "1 or more"},
		{with(`not_before: 2027-02-02, not_after: 2027-02-01`), "not_after", "earlier"},
		{with(`not_after: 9999-12-31`), "not_after", "2199"},
		{with(`window: {from: "09:00", to: "09:00"}`), "window.to", "must differ"},
		{with(`skip_dates: [2027-01-01, soon]`), "skip_dates[1]", "not a date"},
		{with(`input: {type: json, value: "{\n  \"a\": }"}`), "input.value", "line 2, column 8"},
	} {
		p, problems := schedule.Compile(trigger(t, c[0]), schedule.Env{})
		if p != nil || len(problems) != 1 || problems[0].Path != c[1] || !strings.Contains(problems[0].Message, c[2]) {
			t.Errorf("%.80s: got %v, want %s: …%s…", c[0], problems, c[1], c[2])
		}
	}
}

func TestFieldsAreReadAsPeopleTypeThem(t *testing.T) {
	clean := published(t, `timezone: America/New_York, calendar: us, non_business_day: next, missed: all, not_after: 2028-01-01,
		rules: [{kind: weeks, every: 2, weekdays: [mon, sat], time: "21:05", from: 2027-03-01}, {kind: months, nth: 2, day: tue},
		{kind: once, at: "2027-03-01T09:00"}, {kind: once, at: "2027-03-01T09:00:00Z"}, {kind: interval, period: 36h}]`, "2027-01-01 00:00")
	typed := published(t, `timezone: " america/new york ", calendar: " US", non_business_day: "Next ", missed: ALL, not_after: "Jan 1, 2028",
		rules: [{kind: " Week", every: 2, weekdays: [" Saturday", MON, mon], time: "9:05 PM", from: "1 march 2027"},
		{kind: MONTHS, nth: 2, day: Tuesday, time: " "}, {kind: once, at: " 2027/3/1  9am"},
		{kind: once, at: "2027-03-01 14:30:00.000+05:30"}, {kind: interval, period: " 36 Hours"}]`, "2027-01-01 00:00")
	for rule := range clean.Rules() {
		if clean.RuleKey(rule) != typed.RuleKey(rule) {
			t.Errorf("rule %d is another rule", rule)
		}
	}
	after := utc("2027-01-01 00:00")
	if !slices.Equal(described(slices.Collect(clean.Times(after))), described(slices.Collect(typed.Times(after)))) || clean.Policy() != typed.Policy() {
		t.Error("the plans differ")
	}
}

func TestPolicyDefaults(t *testing.T) {
	for fields, want := range map[string]schedule.Policy{
		`grace: 0s`:      {Missed: "skip", Overlap: "skip", Grace: time.Minute},
		`missed: latest`: {Missed: "latest", Overlap: "skip", Grace: time.Minute},
		`missed: all, overlap: wait, grace: 5s, jitter: 2m, max_runs: 3`: {
			Missed: "all", Overlap: "wait", Grace: 5 * time.Second, CatchUp: time.Hour, Jitter: 2 * time.Minute, MaxRuns: 3,
		},
	} {
		if got := published(t, fields+`, rules: [{kind: days}]`, "2027-01-01 00:00").Policy(); got != want {
			t.Errorf("%s: got %+v", fields, got)
		}
	}
}

func TestShortestGap(t *testing.T) {
	const day = 24 * time.Hour
	p := published(t, `rules: [{kind: seconds, every: 7}, {kind: weeks, weekdays: [mon, sat]}, {kind: weeks, every: 2, weekdays: [mon, sat]},
		{kind: months, days: [1]}, {kind: months, days: [1, -1]}, {kind: cron, expr: "*/45 * * * *"}]`, "2027-01-01 00:00")
	for rule, want := range []time.Duration{7 * time.Second, 2 * day, 5 * day, 28 * day, day, 15 * time.Minute} {
		if got := p.ShortestGap(rule); got != want {
			t.Errorf("rule %d: got %s, want %s", rule, got, want)
		}
	}
}

func TestInputIsPassedOnVerbatim(t *testing.T) {
	for want, input := range map[string]*schedule.Input{
		`""`:                        nil,
		`" {a}\n"`:                  {Value: " {a}\n"},
		`{"id": 12345678901234567}`: {Type: "JSON", Value: "\ufeff {\"id\": 12345678901234567}\r\n"},
	} {
		if got, err := input.JSON(); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30s": 30 * time.Second, " 1H 30M ": 90 * time.Minute, "1.5h": 90 * time.Minute, "7d": 168 * time.Hour,
		"250ms": 250 * time.Millisecond, "5 Minutes": 5 * time.Minute, "0": 0, "2mo": 1440 * time.Hour,
	} {
		if got, err := schedule.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "give a length", "-1h": "negative", "30": "needs a unit", "10M": "minutes or months", "1h30": "not a length",
		"3 parsecs": "not a unit", "101y": "100 years", strings.Repeat("9", 400) + "s": "100 years",
	} {
		if _, err := schedule.ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want …%s…", text, err, want)
		}
	}
}

func TestARefusedPeriodOffersTheSpellingThatWorks(t *testing.T) {
	for text, want := range map[string]string{"0m": "", "1.5h": "90m", "-1h": "1h", "h": "1h", "1h30m": "90m", "2000ms": "2s", "45": "", "": ""} {
		_, _, err := schedule.ParsePeriod(text)
		if refusal, ok := errors.AsType[*schedule.PeriodError](err); !ok || refusal.Fix != want {
			t.Errorf("%q: got %v, want the fix %q", text, err, want)
		}
	}
}
