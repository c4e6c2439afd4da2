package schedule_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/schedule"
)

func TestCountRunsAgreesWithGoingThroughEachRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rules := []string{
		`{kind: minutes}`, `{kind: minutes, every: 7}`, `{kind: hours, every: 2, minute: 30}`, `{kind: interval, period: 95s}`,
		`{kind: cron, expr: "5,20 */3 1-3,22 * * *"}`, `{kind: cron, expr: "15,45 1,2 * * *"}`, `{kind: days, time: "02:10"}, {kind: minutes, every: 30}`,
		`{kind: rrule, start: 1997-09-02, expr: "FREQ=MINUTELY;INTERVAL=5;BYHOUR=1,2,22;UNTIL=20271107T063000Z"}`,
		`{kind: rrule, start: 1997-09-02, expr: "FREQ=MINUTELY;INTERVAL=7"}`,
	}
	narrowings := []string{
		``, `window: {from: "22:10", to: "02:40", weekdays: [sat, sun]},`, `non_business_day: skip,`, `non_business_day: next,`, `dst_gap: skip,`,
		`skip_dates: ["2027-03-14 01:30", "2027-11-06", "2027-04-04 22:30"],`, `not_before: "2027-03-14 01:11", not_after: "2027-11-07 03:00",`,
	}
	for _, rule := range rules {
		for _, narrowing := range narrowings {
			for zone, days := range map[string][]string{"America/New_York": {"2027-03-13", "2027-11-06"}, "Australia/Lord_Howe": {"2027-04-03"}} {
				document, err := flow.Parse([]byte("triggers: [{id: t, timezone: " + zone + ", " + narrowing + " rules: [" + rule + "]}]"))
				if err != nil {
					t.Fatal(err)
				}
				plan, _ := schedule.Compile(document.Triggers[0].Schedule, schedule.Env{Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)})
				if plan == nil {
					// Only a rule that fires at most daily may be moved.
					if narrowing != `non_business_day: next,` {
						t.Fatalf("%s %s does not compile", rule, narrowing)
					}
					continue
				}
				for _, day := range days {
					start, _ := time.Parse(time.DateOnly, day)
					after := start.Add(time.Duration(random.IntN(12*3600)) * time.Second)
					until := after.Add(time.Duration(18*3600+random.IntN(48*3600)) * time.Second)
					var want schedule.RunCount
					for run := range plan.RunsBetween(after, until) {
						if want.Count == 0 {
							want.First = run.At
						}
						want.Last = run.At
						want.Count++
					}
					if got := plan.CountRuns(after, until); got.Count != want.Count || !got.First.Equal(want.First) || !got.Last.Equal(want.Last) {
						t.Errorf("%s %s in %s from %v: got %+v, want %+v", rule, narrowing, zone, after, got, want)
					}
				}
			}
		}
	}
}
