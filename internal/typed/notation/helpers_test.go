package notation_test

import (
	"errors"
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

// berlin is a Wednesday morning.
var berlin = reading.Setting{Timezone: "Europe/Berlin", Now: time.Date(2027, 1, 13, 10, 7, 23, 0, time.UTC), Seed: "nightly"}

func mustRead(t *testing.T, text string, setting reading.Setting) reading.Reading {
	t.Helper()
	read, err := typed.Read(text, setting)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return read
}

func refusalOf(t *testing.T, text string) *reading.Refusal {
	t.Helper()
	read, err := typed.Read(text, berlin)
	refusal, ok := errors.AsType[*reading.Refusal](err)
	if !ok {
		t.Errorf("%q was read as %q", text, read.Words)
		return &reading.Refusal{}
	}
	return refusal
}

// nextRuns gives the first runs of a trigger that is published now, in UTC.
func nextRuns(t *testing.T, trigger schedule.Trigger, now time.Time, count int) []time.Time {
	t.Helper()
	plan, problems := schedule.Compile(trigger, schedule.Env{Now: now})
	if problems != nil {
		t.Fatalf("%+v: %v", trigger, problems)
	}
	var runs []time.Time
	for run := range plan.Runs(now) {
		runs = append(runs, run.At.UTC())
		if len(runs) == count {
			break
		}
	}
	return runs
}
