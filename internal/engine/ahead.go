package engine

import (
	"context"
	"slices"
	"time"

	"belfry/internal/store"
)

// When many triggers wake at one instant, their runs are written just before it, under holds,
// so that at the instant one small commit lets a thousand start.
const (
	holdSize = 1000
	// The lead is leadBase plus leadPerRun for each run, up to longestLead.
	leadBase    = 300 * time.Millisecond
	leadPerRun  = 120 * time.Microsecond
	longestLead = 15 * time.Second
	// surveyEvery is how often the engine looks for bursts while none is known.
	surveyEvery = 200 * time.Millisecond
)

type aheadState struct {
	// holds is this server's unreleased holds, earliest first.
	holds []*hold
	// burst is the next one to prepare; its triggers up to afterID are done.
	burst   store.Burst
	afterID int64
	// prepared is the last instant that was prepared.
	prepared   store.Millis
	nextSurvey store.Millis
	// quietUntil is when other work is next due.
	quietUntil store.Millis
}

type hold struct {
	id  int64
	due store.Millis
	// deadline is when the first of its runs would count as missed.
	deadline   store.Millis
	executions []*execution
}

func leadOf(burst store.Burst) time.Duration {
	return min(leadBase+time.Duration(burst.Size)*leadPerRun, longestLead)
}

// prepare writes one hold of the coming burst, and returns when it next has something to do.
func (e *Engine) prepare(ctx context.Context) (store.Millis, error) {
	a, now := &e.loop.ahead, e.now()
	if e.releasing.Load() || !e.pool.wantsMore() {
		return store.Forever, nil
	}
	if a.burst.At <= now {
		a.burst, a.afterID = store.Burst{}, 0
	}
	if a.afterID == 0 && now >= a.nextSurvey {
		if err := e.survey(ctx, now); err != nil {
			return 0, err
		}
	}
	if a.burst.At == 0 {
		return store.Forever, nil
	}
	if begin := a.burst.At.Add(-leadOf(a.burst)); now < begin {
		return begin, nil
	}
	// A hold takes a while to write, and must not make anything else late.
	busyUntil := now.Add(time.Duration(min(a.burst.Size, holdSize)) * leadPerRun / 2)
	if len(a.holds) > 0 && a.holds[0].due <= busyUntil || now < a.quietUntil && a.quietUntil <= busyUntil && a.quietUntil < a.burst.At {
		return store.Forever, nil
	}
	return now, e.writeHold(ctx)
}

// survey finds the burst whose preparation must begin soonest.
func (e *Engine) survey(ctx context.Context, now store.Millis) error {
	a := &e.loop.ahead
	began := time.Now()
	bursts, err := e.store.Read(ctx).Bursts(max(now, a.prepared), now.Add(longestLead+time.Second), e.smallestBurst)
	// Counting a large burst is itself work, so it is done less often.
	a.burst, a.nextSurvey = store.Burst{}, now.Add(max(surveyEvery, 200*time.Since(began)))
	if len(bursts) > 0 {
		a.burst = bursts[0]
	}
	return err
}

func (e *Engine) writeHold(ctx context.Context) error {
	a := &e.loop.ahead
	var written *hold
	var triggers []*store.Trigger
	err := e.work(ctx, func(c *Change) (err error) {
		if triggers, err = c.LockTriggersWakingAt(a.burst.At, a.afterID, holdSize); err != nil {
			return err
		}
		if err := c.load(triggers); err != nil {
			return err
		}
		written, err = c.hold(triggers, a.burst.At)
		return err
	})
	if err != nil {
		return err
	}
	if written != nil {
		for _, x := range written.executions {
			_, _ = x.version.program() // compiled now, while there is time; a fault is the run's to report
		}
		a.holds = append(a.holds, written)
	}
	if len(triggers) < holdSize {
		a.prepared, a.burst, a.afterID, a.nextSurvey = a.burst.At, store.Burst{}, 0, 0
	} else {
		a.afterID = triggers[len(triggers)-1].ID
	}
	return nil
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
	if err := c.AddHold(row); err != nil {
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
			return c.VoidHold(h.id)
		}
		released, err = c.ReleaseHold(h.id, runs)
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
