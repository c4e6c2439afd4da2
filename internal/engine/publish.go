package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

// Publish swaps a locked flow's schedules for those of a version. The old rules own every time
// up to this instant, and the new ones every time after it.
func (c *Change) Publish(flow *store.Flow, version *store.Version) error {
	c.overdue = nil
	if err := c.tx.AddActivation(store.Activation{FlowID: flow.ID, VersionID: version.ID, At: c.now}); err != nil {
		return err
	}
	return c.swap(flow, readVersion(version), false)
}

// SetTrial has a snapshot of a locked flow's draft fire until flow.TrialUntil. With nil it stops firing for now.
func (c *Change) SetTrial(flow *store.Flow, snapshot *store.Version) error {
	if snapshot == nil {
		return c.swap(flow, &version{}, true)
	}
	return c.swap(flow, readVersion(snapshot), true)
}

// EndTrial stops a locked flow's trial, cancels those of its runs that have not begun, and forgets its anchors and counts.
func (c *Change) EndTrial(flow *store.Flow) error {
	if err := c.SetTrial(flow, nil); err != nil {
		return err
	}
	triggers, err := c.tx.Triggers(flow.ID)
	if err != nil {
		return err
	}
	triggers = slices.DeleteFunc(triggers, func(t *store.Trigger) bool { return !t.Trial })
	var lanes []int64
	for _, t := range triggers {
		t.States, t.Started, t.LastSuccessAt, lanes = "", 0, 0, append(lanes, t.ID)
	}
	if err := c.tx.SaveTriggers(triggers); err != nil {
		return err
	}
	runs, err := c.tx.LockUnfinishedRuns(flow.ID, lanes)
	if err != nil {
		return err
	}
	return c.cancel(slices.DeleteFunc(runs, func(run *store.Run) bool { return run.Status != store.Queued }), "The trial ended")
}

// Remove ends a locked flow's schedules and cancels its unfinished runs.
func (c *Change) Remove(flow *store.Flow) error {
	if err := each(func() error { return c.swap(flow, &version{}, false) }, func() error { return c.SetTrial(flow, nil) }); err != nil {
		return err
	}
	triggers, err := c.tx.Triggers(flow.ID)
	if err != nil {
		return err
	}
	lanes := []int64{0}
	for _, t := range triggers {
		lanes = append(lanes, t.ID, backfillLane(t))
	}
	runs, err := c.tx.LockUnfinishedRuns(flow.ID, lanes)
	if err != nil {
		return err
	}
	return c.cancel(runs, "The flow was deleted")
}

