package engine

import (
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// PauseFlow pauses a locked flow and its trial from this instant, in place of any pause that it has.
// The zero Pause resumes it. The caller saves the flow.
func (c *Change) PauseFlow(flow *store.Flow, pause ledger.Pause) error {
	triggers, err := c.open(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	for _, t := range triggers {
		c.editPause(t, func(t *store.Trigger) { t.SetFlowPause(c.nextPause(t.FlowPause(), pause)) })
	}
	if isResume(pause) {
		flow.Pause = ledger.Pause{}
	} else {
		flow.Pause = c.nextPause(flow.Pause, pause)
	}
	return c.savePauses(flow.ID)
}

// PauseTrigger is PauseFlow for one live trigger. It returns store.ErrNotFound if there is none of that name.
func (c *Change) PauseTrigger(flow *store.Flow, name string, pause ledger.Pause) error {
	triggers, err := c.open(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	t := findTrigger(triggers, name, false)
	if t == nil || !t.Live() {
		return store.ErrNotFound
	}
	c.editPause(t, func(t *store.Trigger) { t.Pause = c.nextPause(t.Pause, pause) })
	return c.savePauses(flow.ID)
}

func (c *Change) savePauses(flowID int64) error {
	if err := c.saveAndWake(); err != nil {
		return err
	}
	return c.tx.FollowPauses(c.now, flowID)
}

// PauseEverything pauses all flows from this instant. The zero Pause resumes them. It needs ChangeAll.
func (c *Change) PauseEverything(pause ledger.Pause) error {
	c.wakesEngines = true
	if err := c.storePauseOfEverything(pause); err != nil {
		return err
	}
	return c.tx.FollowPauses(c.now)
}

func (c *Change) storePauseOfEverything(pause ledger.Pause) error {
	if isResume(pause) {
		return c.tx.ResumeAll(c.now)
	}
	if err := c.voidEveryHold(); err != nil {
		return err
	}
	pause.At = c.now
	return c.tx.PauseAll(pause)
}

// cancelStranded ends the queued runs of a flow's triggers that were removed during a pause with no end, as nobody can resume those.
func (c *Change) cancelStranded(flowID int64) error {
	triggers, err := c.tx.Triggers(flowID)
	if err != nil {
		return err
	}
	var lanes []int64
	for _, t := range triggers {
		if !t.Live() && t.Pause.Until == ledger.Forever {
			lanes = append(lanes, t.OwnLane(), store.Backfills.Of(t.ID))
		}
	}
	if len(lanes) == 0 {
		return nil
	}
	runs, err := c.tx.LockRunsInLanes(flowID, lanes)
	if err != nil {
		return err
	}
	goesOn := func(run *store.Run) bool { return run.HasBegun() || run.Source == ledger.Manual }
	return c.cancel(slices.DeleteFunc(runs, goesOn), "Its trigger was removed while paused")
}

func isResume(asked ledger.Pause) bool { return asked.Until == 0 }

// nextPause is what a pause becomes when another is asked for. A resume ends it now, and advancing then clears it.
func (c *Change) nextPause(old, asked ledger.Pause) ledger.Pause {
	inForce := old.InForce(c.now)
	switch {
	case isResume(asked) && inForce:
		old.Until = c.now
		return old
	case isResume(asked):
		return ledger.Pause{}
	case inForce:
		asked.At = old.At
	default:
		asked.At = c.now
	}
	asked.Note = store.Text(asked.Note)
	return asked
}

// editPause advances a trigger under the pauses that it had, applies edit, and advances past any pause that this ends.
func (c *Change) editPause(t *store.Trigger, edit func(*store.Trigger)) {
	u := c.update(t, func(u *update) error {
		if err := u.advance(c.now); err != nil {
			return err
		}
		edit(&u.trigger)
		u.rewritten = true
		return u.advance(c.now)
	})
	if u == nil {
		// The pause must apply to a trigger at fault too, in case it recovers.
		u = c.newUpdate(t)
		u.rewritten = t.Damaged == ""
		edit(&u.trigger)
	}
	c.keep(u)
}

// pauses is all that apply to one trigger, past ones included.
type pauses []ledger.Pause

func (c *Change) pausesOf(t *store.Trigger) pauses {
	if !hasPause(t) {
		return c.globalPauses
	}
	return slices.Concat(pauses{t.Pause, t.FlowPause()}, c.globalPauses)
}

// hasPause reports whether a trigger has a pause of its own or of its flow, even one that it has yet to advance past.
func hasPause(t *store.Trigger) bool { return t.Pause.At > 0 || t.FlowPausedAt > 0 }

// at returns a pause that covers an instant: of several, one that has a note.
func (p pauses) at(instant ledger.Millis) (found ledger.Pause, paused bool) {
	for _, pause := range p {
		if pause.Covers(instant) && found.Note == "" {
			found = pause
			paused = true
		}
	}
	return found, paused
}

// end is when the last of those that cover an instant ends, or 0.
func (p pauses) end(instant ledger.Millis) (end ledger.Millis) {
	for _, pause := range p {
		if pause.Covers(instant) {
			end = max(end, pause.Until)
		}
	}
	return end
}

// breaks is trigger.Situation.Breaks.
func (p pauses) breaks(freezes ledger.Freezes) []ledger.Millis {
	var breaks []ledger.Millis
	for _, edge := range freezes.Edges() {
		breaks = append(breaks, edge-1)
	}
	for _, pause := range p {
		breaks = append(breaks, pause.At-1, pause.Until-1)
	}
	slices.Sort(breaks)
	return breaks
}

func pauseReason(pause ledger.Pause) string {
	if pause.Note == "" {
		return "Skipped while paused"
	}
	return "Skipped while paused: " + pause.Note
}

// isOtherPause reports whether a reason names another pause or freeze than a row does, and so needs a row of its own.
func isOtherPause(row *store.Run, reason string) bool {
	return (row.Cause == ledger.CausePaused || row.Cause == ledger.CauseFreeze) && row.Reason != reason
}
