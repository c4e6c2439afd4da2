package schedule_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"belfry/internal/schedule"
)

// republished compiles a trigger at a later time, on the states of an earlier plan.
func republished(t *testing.T, earlier *schedule.Plan, fields, now string) *schedule.Plan {
	t.Helper()
	return compile(t, trigger(t, fields), schedule.Env{Now: utc(now), States: earlier.States()})
}

func TestAnAnchorSurvivesDowntimeReorderingAndAbsence(t *testing.T) {
	first := published(t, `rules: [{kind: days, every: 2}, {kind: interval, period: 24h}]`, "2025-01-01 06:00")
	gone := republished(t, first, `rules: [{kind: days, every: 2, disabled: true}]`, "2025-01-02 07:00")
	back := republished(t, gone, `timezone: Etc/UTC, rules: [{kind: interval, period: 1 D}, {kind: DAYS, every: 2, time: "0:00"}]`, "2025-01-04 07:00")
	wantTimes(t, back, "2025-01-04 07:00", "2025-01-05 00:00", "2025-01-05 06:00")
}

func TestAChangedRuleGetsANewAnchor(t *testing.T) {
	first := published(t, `rules: [{kind: hours, every: 5}]`, "2025-01-01 16:10")
	wantTimes(t, republished(t, first, `rules: [{kind: hours, every: 7}]`, "2025-01-01 18:10"), "2025-01-01 18:10", "2025-01-02 01:00")
}

// Keys are stored, so a change to them would move every live anchor.
func TestRuleKeysAreDistinctAndNeverChange(t *testing.T) {
	p := published(t, `timezone: Europe/Berlin, rules: [{kind: minutes, every: 7}, {kind: minutes, every: 7}, {kind: days, from: 2027-01-01},
		{kind: weeks, weekdays: [mon]}, {kind: months, days: [1]}, {kind: interval, period: 1h}, {kind: once, in: 0m}]`, "2027-01-01 00:00")
	var keys []string
	for rule := range p.Rules() {
		keys = append(keys, p.RuleKey(rule))
	}
	if got := strings.Join(keys, " "); got != "f9j2n9bkjpg8 f9j31afhdrgr 275hsaqgbm3lh 1o8knnxizfb1c f9n4a4wssduj 3h3n8iwlhtusz 21lnajk38zyzo" || len(p.States()) != len(keys) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyANewRuleFiresOnPublish(t *testing.T) {
	const rules = `rules: [{kind: once, in: 0m}, {kind: interval, period: 1d, start: 2027-01-01}, {kind: interval, period: 1d, start: 2028-01-01}]`
	first := published(t, rules, "2027-03-01 10:00")
	if got := first.Immediate(); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("first publish fires %v", got)
	}
	wantTimes(t, first, "2027-03-01 10:00", "2027-03-02 00:00")
	other := republished(t, first, `rules: [{kind: days}]`, "2027-03-02 10:00")
	if got := republished(t, other, rules, "2027-03-03 10:00").Immediate(); got != nil {
		t.Errorf("going back fires %v", got)
	}
	if got := published(t, `not_before: 2027-04-01, `+rules, "2027-03-01 10:00").Immediate(); got != nil {
		t.Errorf("before its beginning it fires %v", got)
	}
}

func TestResumeRestartsOnlyIntervalsWithoutAStart(t *testing.T) {
	written := trigger(t, `rules: [{kind: interval, period: 5h}, {kind: interval, period: 5h, start: 2027-03-01}, {kind: hours, every: 5, minute: 1}]`)
	first := compile(t, written, schedule.Env{Now: utc("2027-03-01 00:00")})
	resumed := compile(t, written, schedule.Env{States: first.Resumed(utc("2027-03-01 07:30"))})
	wantTimes(t, resumed, "2027-03-01 07:30", "2027-03-01 10:00", "2027-03-01 10:01", "2027-03-01 12:30")
}

