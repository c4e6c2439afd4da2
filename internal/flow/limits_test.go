package flow_test

import (
	"strings"
	"testing"

	"belfry/internal/flow"
)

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