func (c *Change) swap(flow *store.Flow, v *version, trial bool) error {
	if v.err != nil {
		return fmt.Errorf("this flow cannot go live: %w", v.err)
	}
	all, err := c.take(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(slices.Clone(all), func(t *store.Trigger) bool { return t.Trial != trial })
	live := c.liveTriggers(rows)
	if err := c.retire(rows, v.triggers); err != nil {
		return err
	}
	for _, trigger := range v.triggers {
		row := findTrigger(rows, trigger.ID, trial)
		if row == nil {
			row = &store.Trigger{FlowID: flow.ID, Name: trigger.ID, Trial: trial}
			if err := c.tx.AddTrigger(row); err != nil {
				return err
			}
		}
		// A trial goes by the live anchors, so that it fires what the editor previews.
		states := salvagedStates(row)
		maps.Copy(states, salvagedStates(findTrigger(all, trigger.ID, false)))
		row.Calendar = trigger.CalendarName()
		// A pause may have ended while the trigger was not in the flow, which must not count as a resume now.
		row.SetFlowPause(store.Pause{})
		if !row.Pause.InForce(c.now) {
			row.Pause = store.Pause{}
		}
		if trial {
			row.ExpiresAt = flow.TrialUntil
		}
		if flow.Pause.InForce(c.now) {
			row.SetFlowPause(flow.Pause)
		}
		s := c.settle(row, func(s *settlement) error {
			// A trial passes through every half-typed date, so nothing is overdue for it.
			if !trial {
				s.replaces = func() []schedule.Trigger { return live }
			}
			return s.activate(v, states)
		})
		if s == nil {
			return errors.New(row.Fault)
		}
		c.noteOverdue(s)
		c.keep(s)
	}
	c.stirred = true
	_, err = c.save()
	return err
}

// retire settles the triggers under their present rules, and takes those away.
func (c *Change) retire(triggers []*store.Trigger, successors []schedule.Trigger) error {
	for _, t := range triggers {
		if t.VersionID != 0 || t.Damaged != "" {
			s := c.settle(t, func(s *settlement) error {
				if err := s.advance(c.now, true); err != nil || s.plan == nil {
					return err
				}
				return s.remember(s.plan.Withdraw(max(c.now, s.trigger.Through).Time(), successors))
			})
			if s == nil {
				s = c.writeOff(t)
			}
			s.trigger.VersionID, s.trigger.WakeAt, s.trigger.NextAt, s.trigger.Calendar, s.rewritten = 0, 0, 0, "", true
			c.keep(s)
		}
	}
	if len(c.settlements) == 0 {
		return nil
	}
	c.setAside = nil
	_, err := c.save()
	return err
}

// writeOff closes the account of a trigger that cannot be read, with one row for whatever it missed.
func (c *Change) writeOff(t *store.Trigger) *settlement {
	s := &settlement{change: c, row: t, trigger: *t, lane: c.lanes[t.ID]}
	s.trigger.Fault, s.trigger.Damaged = "", ""
	if first := max(t.NextAt, t.Through+1); t.NextAt > 0 && first <= c.now {
		s.entries = []*entry{{displaced: true, Run: store.Run{
			FlowID: t.FlowID, VersionID: t.VersionID, TriggerID: t.ID, TriggerName: t.Name, Slot: hash(t.ID, "written off"),
			Source: store.Scheduled, Status: store.Missed, Cause: store.CauseMissed, Reason: t.Fault, Count: 1, AtLeast: true,
			PlannedAt: first, LastPlannedAt: c.now, DueAt: first, ScheduledAt: first, FinishedAt: c.now,
		}}}
	}
	return s
}

// activate starts a retired or new trigger on a version, from this instant.
func (s *settlement) activate(v *version, states schedule.States) error {
	now := s.change.now
	// Another server's clock may be a little ahead, and has then settled a little further.
	s.trigger.Through = max(s.trigger.Through, now)
	if err := s.replan(v, states, now); err != nil {
		return err
	}
	immediate := s.overdueMoments(now)
	// An overdue time does not follow the open row, and may lie long before it.
	s.joinsOpen = s.joinsOpen && len(immediate) == 0
	for _, rule := range s.plan.Immediate() {
		immediate = append(immediate, s.situation(now).lone(schedule.Time{At: now.Time(), Rule: rule}))
	}
	return s.decideThrough(now, now, true, immediate...)
}

func findTrigger(rows []*store.Trigger, name string, trial bool) *store.Trigger {
	for _, t := range rows {
		if t.Name == name && t.Trial == trial {
			return t
		}
	}
	return nil
}

// salvagedStates is empty for a row that is missing or cannot be read, which publishing then repairs.
func salvagedStates(t *store.Trigger) schedule.States {
	if t != nil {
		if states, err := States(t); err == nil && states != nil {
			return states
		}
	}
	return schedule.States{}
}

// EditCalendar calls save, which stores the calendar, and re-plans the triggers that go by it.
// No occurrence runs twice, and one that moves into the past is missed. It needs ChangeAll.
func (c *Change) EditCalendar(name string, save func() error) error {
	triggers, err := c.take(c.tx.LockCalendarTriggers(name))
	if err != nil {
		return err
	}
	for _, t := range triggers {
		c.keep(c.settle(t, func(s *settlement) error { return s.advance(c.now, true) }))
	}
	settled := c.settlements
	if _, err := c.save(); err != nil {
		return err
	}
	if err := save(); err != nil {
		return err
	}
	c.calendars = c.engine.Calendars(&c.tx.Reader)
	for _, before := range settled {
		c.keep(c.settle(before.row, func(s *settlement) error { return s.recalendar(before.plan) }))
	}
	c.stirred = true
	_, err = c.save()
	return err
}

func (s *settlement) recalendar(old *plan) error {
	now := s.change.now
	s.trigger.Through = max(s.trigger.Through, now)
	if err := s.replan(old.version, old.States(), now); err != nil {
		return err
	}
	states, past := schedule.Recalendar(old.Plan, s.plan.Plan, s.trigger.Through.Time())
	if err := s.replan(old.version, states, now); err != nil {
		return err
	}
	var missed []moment
	for _, t := range past {
		m := s.situation(now).lone(t)
		m.late, m.displaced = true, true
		missed = append(missed, m)
	}
	return s.decideThrough(now, now, true, missed...)
}
