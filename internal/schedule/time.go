package schedule

import "time"

// A Time is one planned time of one rule. Times of one rule never share an instant.
type Time struct {
	At time.Time
	// Rule is the rule's index in Trigger.Rules.
	Rule int
	// Skip says why the time will not run, or is empty if it will.
	Skip Cause
	// Moved says why At differs from Nominal, or is empty if it does not.
	Moved Cause
	// Nominal is the time that the rule named, before any move.
	Nominal time.Time
}

// A Cause is why a planned time is skipped or moved.
type Cause string

// The causes that a schedule itself can give.
const (
	Holiday     Cause = "holiday"
	SkippedDate Cause = "skipped_date"
	ClockChange Cause = "clock_change"
)

// States is what is stored of a trigger's rules, by rule key. Rules that have left the trigger
// stay in it, so that one that comes back keeps its anchor.
type States map[string]RuleState

// A RuleState is what a rule remembers between publishes. Instants are Unix milliseconds.
type RuleState struct {
	// Anchor is the moment from which the rule counts.
	Anchor int64 `json:"anchor"`
	// Spent holds planned times that already have a record and are left out, in order.
	Spent []Span `json:"spent,omitempty"`
	// Settled holds the occurrences that an edit of the calendar must not bring back, as the
	// clock readings that the rule names before any move.
	Settled []Span `json:"settled,omitempty"`
	// Withdrawn marks a once rule that left its trigger before its time.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// A Span is the instants from First to Last, both included.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// A Policy is what the engine does with a trigger's times, with defaults filled in.
type Policy struct {
	Missed  MissedPolicy
	Overlap OverlapPolicy
	Grace   time.Duration
	// CatchUp is how far back missed times are made up; 0 is no limit.
	CatchUp time.Duration
	Jitter  time.Duration
	// MaxRuns bounds the trigger's started scheduled runs; 0 is no limit.
	MaxRuns int
}

// MissedPolicy says which missed times run after all.
type MissedPolicy string

// The values of Trigger.Missed.
const (
	MissedSkip   MissedPolicy = "skip"
	MissedLatest MissedPolicy = "latest"
	MissedAll    MissedPolicy = "all"
)

// OverlapPolicy says what a time does when a run of its trigger is unfinished.
type OverlapPolicy string

// The values of Trigger.Overlap.
const (
	OverlapSkip    OverlapPolicy = "skip"
	OverlapAllow   OverlapPolicy = "allow"
	OverlapWait    OverlapPolicy = "wait"
	OverlapQueue   OverlapPolicy = "queue"
	OverlapReplace OverlapPolicy = "replace"
)
