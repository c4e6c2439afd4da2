package store

import (
	"testing"
	"time"
)

func TestTheDatabaseClockFollowsTheDatabaseAndIsNeverAhead(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, -3 * time.Second, 0, 3 * time.Second} {
		var clock databaseClock
		host := time.Now()
		// The database reads its clock somewhere within each trip, and is stepped back halfway through.
		for i, millis := range []int{40, 0, 300, 2, 0, 300, 0} {
			trip := time.Duration(millis) * time.Millisecond
			if i == 4 {
				skew -= time.Minute
			}
			clock.adopt(host.Add(skew+trip/3), host, host.Add(trip))
			host = host.Add(time.Second)
			last := clock.last.Load()
			behind := host.Add(skew).Sub(last.database.Add(host.Sub(last.host)))
			if behind < 0 || i > 0 && behind > 0 {
				t.Errorf("skew %v, reading %d: %v behind", skew, i, behind)
			}
		}
	}
}
