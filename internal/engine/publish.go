package engine

import (
	"errors"
	"fmt"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Publish swaps a locked flow's triggers for those of a version. The old ones own every time
// up to this instant, and the new ones every time after it.
func (c *Change) Publish(flow *store.Flow, published *store.Version) error {
	c.overdue = nil
	if err := c.tx.AddActivation(store.Activation{FlowID: flow.ID, VersionID: published.ID, At: c.now}); err != nil {
		return err
	}
	v := readVersion(published)
	if err := c.swap(flow, v, false); err != nil {
		return err
	}
	if err := c.cancelStranded(flow.ID); err != nil {
		return err
	}
	if err := c.followTags(flow.ID); err != nil {
		return err
	}
	if err := c.publishFollows(flow.ID, v); err != nil {
		return err
	}
	return c.publishLock(flow.ID, v.lock)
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
		t.States = ""
		t.Started = 0
		t.LastSuccessAt = 0
		lanes = append(lanes, t.OwnLane())
	}
	if err := c.tx.SaveTriggers(triggers); err != nil {
		return err
	}
	runs, err := c.tx.LockRunsInLanes(flow.ID, lanes)
	if err != nil {
		return err
	}
	return c.cancel(slices.DeleteFunc(runs, (*store.Run).HasBegun), "The trial ended")
}

const deletedReason = "The flow was deleted"

// ShortenQueues comes before Remove, in transactions of its own, so that a long queue holds up no other flow.
// It cancels one batch of a locked flow's queued runs, and reports false once they are few enough for Remove.
func (c *Change) ShortenQueues(flow *store.Flow) (shortened bool, err error) {
	triggers, err := c.tx.LockFlowTriggers(flow.ID)
	if err != nil {
		return false, err
	}
	for _, t := range triggers {
		runs, err := c.tx.LockLastQueued(t.OwnLane(), batchSize)
		if err != nil {
			return false, err
		}
		if len(runs) == batchSize {
			return true, c.cancel(runs, deletedReason)
		}
	}
	return false, nil
}

// Remove ends a locked flow's triggers and cancels its unfinished runs.
func (c *Change) Remove(flow *store.Flow) error {
	if err := c.swap(flow, &version{}, false); err != nil {
		return err
	}
	if err := c.SetTrial(flow, nil); err != nil {
		return err
	}
	if err := c.publishFollows(flow.ID, &version{}); err != nil {
		return err
	}
	if err := c.tx.SetFlowLock(store.FlowLock{FlowID: flow.ID}); err != nil {
		return err
	}
	triggers, err := c.tx.Triggers(flow.ID)
	if err != nil {
		return err
	}
	lanes := []int64{store.NoLane}
	for _, t := range triggers {
		lanes = append(lanes, t.OwnLane(), store.Backfills.Of(t.ID))
	}
	runs, err := c.tx.LockRunsInLanes(flow.ID, lanes)
	if err != nil {
		return err
	}
	inNamedLanes, err := c.tx.LockRunsInNamedLanes(flow.ID)
	if err != nil {
		return err
	}
	return c.cancel(append(runs, inNamedLanes...), deletedReason)
}

