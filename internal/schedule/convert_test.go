package schedule_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"belfry/internal/schedule"
)

func TestConvertingSaysWhetherTheTimesChange(t *testing.T) {
	const changed = " changed"
	for _, c := range []struct{ settings, rule, kind, want string }{
		{"", `kind: weeks, every: 2, weekdays: [fri], from: 2027-03-05`, "cron", changed},
		{"", `kind: weeks, weekdays: [fri], from: 2027-03-05`, "cron", "0 0 * * 5"},
		{"", `kind: months, every: 3, days: [15], from: 2027-02-01`, "cron", "0 0 15 2,5,8,11 *"},
		{"", `kind: months, every: 12, nth: 2, day: tue`, "cron", "0 0 * 1 2#2"},
		{"", `kind: months, every: 5, days: [15]`, "cron", changed},
		{"", `kind: months, nth: 3, day: business`, "cron", changed},
		{"", `kind: months, nth: -2, day: fri`, "cron", changed},
		{"", `kind: months, nth: -1, day: business`, "cron", "0 0 LW * *"},
		{"calendar: gb, ", `kind: months, nth: -1, day: business`, "cron", changed},
		{"", `kind: minutes, every: 45`, "cron", changed},
		{"", `kind: hours, every: 6, minute: 30`, "cron", "30 */6 * * *"},
		{"", `kind: days, time: "02:30"`, "cron", "30 2 * * *"},
		{"", `kind: once, at: 2027-06-01`, "cron", changed},
		{"", `kind: cron, expr: "*/15 * * * *"`, "minutes", ""},
		{"", `kind: cron, expr: "* * * * 1-5"`, "minutes", changed},
		{"", `kind: cron, expr: "0 9 1 6 *"`, "months", ""},
		{"", `kind: cron, expr: "0 9 1 6 *"`, "years", ""},
		{"", `kind: cron, expr: "0 7,13 * 6-8 1-5"`, "weeks", ""},
		{"", `kind: cron, expr: "0 9 * * 5L"`, "months", ""},
		{"", `kind: cron, expr: "0 0 9 1 1 ? 2027-2140"`, "years", changed},
		{"", `kind: days, times: ["07:00", "13:00"], months: [jan, feb]`, "cron", "0 7,13 * 1,2 *"},
		{"", `kind: days, times: ["07:00", "13:30"]`, "cron", changed},
		{"", `kind: months, every: 3, days: [15], time: 9am, from: 2027-02-01`, "years", ""},
		{"", `kind: years, months: [dec], days: [24], time: 6pm`, "months", ""},
		{"", `kind: years, every: 2, months: [dec], days: [24]`, "cron", changed},
		{"", `kind: weeks, every: 2, weekdays: [fri], from: 2027-03-05`, "rrule", "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR"},
		{"", `kind: minutes, every: 15`, "rrule", "FREQ=MINUTELY;INTERVAL=15"},
		{"", `kind: interval, period: 36h, start: 2027-02-01`, "rrule", "FREQ=HOURLY;INTERVAL=36" + changed},
		{"", `kind: rrule, expr: "FREQ=WEEKLY;INTERVAL=2", start: "2027-03-05 09:00"`, "weeks", ""},
		{"", `kind: rrule, expr: "FREQ=MONTHLY;BYDAY=WE;BYSETPOS=2"`, "months", ""},
		{"", `kind: rrule, expr: "FREQ=HOURLY;INTERVAL=3", start: "2027-01-01 01:00"`, "cron", changed},
		{"", `kind: rrule, expr: "FREQ=DAILY;UNTIL=20400101"`, "days", changed},
		{"", `kind: hours`, "interval", changed},
		{"", `kind: days`, "weeks", changed},
	} {
		written := trigger(t, "timezone: America/New_York, "+c.settings+"rules: [{"+c.rule+"}]")
		converted, differs := schedule.Convert(written, 0, c.kind, schedule.Env{Now: utc("2027-01-04 12:00")})
		got := converted.Expr
		if differs {
			got += changed
		}
		if got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.rule, c.kind, got, c.want)
		}
	}
}

func TestAConversionThatClaimsTheSameTimesHasThem(t *testing.T) {
	d, exact := newDice(), 0
	env := schedule.Env{Now: utc("2027-03-01 10:00")}
	for range 300 {
		before := schedule.Trigger{Timezone: "Europe/London", Rules: []schedule.Rule{d.rule()}}
		converted, changed := schedule.Convert(before, 0, pick(d, "cron", "cron", pick(d, schedule.Kinds()...)), env)
		if changed {
			continue
		}
		exact++
		after := schedule.Trigger{Timezone: before.Timezone, Rules: []schedule.Rule{converted}}
		for _, from := range []string{"2027-03-27 23:00", "2031-10-25 23:00"} {
			want := described(take(compile(t, before, env).Times(utc(from)), 300))
			if got := described(take(compile(t, after, env).Times(utc(from)), 300)); !slices.Equal(got, want) {
				t.Fatalf("%+v and %+v differ after %s", before.Rules[0], converted, from)
			}
		}
	}
	if exact < 20 {
		t.Errorf("only %d conversions were exact", exact)
	}
}