func TestMeasuringFromTheStartFollowsTheAnchor(t *testing.T) {
	written := trigger(t, `rules: [{kind: interval, period: 1h, measure: started, start: "2027-03-01 06:00"}]`)
	p := compile(t, written, schedule.Env{Now: utc("2027-03-01 00:00")})
	wantTimes(t, p, "2027-03-01 00:00", "2027-03-01 06:00")
	acted := schedule.States{p.RuleKey(0): {Anchor: utc("2027-03-01 06:20").UnixMilli() + 5}}
	wantTimes(t, compile(t, written, schedule.Env{States: acted}), "2027-03-01 06:20", "2027-03-01 07:20.005")
	if !p.FromStart(0) || !p.Preview(1).Entries[0].Estimate {
		t.Error("the times are not marked as estimates")
	}
}

func TestSpentTimesAreLeftOut(t *testing.T) {
	written := trigger(t, `rules: [{kind: hours}]`)
	key := compile(t, written, schedule.Env{}).RuleKey(0)
	spent := []schedule.Span{{First: utc("2027-03-01 02:00").UnixMilli(), Last: utc("2027-03-01 04:00").UnixMilli()}}
	p := compile(t, written, schedule.Env{States: schedule.States{key: {Spent: spent}}})
	wantTimes(t, p, "2027-03-01 00:00", "2027-03-01 01:00", "2027-03-01 05:00")
}

func TestEditingALiveRuleKeepsItsPhase(t *testing.T) {
	const fortnight = `timezone: Europe/Berlin, rules: [{kind: weeks, every: 2, weekdays: [fri], time: `
	live := trigger(t, fortnight+`"09:00"}]`)
	states := compile(t, live, schedule.Env{Now: utc("2027-01-04 12:00")}).States()

	halfTyped := schedule.KeepPhase(live, trigger(t, fortnight+`"09:"}]`), states)
	edited := halfTyped
	edited.Rules = []schedule.Rule{halfTyped.Rules[0]}
	edited.Rules[0].Time = "09:30"
	edited = schedule.KeepPhase(halfTyped, edited, states)
	p := compile(t, edited, schedule.Env{Now: utc("2027-01-12 00:00"), States: states})
	wantTimes(t, p, "2027-01-12 00:00", "2027-01-22 08:30")
	if got := p.AnchorWords(0); got != "Counts from the week of Monday 4 January 2027." {
		t.Errorf("got %q", got)
	}

	back := schedule.KeepPhase(edited, trigger(t, fortnight+`"09:00", from: 2027-01-04}]`), states)
	if !reflect.DeepEqual(back, live) {
		t.Errorf("edited back, it is %+v", back)
	}
	for _, untouched := range []string{`missed: all, ` + fortnight + `"9:00"}]`, `rules: [{kind: days, every: 3}]`} {
		if got := schedule.KeepPhase(live, trigger(t, untouched), states); got.Rules[0].From != "" {
			t.Errorf("%s was given a from", untouched)
		}
	}
}

func TestAnEditedRuleKeepsItsPhaseWhileOthersComeAndGo(t *testing.T) {
	const (
		old, edited = `{kind: weeks, every: 2, weekdays: [fri], time: "09:00"}`, `{kind: weeks, every: 2, weekdays: [fri], time: "09:30"}`
		kept, added = `{kind: weeks, every: 3, weekdays: [mon]}`, `{kind: days, every: 3}`
	)
	live := trigger(t, "rules: ["+old+", "+kept+"]")
	states := compile(t, live, schedule.Env{Now: utc("2027-01-04 12:00")}).States()
	for rules, want := range map[string][]string{
		kept + ", " + edited:                {"", "2027-01-04"},
		added + ", " + edited + ", " + kept: {"", "2027-01-04", ""},
		edited:                              {"2027-01-04"},
		old + ", " + edited + ", " + kept:   {"", "", ""},
	} {
		var got []string
		for _, r := range schedule.KeepPhase(live, trigger(t, "rules: ["+rules+"]"), states).Rules {
			got = append(got, r.From)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: from is %q, want %q", rules, got, want)
		}
	}
}

