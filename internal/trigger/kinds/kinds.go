// Package kinds lists the kinds of trigger.
package kinds

import (
	"belfry/internal/trigger"
	"belfry/internal/trigger/manual"
	"belfry/internal/trigger/scheduled"
)

// All has the first kind that owns a trigger take it, so a new kind goes at the top.
var All = trigger.Kinds{
	scheduled.Kind,
	manual.Kind,
}
