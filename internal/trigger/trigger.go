// Package trigger is what the engine and the kinds of trigger say to each other.
//
// A kind only asks for runs. It submits a Batch when something happens, or lists its own times as a Timetable.
// Pauses, overlap, deduplication, the ledger and shared commits are the engine's, and the same for every kind.
package trigger

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
)

// A Definition is a trigger as a flow's document has it.
type Definition = flow.Trigger

// A Kind is one way in which runs come to be asked for.
type Kind struct {
	flow.TriggerKind
	// Compile readies a trigger. It writes nothing, and its result may be kept and shared.
	Compile func(Definition, Env) (Plan, error)
}

// Source marks the kind's rows in the ledger.
func (k Kind) Source() ledger.Source { return ledger.Source(k.Name) }

// Kinds is a list of kinds that documents and the ledger know of.
type Kinds []Kind

// Register makes kinds known to documents and the ledger. Call it only while the program initializes.
func Register(kinds ...Kind) Kinds {
	for _, kind := range kinds {
		if kind.New == nil && kind.Name == flow.ScheduleKind.Name {
			continue
		}
		if slices.Contains(ledger.Sources, kind.Source()) {
			panic(fmt.Sprintf("a kind of trigger cannot be named %q, which is already a source of runs", kind.Name))
		}
		if kind.New != nil {
			flow.AddTriggerKind(kind.TriggerKind)
		}
		ledger.Sources = append(ledger.Sources, kind.Source())
	}
	return kinds
}

// Of returns a trigger's kind.
func (kinds Kinds) Of(definition Definition) (Kind, error) {
	name := definition.Kind().Name
	for _, kind := range kinds {
		if kind.Name == name {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("the trigger %q is of no known kind", definition.ID)
}

// Calendars finds a stored calendar by its name.
type Calendars = func(name string) (*calendar.Calendar, bool)

// Env is what a trigger is compiled with.
type Env struct {
	TriggerID int64
	Now       ledger.Millis
	Calendars Calendars
	// State is what the trigger's last Timetable wanted remembered, or "".
	State string
	// GoingLive is set if the trigger is being published or put on trial.
	GoingLive *GoingLive
}

// GoingLive is what a trigger takes over from the flow's live ones.
type GoingLive struct {
	// State is that of the published trigger with the same id, or "".
	State string
	// Replaces lists the triggers that were live until now. It is nil for a trial, which replaces none.
	Replaces func() []Definition
}

// A Plan is a compiled trigger. It never changes. One that has times of its own is also a Timetable.
type Plan interface {
	Policy() Policy
}

// A Policy says what becomes of a request that cannot simply start. The zero value skips it.
// A Policy is itself the whole Plan of a kind that has no times of its own.
type Policy struct {
	Overlap schedule.OverlapPolicy
	// EndlessQueue lifts the limit on the runs that wait under OverlapQueue.
	EndlessQueue bool
	// QueuesWhilePaused has a request wait for the end of a pause or a freeze.
	QueuesWhilePaused bool
	// RefusesWhenFull is for a sender who can try again. Once QueueLimit runs wait for the end of a pause or a freeze,
	// or for their turn, a batch is refused and leaves no row. Until then, a pause or a freeze skips none for overlap.
	RefusesWhenFull bool
	// MaxRuns bounds the runs that the trigger ever starts; 0 is no limit.
	MaxRuns int
	// AwaitsPings says that the job runs elsewhere: each of a Timetable's times waits for its ping for Grace, and starts nothing.
	AwaitsPings bool

	// Missed says what becomes of a Timetable's times that are found more than Grace late.
	// CatchUp is how far back they are made up; 0 is no limit.
	Missed         schedule.MissedPolicy
	Grace, CatchUp time.Duration
}

// Policy implements Plan.
func (p Policy) Policy() Policy { return p }

// Exhausted reports whether a trigger that has started this many runs may start no more.
func (p Policy) Exhausted(started int64) bool { return p.MaxRuns > 0 && started >= int64(p.MaxRuns) }

// QueueLimit bounds a lane's catch-up runs, and the runs that wait behind an unfinished one.
const QueueLimit = 1000
