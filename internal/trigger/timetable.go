package trigger

import (
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Timetable is the Plan of a trigger that has times of its own. The engine wakes it when Next says,
// and gives each time that is Due exactly one record. All its methods are pure.
type Timetable interface {
	Plan
	// State is stored with the trigger, and comes back as Env.State.
	State() (string, error)

	// Next describes the first time after an instant, if there is one.
	Next(after ledger.Millis) (Next, bool)
	// Due lists the times in (After, Until] whose DueAt has come.
	Due(*Situation) (Answer, error)
	// Previous is a rule's time before another, or 0.
	Previous(rule int64, at ledger.Millis) ledger.Millis

	// Begin lists what going live asks for at once.
	Begin(*Situation) (Answer, error)
	// Resume is told that a pause of the trigger or its flow ends at Now.
	Resume(*Situation) (Answer, error)
	// Recalendar is told that the trigger's calendar was edited.
	Recalendar(*Situation) (Answer, error)
	// Withdraw returns the state to keep when the trigger gives way to others at an instant.
	Withdraw(at ledger.Millis, successors []Definition) (string, error)

	// Rewind is told that the clock went back to Now. The runs among the later rows must not be asked for again.
	Rewind(s *Situation, later []*store.Run) (Answer, error)
	// Trim cuts a stretch that only estimates its times down to those up to now, and returns the part cut off.
	Trim(stretch *store.Run, later []*store.Run, now ledger.Millis) *store.Run
}

// A Situation is what a Timetable is asked in.
type Situation struct {
	Now ledger.Millis
	// After is the instant up to which every time has its record, and Until the last one asked about.
	After, Until ledger.Millis
	// Final asks even for a time whose DueAt has yet to come, because the plan is about to change.
	Final bool
	// Breaks is the last instant before each start and end of a pause or a freeze, in order. No Uncounted request may span one.
	Breaks    []ledger.Millis
	Calendars Calendars
}

// An Answer is what a Timetable makes of a Situation.
type Answer struct {
	// Requests is in order of At.
	Requests []Request
	// Successor takes the timetable's place, or is nil.
	Successor Timetable
}

// Next is a Timetable's coming time.
type Next struct {
	At, DueAt ledger.Millis
	// RunAt is the first time from At on that the timetable does not itself rule out, or 0.
	RunAt ledger.Millis
	// Punctual says that Due must be asked on time even if nothing can run, as later times depend on when it is.
	Punctual bool
}
