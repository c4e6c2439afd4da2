package engine

import (
	"context"
	"slices"

	"belfry/internal/store"
)

// A hold is a store.Hold with its runs ready to start.
type hold struct {
	id  int64
	due store.Millis
	// deadline is when the first of its runs would count as missed.
	deadline   store.Millis
	executions []*execution
}

// hold writes the runs of those triggers that will plainly start one at due, and that nothing but a
// Change, which takes them back, can make do otherwise. The others are decided when the time comes.
func (c *Change) hold(triggers []*store.Trigger, due store.Millis) (*hold, error) {
	h := &hold{due: due, deadline: store.Forever}
	if slices.ContainsFunc(c.pauses, func(p store.Pause) bool { return p.Until > c.now }) {
		return nil, nil
	}
	for _, t := range triggers {
		// LastFireAt tells of an earlier hold that is still standing.
		if len(c.lanes[t.ID]) > 0 || t.NextAt != due || t.LastFireAt > c.now || t.Trial || t.Pause.At > 0 || t.FlowPausedAt > 0 {
			continue
		}
		s := c.settle(t, func(s *settlement) error { return s.advance(due, false) })
		if s == nil || s.rewritten || len(s.entries) != 1 || s.entries[0].WakeAt != due || s.entries[0].PlannedAt != due {
			continue
		}
		if s.entries[0].Commands && c.engine.store.Shared() {
			continue
		}
		h.deadline = min(h.deadline, due.Add(s.plan.Policy().Grace))
		c.keep(s)
	}
	if len(c.settlements) == 0 {
		return nil, nil
	}
	row := &store.Hold{Owner: c.engine.lease.id.Load(), DueAt: due}
	if err := c.tx.AddHold(row); err != nil {
		return nil, err
	}
	claims := c.newClaims()
	for _, s := range c.settlements {
		s.trigger.HoldID, s.trigger.HeldThrough, s.trigger.HeldLastFireAt = row.ID, s.row.Through, s.row.LastFireAt
		run := &s.entries[0].Run
		claims.take(run)
		run.Status, run.HoldID = store.Queued, row.ID
	}
	added, err := c.save()
	h.id, h.executions = row.ID, claims.executions(added)
	return h, err
}

// release lets the first hold go if it is due, and returns when the next one is.
func (e *Engine) release(ctx context.Context) (store.Millis, error) {
	a := &e.loop.ahead
	if len(a.holds) > 0 && a.holds[0].due <= e.now() && e.pool.wantsMore() {
		e.releasing.Store(true)
		if err := e.releaseHold(ctx, a.holds[0]); err != nil {
			return 0, err
		}
		a.holds = slices.Delete(a.holds, 0, 1)
	}
	due := len(a.holds) > 0 && a.holds[0].due <= e.now()
	e.releasing.Store(due)
	if len(a.holds) == 0 || due && !e.pool.wantsMore() {
		return store.Forever, nil // the pool wakes the loop when it wants more
	}
	return a.holds[0].due, nil
}

func (e *Engine) releaseHold(ctx context.Context, h *hold) error {
	runs := make([]*store.Run, len(h.executions))
	for i, x := range h.executions {
		runs[i] = &x.run
	}
	var released []*store.Run
	err := e.work(ctx, func(c *Change) (err error) {
		if c.now > h.deadline || e.room(false) < len(runs) {
			released = nil
			return c.tx.VoidHold(h.id)
		}
		released, err = c.tx.ReleaseHold(h.id, runs)
		return err
	})
	if err != nil {
		return err
	}
	// released is in the order of runs.
	e.start(slices.DeleteFunc(h.executions, func(x *execution) bool {
		if len(released) == 0 || released[0] != &x.run {
			return true
		}
		released = released[1:]
		return false
	}))
	return nil
}
