// Package english reads schedules that are written in English.
package english

import (
	"iter"
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

// Read returns the meaning of a cleaned text, or a *reading.Refusal.
func Read(text string, _ reading.Setting) (reading.Reading, error) {
	if text != "every day" {
		return reading.Reading{}, reading.Refuse(text, "%.40q is not understood", text)
	}
	return reading.Reading{Notation: "English", Trigger: schedule.Trigger{Rules: []schedule.Rule{{Kind: "days"}}}}, nil
}

// Continuations yields texts that a half-typed one may be the start of.
func Continuations(string) iter.Seq[string] { return slices.Values([]string{"every day"}) }
