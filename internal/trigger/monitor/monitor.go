// Package monitor is the kind of trigger whose job runs elsewhere. Its rules say when a ping is expected.
package monitor

import (
	"belfry/internal/flow"
	"belfry/internal/trigger"
	"belfry/internal/trigger/scheduled"
)

// Kind has a schedule's timetable, whose policy says that each time waits for a ping.
var Kind = trigger.Kind{TriggerKind: flow.MonitorKind, Compile: scheduled.Kind.Compile}
