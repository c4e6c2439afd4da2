package engine

import (
	"testing"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/store"
)

func TestNewHolidayDataNeitherRepeatsNorLosesARun(t *testing.T) {
	// The first edition closed Mexico on 30 April 2027 and not on 1 February or 15 March.
	const (
		firstDays = `{"dates": [{"from": "2027-04-30"}]}`
		lastDay   = `rules: [{kind: months, nth: -1, day: business, time: "09:00"}]`
		firstDay  = `rules: [{kind: months, nth: 1, day: business, time: "09:00"}]`
		fifteenth = `rules: [{kind: months, days: [15], time: "09:00"}], non_business_day: `
	)
	for _, c := range []struct {
		name, calendar, trigger, published, upgraded string
		want                                         []string
	}{
		{"later, before it ran", "mx", lastDay, "2027-04-20", "2027-04-25", []string{"Apr 30 succeeded", "May 31 succeeded"}},
		{"later, after it ran", "mx", lastDay, "2027-04-20", "2027-04-29", []string{"Apr 29 succeeded", "May 31 succeeded"}},
		{"off a new holiday, after it ran", "office", firstDay, "2027-01-25", "2027-02-01", []string{"Feb 1 succeeded", "Mar 1 succeeded"}},
		{"to the next day, after it ran", "mx", fifteenth + "next", "2027-03-05", "2027-03-15", []string{"Mar 15 succeeded", "Apr 15 succeeded"}},
		{"earlier, in time", "mx", fifteenth + "previous", "2027-03-05", "2027-03-10", []string{"Mar 12 succeeded", "Apr 15 succeeded"}},
		{"into the past", "mx", fifteenth + "previous", "2027-03-05", "2027-03-13", []string{"Mar 12 missed", "Apr 15 succeeded"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachRig(t, c.published+"T00:00:00Z", func(r *rig) {
				// A stored calendar stands in for the earlier release's data.
				r.change("f", func(change *Change, _ *store.Flow) error {
					return change.tx.SaveCalendar(&store.Calendar{Name: c.calendar, Definition: firstDays})
				})
				r.publish(c.trigger + ", calendar: " + c.calendar)
				r.runTo(at(c.upgraded + "T12:00:00Z"))
				r.change("f", func(change *Change, _ *store.Flow) error {
					if c.calendar == "mx" {
						return change.tx.DeleteCalendar("mx")
					}
					return change.tx.SaveCalendar(&store.Calendar{Name: c.calendar, Definition: `{"country": "mx"}`})
				})
				for range 2 {
					r.down(time.Minute)
					r.must(r.engine.AdoptHolidayData(t.Context()))
				}
				r.runTo(at(c.published + "T00:00:00Z").Add(45 * 24 * time.Hour))
				r.expect("Jan 2", c.want...)
				if stored, _ := r.store.Read(t.Context()).Setting(holidayData); stored != string(calendar.CurrentEdition()) {
					r.t.Errorf("the stored edition is %q", stored)
				}
			})
		})
	}
}
