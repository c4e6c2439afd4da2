package flow_test

import (
	"strings"
	"testing"
	"time"

	"belfry/internal/flow"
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
		if got, err := flow.ParseUntil(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "9", "25:00", "soon"} {
		if got, err := flow.ParseUntil(text, now); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func TestAStepsLimitsReadAsTheyAreApplied(t *testing.T) {
	for step, want := range map[string]string{
		`http: {url: u}`:                                  "30s · no retries",
		`http: {url: u}, retry: {delay: 5s}`:              "30s · 3 attempts",
		`http: {url: u}, retry: {}`:                       "30s · 3 attempts",
		`http: {url: u}, retry: {attempts: 1, delay: 5s}`: "30s · no retries",
		`command: {run: r}, retry: {attempts: 5}`:         "24h · 5 attempts",
		`command: {run: r}, timeout: " None"`:             "No timeout · no retries",
		`notify: {channel: c}, timeout: 2m`:               "2m · no retries",
		`wait: {for: 1h}, timeout: 2m, retry: {}`:         "Not used by this kind of step",
	} {
		doc, err := flow.Parse([]byte("steps: [{id: a, " + step + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Steps[0].Limits(); got != want {
			t.Errorf("%s reads %q, want %q", step, got, want)
		}
	}
}

func TestZeroAttemptsAreNotTakenForTheDefault(t *testing.T) {
	_, err := flow.Parse([]byte("steps: [{id: a, http: {url: u}, retry: {attempts: 0}}]"))
	if err == nil || !strings.Contains(err.Error(), "must be from 1 to 100") {
		t.Errorf("got %v", err)
	}
}
