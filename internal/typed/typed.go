// Package typed reads a schedule as a person types or pastes it, in English or in another tool's notation.
package typed

import (
	"cmp"
	"errors"

	"belfry/internal/schedule"
	"belfry/internal/typed/english"
	"belfry/internal/typed/notation"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

// MaxBytes is the length of the longest text that is read.
const MaxBytes = 4 << 10

// Read returns the one meaning of a text. Its trigger is valid, has a zone and has a run to come.
// Any error is a *reading.Refusal.
func Read(text string, setting reading.Setting) (reading.Reading, error) {
	if len(text) > MaxBytes {
		return reading.Reading{}, reading.Refuse("", "a schedule can be at most 4 KiB of text")
	}
	loc, err := zone.Load(setting.Timezone)
	if err != nil {
		return reading.Reading{}, reading.Refuse("", "%s", err)
	}
	setting.Timezone = loc.String()
	text = clean(text)
	if text == "" {
		return reading.Reading{}, reading.Refuse("", `type a schedule, such as "every weekday at 9am"`)
	}
	read, err := readAnyNotation(text, setting)
	if err != nil {
		return reading.Reading{}, finishRefusal(err, setting)
	}
	return finish(read, setting)
}

func readAnyNotation(text string, setting reading.Setting) (reading.Reading, error) {
	if read, claimed, err := notation.Read(text, setting); claimed {
		return read, err
	}
	return english.Read(text, setting)
}

// finish gives a reading its zone and words, and refuses it if it is invalid or never runs.
func finish(read reading.Reading, setting reading.Setting) (reading.Reading, error) {
	read.Trigger.Timezone = cmp.Or(read.Trigger.Timezone, setting.Timezone)
	plan, problems := schedule.Compile(read.Trigger, setting.Env())
	if problems != nil {
		return reading.Reading{}, reading.Refuse("", "%s", problems[0])
	}
	read.Words = schedule.Summary(read.Trigger)
	for range plan.Runs(setting.Now) {
		return read, nil
	}
	if len(plan.StartsOnPublish()) > 0 {
		return read, nil
	}
	return reading.Reading{}, reading.Refuse("", "this reads as “%s”. %s", read.Words, plan.Preview(1).End)
}

// finishRefusal keeps those of a refusal's readings that would run.
func finishRefusal(err error, setting reading.Setting) *reading.Refusal {
	refusal, ok := errors.AsType[*reading.Refusal](err)
	if !ok {
		return reading.Refuse("", "%s", err)
	}
	finished := &reading.Refusal{Message: refusal.Message, Part: refusal.Part}
	for _, choice := range refusal.Readings {
		if read, err := finish(choice, setting); err == nil {
			finished.Readings = append(finished.Readings, read)
		}
	}
	return finished
}