// swap puts a version's triggers in place of the flow's published ones, or of those of its trial.
func (c *Change) swap(flow *store.Flow, v *version, trial bool) error {
	if v.err != nil {
		return fmt.Errorf("this flow cannot go live: %w", v.err)
	}
	all, err := c.open(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(slices.Clone(all), func(t *store.Trigger) bool { return t.Trial != trial })
	replaced := c.liveDefinitions(old)
	if err := c.retire(old, v.triggers); err != nil {
		return err
	}
	if err := c.endMonitors(old, replaced, v.triggers); err != nil {
		return err
	}
	for _, definition := range v.triggers {
		t, err := c.rowFor(flow, definition, old, trial)
		if err != nil {
			return err
		}
		goingLive := &trigger.GoingLive{}
		if published := findTrigger(all, definition.ID, false); published != nil {
			goingLive.State = published.States
		}
		// A trial passes through every half-typed date, so nothing is overdue for it.
		if !trial {
			goingLive.Replaces = func() []trigger.Definition { return replaced }
		}
		u := c.update(t, func(u *update) error { return u.activate(v, goingLive) })
		if u == nil {
			return errors.New(t.Fault)
		}
		c.noteOverdue(u, definition)
		c.keep(u)
	}
	return c.saveAndWake()
}

// liveDefinitions returns the definitions that loaded triggers are firing by.
func (c *Change) liveDefinitions(triggers []*store.Trigger) []trigger.Definition {
	var definitions []trigger.Definition
	for _, t := range triggers {
		if !t.Live() {
			continue
		}
		definition, err := c.versions[t.VersionID].definition(t.Name)
		if err == nil {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

// rowFor finds or adds the row of a trigger that is going live, and gives it what it copies from its flow.
func (c *Change) rowFor(flow *store.Flow, definition trigger.Definition, old []*store.Trigger, trial bool) (*store.Trigger, error) {
	t := findTrigger(old, definition.ID, trial)
	if t == nil {
		t = &store.Trigger{FlowID: flow.ID, Name: definition.ID, Trial: trial}
		if err := c.tx.AddTrigger(t); err != nil {
			return nil, err
		}
	}
	t.Calendar = definition.CalendarName()
	if trial {
		t.ExpiresAt = flow.TrialUntil
	}
	// A pause may have ended while the trigger was not in the flow, which must not count as a resume now.
	if !t.Pause.InForce(c.now) {
		t.Pause = ledger.Pause{}
	}
	t.SetFlowPause(ledger.Pause{})
	if flow.Pause.InForce(c.now) {
		t.SetFlowPause(flow.Pause)
	}
	return t, nil
}

// retire records the triggers' times up to now under their present plans, and takes those away.
func (c *Change) retire(triggers []*store.Trigger, successors []trigger.Definition) error {
	for _, t := range triggers {
		if !t.Live() && t.Damaged == "" {
			continue
		}
		u := c.update(t, func(u *update) error { return u.withdraw(successors) })
		if u == nil {
			u = c.writeOff(t)
		}
		u.trigger.VersionID = 0
		u.trigger.WakeAt = 0
		u.trigger.NextAt = 0
		u.trigger.Calendar = ""
		u.rewritten = true
		c.keep(u)
	}
	if len(c.unsaved.updates) == 0 {
		return nil
	}
	c.unsaved.setAside = nil // those were written off
	_, err := c.save()
	return err
}

func (u *update) withdraw(successors []trigger.Definition) error {
	now := u.change.now
	err := u.advanceFinally(now)
	if err != nil || u.timetable() == nil {
		return err
	}
	u.trigger.States, err = u.timetable().Withdraw(max(now, u.trigger.RecordedUpTo), successors)
	return err
}

// writeOff closes the account of a trigger that cannot be read, with one row for whatever it missed.
func (c *Change) writeOff(t *store.Trigger) *update {
	u := c.newUpdate(t)
	u.trigger.Fault = ""
	u.trigger.Damaged = ""
	first := max(t.NextAt, t.RecordedUpTo+1)
	if t.NextAt == 0 || first > c.now {
		return u
	}
	missed := store.Run{
		FlowID: t.FlowID, VersionID: t.VersionID, TriggerID: t.ID, TriggerName: t.Name, RuleHash: store.Hash(t.ID, "written off"),
		Source: ledger.Scheduled, Status: ledger.Missed, Cause: ledger.CauseMissed, Reason: t.Fault, Count: 1, AtLeast: true,
		PlannedAt: first, LastPlannedAt: c.now, DueAt: first, ScheduledAt: first, FinishedAt: c.now,
	}
	// As displaced, it joins no stretch and begins none.
	u.rows = []*newRow{{Run: missed, request: &trigger.Request{Displaced: true}}}
	return u
}

// activate starts a retired or new trigger on a version, from this instant.
func (u *update) activate(v *version, goingLive *trigger.GoingLive) error {
	now := u.change.now
	// Another server's clock may be a little ahead, and has then recorded a little further.
	u.trigger.RecordedUpTo = max(u.trigger.RecordedUpTo, now)
	p, err := u.change.compile(&u.trigger, v, now, goingLive)
	if err != nil {
		return err
	}
	if err := u.replan(p); err != nil {
		return err
	}
	var answer trigger.Answer
	if u.timetable() != nil {
		answer, err = u.timetable().Begin(u.situation(now))
	}
	if err := u.adopt(answer, err); err != nil {
		return err
	}
	// An overdue time may lie long before the last stretch.
	if slices.ContainsFunc(answer.Requests, func(request trigger.Request) bool { return request.Overdue }) {
		u.followsStretch = false
	}
	// Even with no request, a new policy may open the lane.
	u.admit(answer.Requests, now)
	return nil
}

func findTrigger(triggers []*store.Trigger, name string, trial bool) *store.Trigger {
	for _, t := range triggers {
		if t.Name == name && t.Trial == trial {
			return t
		}
	}
	return nil
}
