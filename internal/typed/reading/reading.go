// Package reading holds what the readers of typed schedules are given, and what they answer.
package reading

import (
	"fmt"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
)

// A Setting is what a text's meaning depends on besides the text.
type Setting struct {
	// Timezone is the zone of a text that names none. Empty is UTC.
	Timezone string
	// Now is what "tomorrow" counts from.
	Now time.Time
	// Seed fixes what a notation leaves open, such as Jenkins's H. It is usually the flow's slug.
	Seed string
	// Calendar finds a stored calendar, as in schedule.Env. It may be nil.
	Calendar func(name string) (*calendar.Calendar, bool)
}

// Env is the setting in which a reading's trigger is compiled.
func (s Setting) Env() schedule.Env { return schedule.Env{Now: s.Now, Calendar: s.Calendar} }

// A Reading is one meaning of a text.
type Reading struct {
	Trigger schedule.Trigger
	// Words says the trigger in Belfry's own words. typed.Read fills it in.
	Words string
	// Assumed has a sentence for each thing that the text left unsaid.
	Assumed []string
	// Notation names what the text was read as, such as "English" or "cron".
	Notation string
}

// NoCalendar is among the Assumed of a text that speaks of business days and names no calendar.
const NoCalendar = "Business days are Monday to Friday. For holidays too, name a calendar, as in “UK business days”."

// A Refusal says why a text has no one meaning.
type Refusal struct {
	// Message is whole by itself: it quotes Part where that helps.
	Message string
	// Part is the piece of the text that was not understood, if one piece is to blame.
	Part string
	// Readings holds the meanings to choose from, if the text is ambiguous.
	Readings []Reading
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a refusal that blames a part of the text, which may be empty.
func Refuse(part, format string, args ...any) *Refusal {
	return &Refusal{Message: fmt.Sprintf(format, args...), Part: part}
}
