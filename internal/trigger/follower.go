package trigger

import (
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Follower is the Plan of a trigger that goes by the successes of other flows. The engine tells it of each
// exactly once, and keeps its periods. All its methods are pure.
type Follower interface {
	Plan
	// Follows lists the slugs of those flows.
	Follows() []string
	// PeriodOf returns the name, words, length and bounds of the period that has a planned time.
	// It is nil if each success has a run of its own.
	PeriodOf(planned ledger.Millis) *store.Period
	// Within is how long a period waits for the rest of the flows.
	Within() time.Duration
	// Ask words the request for some successes. If they leave a period short of any flow, it is for a missed row.
	Ask(period *store.Period, successes store.Successes) Request
}