func TestACopyFallsOnTheTimesOfTheOriginal(t *testing.T) {
	for _, rule := range []string{
		`kind: weeks, every: 2, weekdays: [fri]`, `kind: months, every: 3, days: [1]`, `kind: hours, every: 7`, `kind: interval, period: 2w`,
	} {
		written := trigger(t, "timezone: Europe/Berlin, rules: [{"+rule+"}]")
		env := schedule.Env{Now: utc("2027-02-10 08:00"), States: compile(t, written, schedule.Env{Now: utc("2027-01-04 12:00")}).States()}
		copied := compile(t, schedule.Copy(written, env), schedule.Env{Now: env.Now})
		if got, want := copied.Preview(10), compile(t, written, env).Preview(10); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", rule, got, want)
		}
	}
}

func TestADocumentsFortnightKeepsTheWeekOfItsFrom(t *testing.T) {
	p := published(t, `rules: [{kind: weeks, every: 2, weekdays: [fri], from: 2027-01-09}]`, "2027-01-02 12:00")
	wantTimes(t, p, "2027-01-02 12:00", "2027-01-22 00:00")
	if notices := p.Notices(); len(notices) != 1 || !strings.Contains(notices[0].Text, "nothing runs on Friday 15 January") {
		t.Errorf("got %v", notices)
	}
}

func TestAOnceRuleThatWasLiveAtItsTimeIsDone(t *testing.T) {
	written := trigger(t, `rules: [{kind: once, at: "2027-03-01 09:00"}]`)
	for publishedAt, want := range map[string]schedule.NoticeKind{"2027-02-01 00:00": schedule.NoticeDone, "2027-03-01 12:00": schedule.NoticePast} {
		states := compile(t, written, schedule.Env{Now: utc(publishedAt)}).States()
		if got := compile(t, written, schedule.Env{Now: utc("2027-03-02 00:00"), States: states}).Notices()[0]; got.Kind != want {
			t.Errorf("published on %s: got %v", publishedAt, got)
		}
	}
}

func TestAskingAboutATimeThatClocksSkipOrRepeat(t *testing.T) {
	for _, c := range []struct {
		rule, asked string
		yes         bool
		reason      string
	}{
		{`kind: minutes`, "2027-03-14 02:17", false, "there is no 02:17 that day."},
		{`kind: days, time: "03:00"`, "2027-03-14 02:17", false, "there is no 02:17 that day."},
		{`kind: days, time: "02:30"`, "2027-03-14 02:30", false, "It runs at 03:00, right after the gap."},
		{`kind: minutes`, "2027-03-14 03:17", true, "at 03:17"},
		{`kind: once, at: "2027-11-07T01:30:00-05:00"`, "2027-11-07 01:30", true, "the second time"},
		{`kind: once, at: "2027-11-07T01:30:00-05:00"`, "2027-11-07 00:30", false, "No rule names"},
	} {
		plan := published(t, "timezone: America/New_York, rules: [{"+c.rule+"}]", "2027-03-01 00:00")
		question, err := schedule.ParseQuestion(c.asked, plan.Location())
		answer := plan.Ask(question)
		if err != nil || answer.Yes != c.yes || !strings.Contains(answer.Reason, c.reason) {
			t.Errorf("%s at %s: got %+v, %v", c.rule, c.asked, answer, err)
		}
	}
}

func TestARuleThatKeepsItsPaceGetsNoClockChangeNotice(t *testing.T) {
	for _, rule := range []string{`kind: minutes`, `kind: seconds, every: 10`, `kind: minutes, every: 30`, `kind: cron, expr: "*/5 * * * *"`} {
		for _, notice := range published(t, "timezone: America/New_York, rules: [{"+rule+"}]", "2027-03-01 00:00").Notices() {
			if notice.Kind == schedule.NoticeClockChange {
				t.Errorf("%s: %s", rule, notice.Text)
			}
		}
	}
}

func TestWhatEachDateToSkipDoes(t *testing.T) {
	p := published(t, `rules: [{kind: weeks, weekdays: [mon], time: "09:00"}],
		skip_dates: [2027-02-22, 2027-03-08, "2027-03-08T09:00", 2027-03-09, "2027-03-15T09:00", "2027-03-22T08:00"]`, "2027-03-01 00:00")
	for date, want := range map[string]schedule.SkipEffect{
		"2027-02-22": schedule.SkipPassed, "2027-03-08": schedule.SkipsDay, "2027-03-08T09:00": schedule.SkipsNothing,
		"2027-03-09": schedule.SkipsNothing, "2027-03-15T09:00": schedule.SkipsTime, "2027-03-22T08:00": schedule.SkipsNothing,
	} {
		if got := p.SkipEffect(date); got != want {
			t.Errorf("%s: got %d, want %d", date, got, want)
		}
	}
}
