package engine

import "belfry/internal/store"

// PauseFlow pauses a locked flow and its trial from this instant, in place of any pause that it has.
// The zero Pause resumes it. The caller saves the flow.
func (c *Change) PauseFlow(flow *store.Flow, pause store.Pause) error {
	triggers, err := c.take(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	for _, t := range triggers {
		c.repause(t, func(t *store.Trigger) { t.SetFlowPause(c.following(t.FlowPause(), pause)) })
	}
	if flow.Pause = c.following(flow.Pause, pause); pause.Until == 0 {
		flow.Pause = store.Pause{}
	}
	return c.savePauses()
}

// PauseTrigger is PauseFlow for one live trigger. It returns store.ErrNotFound if there is none of that name.
func (c *Change) PauseTrigger(flow *store.Flow, name string, pause store.Pause) error {
	triggers, err := c.take(c.tx.LockFlowTriggers(flow.ID))
	if err != nil {
		return err
	}
	t := findTrigger(triggers, name, false)
	if t == nil || t.VersionID == 0 {
		return store.ErrNotFound
	}
	c.repause(t, func(t *store.Trigger) { t.Pause = c.following(t.Pause, pause) })
	return c.savePauses()
}

// following is what a pause becomes when another is asked for. A resume ends it now, and settling then clears it.
func (c *Change) following(old, asked store.Pause) store.Pause {
	inForce := old.Until > c.now
	switch {
	case asked.Until == 0 && inForce:
		old.Until = c.now
		return old
	case asked.Until == 0:
		return store.Pause{}
	case inForce:
		asked.At = old.At
	default:
		asked.At = c.now
	}
	asked.Note = store.Text(asked.Note)
	return asked
}

// repause settles a trigger under the pauses that it had, applies edit, and settles what that ends.
func (c *Change) repause(t *store.Trigger, edit func(*store.Trigger)) {
	s := c.settle(t, func(s *settlement) error {
		if err := s.advance(c.now, false); err != nil {
			return err
		}
		edit(&s.trigger)
		s.rewritten = true
		return s.advance(c.now, false)
	})
	if s == nil {
		// The pause must hold for a trigger at fault too, in case it recovers.
		s = &settlement{change: c, row: t, trigger: *t, lane: c.lanes[t.ID], rewritten: t.Damaged == ""}
		edit(&s.trigger)
	}
	c.keep(s)
}

func (c *Change) savePauses() error {
	c.stirred = true
	_, err := c.save()
	return err
}

// PauseEverything pauses all flows from this instant. The zero Pause resumes them. It needs ChangeAll.
func (c *Change) PauseEverything(pause store.Pause) error {
	c.stirred = true
	if pause.Until == 0 {
		return c.tx.ResumeAll(c.now)
	}
	holds, err := c.tx.UnattendedHolds(store.Forever)
	if err != nil {
		return err
	}
	if err := c.voidHolds(holds); err != nil {
		return err
	}
	pause.At = c.now
	return c.tx.PauseAll(pause)
}

func (c *Change) voidHolds(ids []int64) error {
	for _, id := range ids {
		if err := c.tx.VoidHold(id); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) voidHoldsOf(owner int64) error {
	holds, err := c.tx.HoldsOf(owner)
	if err != nil {
		return err
	}
	return c.voidHolds(holds)
}
