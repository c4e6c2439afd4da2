package templates

import (
	"strings"
	"time"
	"unicode"

	"belfry/internal/format"
	"belfry/internal/schedule"
	"belfry/internal/triggerform"
)

// A ScheduleBox is where a schedule is typed or pasted.
type ScheduleBox struct {
	// URL answers what is typed with a ScheduleReading.
	URL string
	// InForm makes the box a field of its form. Otherwise nothing in it is ever posted with the form.
	InForm        bool
	Text, Problem string
}

// A BoxReading is what the box makes of a text.
type BoxReading struct {
	Text string
	// Refusal says why the text cannot be used, and Part is the piece of it that is to blame. Either may be "".
	Refusal, Part string
	// Choices words each meaning of an ambiguous text. Chosen is the one that is shown, or "".
	Choices     []string
	Chosen      string
	Completions []string

	// Trigger is the whole trigger as the text would leave it. It has no rules if the text was not read.
	Trigger   schedule.Trigger
	Zone      *time.Location
	Notation  string
	Assumed   []string
	Leftovers []triggerform.Leftover
	Next      schedule.Preview
	Notices   []schedule.Notice

	// Use is the editor's operation that fills the trigger, and Replaces words the trigger as it is. New flow has neither.
	Use, Replaces string
}

// KeptWords words the leftovers that stay.
func (b BoxReading) KeptWords() []string {
	var words []string
	for _, leftover := range b.Leftovers {
		if leftover.Kept {
			words = append(words, leftover.Words)
		}
	}
	return words
}

// spoken is what a screen reader says once typing pauses.
func (b BoxReading) spoken(now time.Time) string {
	var parts []string
	if len(b.Trigger.Rules) > 0 {
		parts = append(parts, schedule.Summary(b.Trigger)+", "+zoneTime(b.Zone)+".")
	}
	if b.Refusal != "" {
		parts = append(parts, strings.TrimSuffix(b.Refusal, ".")+".")
	}
	for _, entry := range b.Next.Entries {
		if entry.Skip == "" {
			parts = append(parts, "First run "+format.DateTime(entry.At.In(b.Zone), now)+".")
			break
		}
	}
	parts = append(parts, b.Assumed...)
	if kept := b.KeptWords(); len(kept) > 0 {
		parts = append(parts, "Keeps: "+strings.Join(kept, "; ")+".")
	}
	if len(b.Choices) > 0 && b.Chosen == "" {
		parts = append(parts, format.Plural(len(b.Choices), "reading")+" to choose from, with the down arrow.")
	} else if len(b.Completions) > 0 {
		parts = append(parts, format.Plural(len(b.Completions), "suggestion")+", with the down arrow.")
	}
	return strings.Join(parts, " ")
}

// ending shortens a completion to what follows the whole words that are already typed.
func (b BoxReading) ending(completion string) string {
	typed := strings.Fields(b.Text)
	words := strings.Fields(completion)
	shared := 0
	for shared < min(len(typed), len(words)-1) && strings.EqualFold(typed[shared], words[shared]) {
		shared++
	}
	if shared == 0 {
		return completion
	}
	return "… " + strings.Join(words[shared:], " ")
}

// aroundPart splits the text at the piece that was not understood, and is false if that would show nothing new.
func (b BoxReading) aroundPart() (before, part, after string, found bool) {
	const reach = 40
	text := []rune(strings.Join(strings.Fields(b.Text), " "))
	length := len([]rune(b.Part))
	// The last match, as reading goes from left to right and stops at what it cannot use.
	for at := len(text) - length; at >= 0 && length > 0 && length < len(text); at-- {
		end := at + length
		isWhole := (at == 0 || !isWordRune(text[at-1])) && (end == len(text) || !isWordRune(text[end]))
		if isWhole && strings.EqualFold(string(text[at:end]), b.Part) {
			return string(text[max(at-reach, 0):at]), string(text[at:end]), string(text[end:min(end+reach, len(text))]), true
		}
	}
	return "", "", "", false
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
