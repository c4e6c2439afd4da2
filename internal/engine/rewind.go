package engine

import (
	"context"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// clockSlack is how far the clock may step back and simply be waited for.
const clockSlack = 2 * time.Second

// rewind plans again from now every trigger that a wrong clock carried into the future.
// Times there that really ran stay out; the records of those that did not, and queued runs, are dropped.
func (e *Engine) rewind(ctx context.Context) error {
	var slack time.Duration
	if e.store.Shared() && e.loop.latest == 0 {
		slack = clockSlack // other servers are firing as this one starts
	}
	var afterID int64
	for {
		var triggers []*store.Trigger
		err := e.underLease(ctx, func(c *Change) (err error) {
			if err := c.tx.RewindPauses(e.loop.latest, c.now); err != nil {
				return err
			}
			if err := c.tx.RewindFreezes(c.now); err != nil {
				return err
			}
			triggers, err = c.open(c.tx.LockTriggersAhead(c.now.Add(slack), afterID, batchSize))
			if err != nil {
				return err
			}
			if err := c.rewindPeriods(); err != nil {
				return err
			}
			return c.rewind(triggers)
		})
		if err != nil || len(triggers) < batchSize {
			return err
		}
		afterID = triggers[len(triggers)-1].ID
	}
}

func (c *Change) rewind(triggers []*store.Trigger) error {
	r := retraction{now: c.now}
	for _, t := range triggers {
		if t.RecordedUpTo <= c.now {
			continue
		}
		future, err := c.tx.PlannedAfter(t, c.now)
		if err != nil {
			return err
		}
		var old trigger.Timetable
		u := c.update(t, func(u *update) error {
			old = u.timetable()
			return u.rewind(future)
		})
		if u != nil {
			c.keep(u)
			r.add(t, old, future)
		}
	}
	if len(r.lanes) == 0 {
		return nil
	}
	c.engine.log.Warn("the clock went back, so triggers are planned again from now", "triggers", len(r.lanes))
	if err := r.apply(c.tx); err != nil {
		return err
	}
	if _, err := c.save(); err != nil {
		return err
	}
	if _, err := c.tx.PassTurn(r.lanes, c.now); err != nil {
		return err
	}
	return c.tx.RewindQueues(c.now)
}

// rewindPeriods drops the hours and days that were waited for, or missed, before they had come.
func (c *Change) rewindPeriods() error {
	// A monitor's job may report a little before its time.
	const early = time.Minute
	ids, err := c.tx.RewindPeriods(c.now, c.now.Add(early))
	if err != nil || len(ids) == 0 {
		return err
	}
	missed, err := c.tx.LockRuns(ids)
	if err != nil {
		return err
	}
	r := retraction{now: c.now, dropped: ids, uncounted: missed}
	return r.apply(c.tx)
}

func (u *update) rewind(future []*store.Run) error {
	t := &u.trigger
	now := u.change.now
	kept := slices.DeleteFunc(slices.Clone(future), isUnclaimed)
	t.Started -= int64(len(future) - len(kept))
	t.RecordedUpTo = now
	t.StretchID = 0
	t.HoldID = 0
	t.Pause.At = min(t.Pause.At, now)
	t.FlowPausedAt = min(t.FlowPausedAt, now)
	t.LastFireAt = min(t.LastFireAt, now)
	t.LastSuccessAt = min(t.LastSuccessAt, now)
	u.rewritten = true
	if u.timetable() == nil {
		return nil
	}
	return u.adopt(u.timetable().Rewind(u.situation(now), kept))
}

func isUnclaimed(run *store.Run) bool { return run.Status == ledger.Queued && run.Owner == 0 }

// A retraction is what the ledger loses to a clock that went back to now.
type retraction struct {
	now            ledger.Millis
	lanes, dropped []int64
	// uncounted is the outcomes, or parts of them, that roll-ups have to forget.
	trimmed, uncounted []*store.Run
}

// add goes through a trigger's rows that reach past now. old is the timetable that planned them, or nil.
func (r *retraction) add(t *store.Trigger, old trigger.Timetable, future []*store.Run) {
	r.lanes = append(r.lanes, t.OwnLane())
	for _, row := range future {
		switch {
		case isUnclaimed(row):
			r.dropped = append(r.dropped, row.ID)
		case row.Ran():
		case row.PlannedAt > r.now:
			r.dropped = append(r.dropped, row.ID)
			r.uncounted = append(r.uncounted, row)
		default:
			r.trimmed = append(r.trimmed, row)
			if cut := r.trim(row, old, future); cut.Count > 0 {
				r.uncounted = append(r.uncounted, cut)
			}
		}
	}
}

// trim cuts a stretch down to its times up to now, and returns the part that it cut off.
func (r *retraction) trim(stretch *store.Run, old trigger.Timetable, future []*store.Run) *store.Run {
	times, exact := stretch.Times()
	if !exact && old != nil {
		return old.Trim(stretch, future, r.now)
	}
	later := times.Between(r.now+1, ledger.Forever)
	if len(later) == 0 {
		return &store.Run{}
	}
	cut := *stretch
	cut.SetTimes(later)
	stretch.SetTimes(times.Between(0, r.now+1))
	return &cut
}

func (r *retraction) apply(tx *store.EngineTx) error {
	if err := tx.RetractMadeGood(store.RunIDs(r.uncounted), r.now); err != nil {
		return err
	}
	if err := tx.DeleteRuns(r.dropped); err != nil {
		return err
	}
	if err := tx.SaveStretches(r.trimmed); err != nil {
		return err
	}
	return tx.Untally(r.uncounted, r.now)
}
