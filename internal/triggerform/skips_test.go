package triggerform

import (
	"slices"
	"testing"
)

func (p *page) wantSkips(want ...string) *page {
	p.t.Helper()
	if !slices.Equal(p.trigger.SkipDates, want) {
		p.t.Errorf("skipped %q, want %q", p.trigger.SkipDates, want)
	}
	return p
}

func TestASkippedTimeFollowsItsRunWhateverIsTypedOnTheWay(t *testing.T) {
	p := open(t, `{"rules":[{"kind":"days","time":"09:00"},{"kind":"days","time":"17:00"}],"skip_dates":["2027-03-01T09:00","2027-04-01"]}`)
	p.press("skip:2027-03-10T09:00").press("skip:2027-03-11T17:00")
	for _, typed := range []string{"", "1", "17:", "17:00", "17:3", "17:30"} {
		p.set("rules[0].time", typed)
	}
	p.wantSkips("2027-03-01T09:00", "2027-03-10T17:30", "2027-03-11T17:00", "2027-04-01")
	p.press("unskip:2027-03-11T17:00").set("rules[0].time", "08:00")
	p.wantSkips("2027-03-01T09:00", "2027-03-10T08:00", "2027-04-01")
}

func TestASkippedTimeMovesOnlyWhereItsRunIsClear(t *testing.T) {
	for expr, want := range map[string]string{
		"15 9,13,17 * * *":   "2027-03-10T13:15",
		"0 9,17,20 * * *":    "2027-03-10T20:00",
		"0 8,13,17 * * *":    "2027-03-10T13:00",
		"0 9,17 * * *":       "2027-03-10T13:00",
		"0 9,12,14,17 * * *": "2027-03-10T13:00",
	} {
		t.Run(expr, func(t *testing.T) {
			p := open(t, `{"rules":[{"kind":"cron","expr":"0 9,13,17 * * *"}],"skip_dates":["2027-03-10T13:00"]}`)
			p.set("rules[0].expr", expr).wantSkips(want)
		})
	}
}
