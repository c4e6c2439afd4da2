package main

import (
	"strings"
	"testing"
)

func runNext(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	err := run(t.Context(), append([]string{"next"}, args...), &console{out: &out, err: &out})
	return out.String(), err
}

func TestNextListsWordsAndTimes(t *testing.T) {
	got, err := runNext(t, "30 2 * * 0,4", "--tz", "america/new york", "--after", "2027-03-11 02:30", "-n", "2")
	const want = "At 02:30, only on Sunday and Thursday (America/New_York)\n" +
		"Sun 2027-03-14T03:00:00-04:00  Clocks go forward, so there is no 02:30 that day, and it runs at 03:00.\n" +
		"Thu 2027-03-18T02:30:00-04:00\n"
	if err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestNextAsJSON(t *testing.T) {
	for after, next := range map[string]string{
		"2027-01-01T00:00:00Z": `[{"at":"2028-01-01T03:30:00Z","rule":0,"note":""}]`,
		"2029-01-01":           `[]`,
	} {
		got, err := runNext(t, "0 0 9 1 1 ? 2028", "--tz", "Asia/Kolkata", "--after", after, "--json")
		if err != nil || !strings.Contains(got, `"next":`+next) || !strings.Contains(got, `"summaries":["At 09:00`) {
			t.Errorf("after %s: got %v\n%s", after, err, got)
		}
	}
}

func TestNextNamesWhatIsWrong(t *testing.T) {
	for says, args := range map[string][]string{
		"interval of 90 minutes": {"*/90 * * * *"},
		"in quotes":              {"0", "9", "README.md", "go.mod", "web"},
		"Europe/Paris":           {"@daily", "--tz", "Paris"},
		"--after":                {"@daily", "--after", "03/04/2027"},
		"from 1 to 1000":         {"@daily", "-n", "1001"},
	} {
		if _, err := runNext(t, args...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", args, err, says)
		}
	}
}
