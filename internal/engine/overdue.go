package engine

import (
	"time"

	"belfry/internal/ledger"
	"belfry/internal/trigger"
	"belfry/internal/zone"
)

// An Overdue is what publishing did with a once rule whose time had passed.
type Overdue struct {
	Trigger string
	// At is in the trigger's zone.
	At time.Time
	// Status is Queued, or Missed or Skipped with a Reason.
	Status ledger.Status
	Reason string
}

// Overdue returns what the change's last Publish found overdue.
func (c *Change) Overdue() []Overdue { return c.overdue }

func (c *Change) noteOverdue(u *update, definition trigger.Definition) {
	for _, row := range u.rows {
		if !row.request.Overdue {
			continue
		}
		at := row.PlannedAt.Time()
		if location, err := zone.Load(definition.Timezone); err == nil {
			at = at.In(location)
		}
		c.overdue = append(c.overdue, Overdue{Trigger: row.TriggerName, At: at, Status: row.Status, Reason: row.Reason})
	}
}
