// Package kinds lists the kinds of trigger.
package kinds

import (
	"belfry/internal/trigger"
	"belfry/internal/trigger/after"
	"belfry/internal/trigger/monitor"
	"belfry/internal/trigger/scheduled"
	"belfry/internal/trigger/webhook"
)

// All only ever grows at its end, because stored figures name a kind by its place here.
var All = trigger.Register(
	scheduled.Kind,
	monitor.Kind,
	after.Kind,
	webhook.Kind,
)
