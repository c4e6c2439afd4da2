package engine

import (
	"context"
	"slices"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// burstStarting reports whether runs are due and not all started. Other writes then give way.
func (e *Engine) burstStarting() bool { return e.ahead.releasing.Load() || e.pool.backedUp() }

// writeNextHold writes one hold of a coming burst, and returns when it next has something to do.
func (e *Engine) writeNextHold(ctx context.Context) (ledger.Millis, error) {
	if e.burstStarting() {
		return ledger.Forever, nil // the results of those runs wake the loop
	}
	now := e.now()
	if now >= e.ahead.nextSurvey {
		began := time.Now()
		found, err := e.store.Read(ctx).Bursts(now, now.Add(longestLead+time.Second))
		if err != nil {
			return 0, err
		}
		e.ahead.noteSurvey(found, now, time.Since(began))
	}
	e.ahead.calm = e.active.countRunning() < calmBelow
	b, next := e.ahead.burstToWrite(now)
	if b == nil {
		return next, nil
	}
	return next, e.writeHold(ctx, b)
}

func (e *Engine) writeHold(ctx context.Context, b *burst) error {
	var written *hold
	var triggers []*store.Trigger
	err := e.underLease(ctx, func(c *Change) (err error) {
		triggers, err = c.tx.LockTriggersWakingAt(b.At, b.afterID, holdSize)
		if err != nil {
			return err
		}
		if err := c.load(triggers); err != nil {
			return err
		}
		written, err = c.hold(triggers, b.At)
		return err
	})
	if err != nil {
		return err
	}
	b.lookedAt(triggers)
	if written == nil {
		return nil
	}
	e.getReady(written)
	e.ahead.addHold(written)
	return nil
}

// getReady does what it can for a hold's runs while there is time. A fault is left for the run to report.
func (e *Engine) getReady(h *hold) {
	at := time.Now().Add(h.due.Sub(e.now()))
	for _, x := range h.executions {
		if program, err := x.version.program(); err == nil {
			e.config.Runner.Expect(program, x.run.TriggerName, at)
		}
	}
}

// hold writes the runs of those triggers that will plainly start one at due. The others are decided when the time comes.
// It returns nil if there are none.
func (c *Change) hold(triggers []*store.Trigger, due ledger.Millis) (*hold, error) {
	if slices.ContainsFunc(c.globalPauses, func(p ledger.Pause) bool { return p.InForce(c.now) }) {
		return nil, nil
	}
	h := &hold{due: due, deadline: ledger.Forever}
	for _, t := range triggers {
		if u := c.updateAhead(t, due); u != nil {
			h.deadline = min(h.deadline, due.Add(u.plan.policy.Grace))
			c.keep(u)
		}
	}
	if len(c.unsaved.updates) == 0 {
		return nil, nil
	}
	row := &store.Hold{Owner: c.engine.lease.id(), DueAt: due}
	if err := c.tx.AddHold(row); err != nil {
		return nil, err
	}
	h.id = row.ID
	for _, u := range c.unsaved.updates {
		u.trigger.HoldID = h.id
		u.trigger.RecordedBeforeHold = u.stored.RecordedUpTo
		u.trigger.LastFireBeforeHold = u.stored.LastFireAt
		run := &u.rows[0].Run
		c.engine.claim(run)
		run.Status = ledger.Queued
		run.HoldID = h.id
	}
	added, err := c.save()
	h.executions = c.executionsOf(added)
	return h, err
}

// updateAhead advances a trigger to due if that starts exactly one run, and nothing but a Change,
// which takes the run back, could make it do otherwise. If not, it returns nil.
func (c *Change) updateAhead(t *store.Trigger, due ledger.Millis) *update {
	underEarlierHold := t.LastFireAt > c.now
	if t.NextAt != due || underEarlierHold || t.Trial || hasPause(t) || len(c.lanes[t.OwnLane()]) > 0 {
		return nil
	}
	u := c.update(t, func(u *update) error { return u.advance(due) })
	if u == nil || u.rewritten || len(u.rows) != 1 {
		return nil
	}
	run := u.rows[0]
	if run.WakeAt != due || run.PlannedAt != due || run.NeedsLock() {
		return nil
	}
	// Which replica has room in a queue is known only when the time comes.
	if run.Queue != "" && c.engine.store.Shared() {
		return nil
	}
	return u
}

// releaseNextHold lets the first hold go if it is due, and returns when the next one is.
func (e *Engine) releaseNextHold(ctx context.Context) (ledger.Millis, error) {
	if e.ahead.nextRelease() <= e.now() && e.pool.wantsMore() {
		if e.ahead.largeBurstIsDue(e.now()) {
			capacity.EaseCollector(burstLength)
		}
		err := e.ahead.releaseFirst(func(h *hold) error { return e.releaseHold(ctx, h) })
		if err != nil {
			return 0, err
		}
	}
	next := e.ahead.nextRelease()
	due := next <= e.now()
	e.ahead.releasing.Store(due)
	if due && !e.pool.wantsMore() {
		return ledger.Forever, nil // the pool wakes the loop when it wants more
	}
	return next, nil
}

func (e *Engine) releaseHold(ctx context.Context, h *hold) error {
	runs := make([]*store.Run, len(h.executions))
	for i, x := range h.executions {
		runs[i] = &x.run
	}
	markClaimed(h.executions) // again, as the marks of the time of writing may be gone
	var released []*store.Run
	err := e.underLease(ctx, func(c *Change) (err error) {
		if c.now > h.deadline || e.room().total < len(runs) {
			released = nil
			return c.tx.VoidHold(h.id)
		}
		released, err = c.tx.ReleaseHold(h.id, runs)
		return err
	})
	if err != nil {
		return err
	}
	// released is in the order of runs, without those that were taken back.
	executions := make([]*execution, 0, len(released))
	for _, x := range h.executions {
		if len(released) > 0 && released[0] == &x.run {
			executions = append(executions, x)
			released = released[1:]
		}
	}
	e.start(executions)
	return nil
}

func (c *Change) voidHolds(ids []int64) error {
	for _, id := range ids {
		if err := c.tx.VoidHold(id); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) voidEveryHold() error {
	holds, err := c.tx.UnattendedHolds(ledger.Forever)
	if err != nil {
		return err
	}
	return c.voidHolds(holds)
}

func (c *Change) voidHoldsOf(owner int64) error {
	holds, err := c.tx.HoldsOf(owner)
	if err != nil {
		return err
	}
	return c.voidHolds(holds)
}
