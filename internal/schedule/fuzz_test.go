package schedule_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"belfry/internal/schedule"
	"belfry/internal/zone"
)

func FuzzPeriod(f *testing.F) {
	for _, seed := range []string{"45m", "1M", "1.5h", "-1h", "h", "1h30m", "0m", "99999999999999999999y", "2 weeks"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := schedule.ParseDuration(text); err == nil && d < 0 {
			t.Fatalf("%q is the duration %s", text, d)
		}
		count, symbol, err := schedule.ParsePeriod(text)
		working := fmt.Sprint(count, symbol)
		if refusal, refused := errors.AsType[*schedule.PeriodError](err); refused {
			if working = refusal.Fix; working == "" {
				return
			}
		}
		if again, _, err := schedule.ParsePeriod(working); err != nil || again < 1 {
			t.Fatalf("%q gives %q, which is refused: %v", text, working, err)
		}
	})
}

func FuzzTimeText(f *testing.F) {
	for _, seed := range []string{"2027-03-14 02:30", "2027-11-07T01:30:00-05:00", "1 March 2027 at 9am", "2027-03-01T09:00:00.25Z"} {
		f.Add(seed)
	}
	loc, _ := zone.Load("America/New_York")
	f.Fuzz(func(t *testing.T, text string) {
		at, err := schedule.ParseTime(text, loc)
		if err != nil || at.Year() < 1970 || at.Year() > 2199 {
			return
		}
		if again, err := schedule.ParseTime(schedule.FormatTime(at, loc), loc); err != nil || !again.Equal(at) {
			t.Fatalf("%q is %s, and then %s: %v", text, at, again, err)
		}
	})
}

// Whatever is on the screen, every question gets an answer.
func FuzzDraft(f *testing.F) {
	for _, seed := range []string{
		`timezone: America/Nuuk, non_business_day: previous, max_runs: 9, rules: [{kind: days, every: 2, time: "23:30"}, {kind: weeks}]`,
		`window: {from: "22:00", to: "02:00"}, skip_dates: [2027-03-02], rules: [{kind: cron, expr: "*/7 2 * * *"}, {kind: once, in: 0m}]`,
		`calendar: gb, rules: [{kind: months, nth: -1, day: business}, {kind: interval, period: 1d, start: 2027-01-01}, {kind: hours, every: 5}]`,
		`window: {weekdays: [mon]}, rules: [{kind: years, every: 2, months: [feb], days: [29], times: [1am, 2am]}, {kind: days, months: [mar]}]`,
		`timezone: Europe/Berlin, rules: [{kind: rrule, start: "1997-09-02 09:00", expr: "FREQ=SECONDLY;INTERVAL=7;BYDAY=MO;BYHOUR=2"}]`,
	} {
		data, _ := json.Marshal(trigger(f, seed))
		f.Add(data)
	}
	now := utc("2027-03-01 10:00")
	f.Fuzz(func(t *testing.T, data []byte) {
		var written schedule.Trigger
		if json.Unmarshal(data, &written) != nil {
			return
		}
		schedule.Summary(written)
		p, problems := schedule.CompileDraft(written, schedule.Env{Now: now})
		if p == nil {
			if problems == nil {
				t.Fatal("no plan and no reason")
			}
			return
		}
		p.Notices()
		p.Exports()
		p.Month(2027, 3)
		schedule.KeepPhase(written, schedule.Pin(written, p.States()), p.States())
		for _, e := range p.Preview(3).Entries {
			if answer := p.WouldRun(e.At); e.Skip == "" && !e.OnPublish && !answer.Yes {
				t.Fatalf("%s is previewed, but: %s", e.At, answer.Reason)
			}
		}
	})
}
