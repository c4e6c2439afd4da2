package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"belfry/internal/store"
)

// The runs of an instant are written just before it, under holds, so that when it comes
// one small commit lets hundreds start.
const (
	holdSize = 500
	// The lead is leadBase plus leadPerRun for each run, up to longestLead.
	leadBase    = 300 * time.Millisecond
	leadPerRun  = 120 * time.Microsecond
	longestLead = 15 * time.Second
	surveyEvery = 200 * time.Millisecond
)

type aheadState struct {
	// holds is this server's unreleased holds, and bursts the coming instants, both earliest first.
	holds      []*hold
	bursts     []*burst
	nextSurvey store.Millis
	// quietUntil is when other work is next due.
	quietUntil store.Millis
}

// A burst is the triggers that wake at one instant. Those up to afterID have been looked at.
type burst struct {
	store.Burst
	afterID  int64
	prepared bool
}

func (b *burst) begin() store.Millis {
	return b.At.Add(-min(leadBase+time.Duration(b.Size)*leadPerRun, longestLead))
}

// prepare writes one hold of a coming burst, and returns when it next has something to do.
func (e *Engine) prepare(ctx context.Context) (store.Millis, error) {
	a, now := &e.loop.ahead, e.now()
	if e.releasing.Load() || e.pool.backedUp() {
		return store.Forever, nil // the results of those runs wake the loop
	}
	if now >= a.nextSurvey {
		if err := e.survey(ctx, now); err != nil {
			return 0, err
		}
	}
	next := store.Forever
	for _, b := range a.bursts {
		switch {
		case b.prepared || b.At <= now:
		case now < b.begin():
			next = min(next, b.begin())
		case a.wouldDelay(b, now):
		default:
			return now, e.writeHold(ctx, b)
		}
	}
	return next, nil
}

// wouldDelay reports whether something earlier than a burst comes due while one of its holds is being written.
func (a *aheadState) wouldDelay(b *burst, now store.Millis) bool {
	due := a.quietUntil
	if len(a.holds) > 0 && (due <= now || a.holds[0].due < due) {
		due = a.holds[0].due
	}
	return now < due && due < b.At && due <= now.Add(time.Duration(min(b.Size, holdSize))*leadPerRun/2)
}

// survey brings the list of coming bursts up to date.
func (e *Engine) survey(ctx context.Context, now store.Millis) error {
	a, began := &e.loop.ahead, time.Now()
	found, err := e.store.Read(ctx).Bursts(now, now.Add(longestLead+time.Second))
	// Counting a large burst is itself work, so it is done less often.
	a.nextSurvey = now.Add(max(surveyEvery, 100*time.Since(began)))
	a.bursts = slices.DeleteFunc(a.bursts, func(b *burst) bool { return b.At <= now || b.afterID == 0 })
	for _, counted := range found {
		i, known := slices.BinarySearchFunc(a.bursts, counted.At, func(b *burst, at store.Millis) int { return cmp.Compare(b.At, at) })
		if !known {
			a.bursts = slices.Insert(a.bursts, i, &burst{Burst: counted})
		}
	}
	return err
}

func (e *Engine) writeHold(ctx context.Context, b *burst) error {
	var written *hold
	var triggers []*store.Trigger
	err := e.work(ctx, func(c *Change) (err error) {
		if triggers, err = c.tx.LockTriggersWakingAt(b.At, b.afterID, holdSize); err != nil {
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
	if b.prepared = len(triggers) < holdSize; len(triggers) > 0 {
		b.afterID = triggers[len(triggers)-1].ID
	}
	if a := &e.loop.ahead; written != nil {
		for _, x := range written.executions {
			_, _ = x.version.program() // compiled now, while there is time; a fault is the run's to report
		}
		a.holds = append(a.holds, written)
		slices.SortStableFunc(a.holds, func(a, b *hold) int { return cmp.Compare(a.due, b.due) })
	}
	return nil
}
