package triggerform_test

import (
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/triggerform"
)

func TestATextsOwnDaysAndTimesReplaceTheEarlierOnes(t *testing.T) {
	daily := schedule.Rule{Kind: "days", Time: "03:00"}
	hourly := schedule.Rule{Kind: "hours"}
	for _, c := range []struct {
		name, calendar           string
		read                     schedule.Rule
		rule                     int
		keepsWindow, keepsDayOff bool
	}{
		{name: "times of day", read: daily, rule: triggerform.AllRules},
		{name: "with holidays", calendar: "gb", read: daily, rule: triggerform.AllRules, keepsDayOff: true},
		{name: "a beat", read: hourly, rule: triggerform.AllRules, keepsWindow: true, keepsDayOff: true},
		{name: "one rule of two", read: daily, rule: 0, keepsWindow: true, keepsDayOff: true},
	} {
		before := schedule.Trigger{
			Rules: []schedule.Rule{hourly, hourly}, Window: &schedule.Window{From: "09:00", To: "17:00"},
			Calendar: c.calendar, NonBusinessDay: "skip",
		}
		fill := triggerform.Fill{Read: schedule.Trigger{Timezone: "UTC", Rules: []schedule.Rule{c.read}}, Rule: c.rule}
		filled, _ := fill.Apply(before)
		if (filled.Window != nil) != c.keepsWindow || (filled.NonBusinessDay == "skip") != c.keepsDayOff {
			t.Errorf("%s: filled as %q", c.name, schedule.Summary(filled))
		}
	}
}

func TestAMonitorTakesATimersDelayAsGraceAndNoneOfItsPolicies(t *testing.T) {
	for _, c := range []struct{ grace, jitter, want string }{
		{"", "", ""}, {"1m", "", "1m"}, {"", "10m", "15m"}, {"10m", "10m", "15m"}, {"2h", "10m", "2h"},
	} {
		read := schedule.Trigger{Timezone: "UTC", Rules: []schedule.Rule{{Kind: "hours"}}, Jitter: c.jitter, Missed: "latest", Overlap: "skip"}
		filled, _ := triggerform.Fill{Read: read, Rule: triggerform.AllRules}.Apply(schedule.Trigger{ID: "m", Monitor: true, Grace: c.grace})
		if _, problems := schedule.Compile(filled, schedule.Env{Now: time.Unix(1_800_000_000, 0)}); problems != nil || filled.Grace != c.want {
			t.Errorf("%+v gave the grace %q, and %v", c, filled.Grace, problems)
		}
	}
}
