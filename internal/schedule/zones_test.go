package schedule_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/zone"
)

// The reference walks real quarters of an hour and reads the clock, so it never turns a reading
// into an instant.
func TestEveryZoneAtEveryClockChange(t *testing.T) {
	changes := 0
	for _, entry := range zone.Search("", utc("2027-01-01 00:00")) {
		loc, err := zone.Load(entry.Name)
		if err != nil {
			t.Fatal(err)
		}
		for c, ok := zone.NextChange(utc("2024-01-01 00:00"), loc); ok && c.At.Year() <= 2030; c, ok = zone.NextChange(c.At, loc) {
			changes++
			first := zone.Wall(c.At.Add(-1), loc).Add(1 + min(c.Shift(), 0))
			for _, reading := range []time.Time{first.Add(-quarter), first, first.Add(quarter), first.Add(c.Shift().Abs())} {
				clock := reading.Format("15:04")
				checkAround(t, c, schedule.Rule{Kind: "days", Time: clock}, true, func(w time.Time) bool { return w.Format("15:04") == clock })
			}
			for _, every := range []int{1, 2} {
				checkAround(t, c, schedule.Rule{Kind: "hours", Every: &every, Minute: 15}, false,
					func(w time.Time) bool { return w.Hour()%every == 0 && w.Minute() == 15 })
			}
		}
	}
	if changes < 1000 {
		t.Errorf("found only %d clock changes", changes)
	}
}

const quarter = 15 * time.Minute

func checkAround(t *testing.T, c zone.Change, r schedule.Rule, fixed bool, names func(wall time.Time) bool) {
	loc, from, until := c.At.Location(), c.At.Add(-6*time.Hour), c.At.Add(6*time.Hour)
	var want, got []string
	latest := zone.Wall(from, loc)
	for at := from.Add(quarter); !at.After(until); at = at.Add(quarter) {
		wall := zone.Wall(at, loc)
		fires := !fixed && names(wall)
		for ; latest.Before(wall); latest = latest.Add(quarter) {
			fires = fires || (fixed && names(latest.Add(quarter)))
		}
		if fires {
			want = append(want, fmt.Sprint(at.Unix()))
		}
	}
	p := compile(t, schedule.Trigger{Timezone: loc.String(), Rules: []schedule.Rule{r}}, schedule.Env{Now: from})
	for next := range p.RunsBetween(from, until) {
		got = append(got, fmt.Sprint(next.At.Unix()))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s at %s, %+v: got %v, want %v", loc, c.At, r, got, want)
	}
}
