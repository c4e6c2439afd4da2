package authoring

import (
	"fmt"

	"belfry/internal/app/usecase"
	"belfry/internal/format"
	"belfry/internal/ledger"
)

// overdueWarnings words what a change's last publish did with once rules whose time had passed.
func overdueWarnings(c *usecase.Change) []string {
	var warnings []string
	for _, overdue := range c.Engine.Overdue() {
		fate := "it runs at once"
		switch overdue.Status {
		case ledger.Missed:
			fate = "it is recorded as missed and does not run"
		case ledger.Skipped:
			fate = "it does not run. " + overdue.Reason
		}
		at := format.DateTime(overdue.At, c.Now().Time())
		warnings = append(warnings, fmt.Sprintf("Trigger %s: %s (%s) had passed, so %s.", overdue.Trigger, at, overdue.At.Location(), fate))
	}
	return warnings
}
