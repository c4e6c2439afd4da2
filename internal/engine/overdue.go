package engine

import (
	"time"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

// An Overdue is what publishing did with a once rule whose time had passed.
type Overdue struct {
	Trigger string
	// At is in the trigger's zone.
	At time.Time
	// Status is Queued, or Missed or Skipped with a Reason.
	Status store.Status
	Reason string
}

// Overdue returns what the change's last Publish found overdue.
func (c *Change) Overdue() []Overdue { return c.overdue }

// overdueMoments are judged by the pauses of now, like the other runs that publishing starts, and keep their own time.
func (s *settlement) overdueMoments(now store.Millis) []moment {
	var moments []moment
	for _, overdue := range s.plan.Overdue() {
		m := s.situation(now).momentOf(schedule.Time{At: overdue.At, Rule: overdue.Rule}, now, nil)
		m.overdue = true
		if overdue.Missed {
			m.cause = store.CauseMissed
			m.why = "Missed: it was published after its time"
		}
		moments = append(moments, m)
	}
	return moments
}

func (c *Change) noteOverdue(s *settlement) {
	for _, e := range s.entries {
		if e.overdue {
			at := e.PlannedAt.Time().In(s.plan.Location())
			c.overdue = append(c.overdue, Overdue{Trigger: e.TriggerName, At: at, Status: e.Status, Reason: e.Reason})
		}
	}
}

// liveTriggers returns the definitions that loaded rows are firing by.
func (c *Change) liveTriggers(rows []*store.Trigger) []schedule.Trigger {
	var live []schedule.Trigger
	for _, row := range rows {
		if v := c.versions[row.VersionID]; v != nil {
			if trigger, err := v.trigger(row.Name); err == nil {
				live = append(live, trigger)
			}
		}
	}
	return live
}
