package waitstep

import (
	"testing"
	"time"

	"belfry/internal/zone"
)

func TestAWaitReadsTimesAsTriggersDo(t *testing.T) {
	newYork, _ := zone.Load("America/New_York")
	now := time.Date(2027, 3, 13, 12, 0, 0, 0, newYork)
	for text, want := range map[string]string{
		"12:00":            "2027-03-13T12:00:00-05:00",
		" 5:30 PM ":        "2027-03-13T17:30:00-05:00",
		"9am":              "2027-03-14T09:00:00-04:00",
		"02:30":            "2027-03-14T03:00:00-04:00",
		"2027-04-01":       "2027-04-01T00:00:00-04:00",
		"1 April 2027 9am": "2027-04-01T09:00:00-04:00",
	} {
		if got, err := parseUntil(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "9", "25:00", "soon"} {
		if got, err := parseUntil(text, now); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
