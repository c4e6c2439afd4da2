package schedule_test

import (
	"testing"

	"belfry/internal/schedule"
)

func TestATriggersSummaryNamesAllThatNarrowsIt(t *testing.T) {
	const daily = `rules: [{kind: days, time: "09:00"}], `
	for fields, want := range map[string]string{
		daily + `non_business_day: " Skip"`:                               "Every business day at 09:00",
		daily + `non_business_day: skip, calendar: GB`:                    "Every business day at 09:00 (gb calendar)",
		`rules: [{kind: minutes, every: 5}], non_business_day: skip`:      "Every 5 minutes; only on business days",
		daily + `non_business_day: next`:                                  "Every day at 09:00; days off move to the next business day",
		daily + `non_business_day: previous, calendar: us`:                "Every day at 09:00; days off move to the business day before (us calendar)",
		daily + `calendar: us, not_after: "2027-0"`:                       "Every day at 09:00",
		daily + `not_before: "2027-03-01", not_after: "2027-03-31 12:00"`: "Every day at 09:00; not before 1 March 2027; not after 31 March 2027 at 12:00",
		daily + `max_runs: 3, skip_dates: ["2027-03-02"]`:                 "Every day at 09:00; at most 3 runs; skipping 2 March 2027",
		daily + `dst_gap: skip`:                                           "Every day at 09:00; not at a time that the clocks jump over",
	} {
		if got := schedule.Summary(trigger(t, fields)); got != want {
			t.Errorf("%s: got %q", fields, got)
		}
	}
}