func TestRecalendar(t *testing.T) {
	const (
		payroll  = `calendar: own, rules: [{kind: months, nth: -1, day: business, time: "16:00"}]`
		twice    = `calendar: own, rules: [{kind: years, months: [may], nth: -1, day: business, times: ["09:00", "16:00"]}]`
		previous = `calendar: own, non_business_day: previous, rules: [{kind: months, days: [31], time: "16:00"}]`
		next     = `calendar: own, non_business_day: next, rules: [{kind: months, days: [31], time: "16:00"}]`
		daily    = `calendar: own, non_business_day: previous, rules: [{kind: days, time: "16:00"}]`
	)
	open, closed := []string{}, []string{"2027-05-31"}
	for _, c := range []struct {
		name, trigger, published, now string
		calendars                     [][]string
		next                          string
		missed                        []string
	}{
		{"payroll does not run again", payroll, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{closed, open}, "2027-06-30 16:00", nil},
		{"nor after further edits", payroll, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{closed, open, closed, open}, "2027-06-30 16:00", nil},
		{"unless it never ran", payroll, "2027-05-28 17:00", "2027-05-29 00:00", [][]string{closed, open}, "2027-05-31 16:00", nil},
		{"payroll moved into the past", payroll, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{open, closed}, "2027-06-30 16:00", []string{"2027-05-28 16:00"}},
		{"payroll moved in good time", payroll, "2027-01-01 00:00", "2027-05-28 15:00", [][]string{open, closed}, "2027-05-28 16:00", nil},
		{"the second of two times moves on alone", twice, "2027-01-01 00:00", "2027-05-28 12:00", [][]string{closed, open}, "2027-05-31 16:00", nil},
		{"and back", twice, "2027-01-01 00:00", "2027-05-28 12:00", [][]string{closed, open, closed}, "2027-05-28 16:00", nil},
		{"the first of two times is overtaken", twice, "2027-01-01 00:00", "2027-05-28 12:00", [][]string{open, closed}, "2027-05-28 16:00", []string{"2027-05-28 09:00"}},
		{"both are overtaken", twice, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{open, closed}, "2028-05-31 09:00", []string{"2027-05-28 09:00", "2027-05-28 16:00"}},
		{"a moved run does not move back", previous, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{closed, open}, "2027-07-30 16:00 moved:holiday", nil},
		{"moved into the past", previous, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{open, closed}, "2027-07-30 16:00 moved:holiday", []string{"2027-05-28 16:00 moved:holiday"}},
		{"a run is not moved on afterwards", next, "2027-01-01 00:00", "2027-05-31 17:00", [][]string{open, closed}, "2027-08-02 16:00 moved:holiday", nil},
		{"a waiting time loses its holiday", next, "2027-01-01 00:00", "2027-05-31 17:00", [][]string{closed, open}, "2027-08-02 16:00 moved:holiday", []string{"2027-05-31 16:00"}},
		{"joining a time that ran is no miss", daily, "2027-01-01 00:00", "2027-05-29 00:00", [][]string{open, closed}, "2027-06-01 16:00", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			written := trigger(t, c.trigger)
			p := compile(t, written, schedule.Env{Now: utc(c.published), Calendar: closedOn(t, c.calendars[0]...)})
			var missed []schedule.Time
			for _, dates := range c.calendars[1:] {
				env := schedule.Env{Now: utc(c.now), States: p.States(), Calendar: closedOn(t, dates...)}
				states, overtaken := schedule.Recalendar(p, compile(t, written, env), env.Now)
				env.States, missed = states, append(missed, overtaken...)
				p = compile(t, written, env)
			}
			wantTimes(t, p, c.now, c.next)
			if got := described(missed); !slices.Equal(got, c.missed) {
				t.Errorf("missed %q, want %q", got, c.missed)
			}
		})
	}
}
