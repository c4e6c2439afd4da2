package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/store"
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
	for afterID := int64(0); ; {
		var triggers []*store.Trigger
		err := e.work(ctx, func(c *Change) (err error) {
			if err := c.tx.RewindPauses(e.loop.latest, c.now); err != nil {
				return err
			}
			if triggers, err = c.take(c.tx.LockTriggersAhead(c.now.Add(slack), afterID, batchSize)); err != nil {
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
	var r retraction
	for _, t := range triggers {
		if t.Through <= c.now {
			continue
		}
		future, err := c.tx.PlannedAfter(t, c.now)
		if err != nil {
			return err
		}
		var old *plan
		s := c.settle(t, func(s *settlement) error {
			old = s.plan
			return s.rewind(future)
		})
		if s != nil {
			c.keep(s)
			r.add(t, old, future, c.now)
		}
	}
	if len(r.lanes) == 0 {
		return nil
	}
	c.engine.log.Warn("the clock went back, so triggers are planned again from now", "triggers", len(r.lanes))
	return each(
		func() error { return c.tx.RetractMadeGood(store.RunIDs(r.uncounted), c.now) },
		func() error { return c.tx.DeleteRuns(r.dropped) },
		func() error { return c.tx.SaveSpans(r.trimmed) },
		func() error { return c.tx.Untally(r.uncounted, c.now) },
		func() error { _, err := c.save(); return err },
		func() error { _, err := c.tx.Unblock(r.lanes, c.now); return err },
		func() error { return c.tx.RewindQueue(c.now) },
	)
}

// A retraction is what the ledger loses to a clock that went back.
type retraction struct {
	lanes, dropped []int64
	// uncounted is the outcomes, or parts of them, that roll-ups have to forget.
	trimmed, uncounted []*store.Run
}

func (r *retraction) add(t *store.Trigger, old *plan, future []*store.Run, now store.Millis) {
	r.lanes = append(r.lanes, t.ID)
	for _, row := range future {
		switch {
		case unbegun(row):
			r.dropped = append(r.dropped, row.ID)
		case row.Ran():
		case row.PlannedAt > now:
			r.dropped, r.uncounted = append(r.dropped, row.ID), append(r.uncounted, row)
		default:
			r.trimmed = append(r.trimmed, row)
			if cut := old.trim(row, future, now); cut.Count > 0 {
				r.uncounted = append(r.uncounted, cut)
			}
		}
	}
}

func unbegun(run *store.Run) bool { return run.Status == store.Queued && run.Owner == 0 }

func (s *settlement) rewind(future []*store.Run) error {
	t, now := &s.trigger, s.change.now
	kept := slices.DeleteFunc(slices.Clone(future), unbegun)
	t.Started, future = t.Started-int64(len(future)-len(kept)), kept
	states := maps.Clone(s.plan.States())
	trigger, err := s.plan.version.trigger(t.Name)
	if err != nil {
		return err
	}
	for rule, slot := range s.plan.slots {
		if slot == 0 {
			continue
		}
		key := s.plan.RuleKey(rule)
		state := states[key]
		state.Spent = s.plan.spend(state.Spent, rule, future)
		// A rule activated on the wrong clock would be silent until then. One that fires once must not fire again.
		if state.Anchor > int64(now) && !slices.ContainsFunc(future, func(run *store.Run) bool {
			return run.Slot == slot && run.Ran() && trigger.Rules[rule].In != ""
		}) {
			state.Anchor = int64(now)
		}
		states[key] = state
	}
	t.Through, t.OpenID, t.HoldID = now, 0, 0
	t.Pause.At, t.FlowPausedAt = min(t.Pause.At, now), min(t.FlowPausedAt, now)
	t.LastFireAt, t.LastSuccessAt = min(t.LastFireAt, now), min(t.LastSuccessAt, now)
	return s.replan(s.plan.version, states, now)
}

// spend adds the rule's times that ran to spent, with consecutive ones as one span.
func (p *plan) spend(spent []schedule.Span, rule int, rows []*store.Run) []schedule.Span {
	var spans []schedule.Span
	for _, run := range rows {
		if !run.Ran() || run.Slot != p.slots[rule] {
			continue
		}
		if last := len(spans) - 1; last >= 0 && spans[last].Last == int64(p.previous(rule, run.PlannedAt)) {
			spans[last].Last = int64(run.PlannedAt)
		} else {
			spans = append(spans, schedule.Span{First: int64(run.PlannedAt), Last: int64(run.PlannedAt)})
		}
	}
	return mergeSpans(append(spans, spent...))
}

// mergeSpans puts spans in order, and joins those that overlap.
func mergeSpans(spans []schedule.Span) []schedule.Span {
	slices.SortFunc(spans, func(a, b schedule.Span) int { return cmp.Compare(a.First, b.First) })
	var merged []schedule.Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.First <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, span.Last)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// trim cuts a row of times that did not run down to those up to now, and returns the part that it cut off.
func (p *plan) trim(row *store.Run, later []*store.Run, now store.Millis) *store.Run {
	cut := *row
	if times, exact := row.Times(); exact {
		cut.SetTimes(times.Between(now+1, store.Forever))
		row.SetTimes(times.Between(0, now+1))
		return &cut
	}
	var future int64
	for _, other := range later {
		if other.PlannedAt == row.LastPlannedAt {
			future-- // another rule's time at the row's last instant, with a record of its own
		}
	}
	for t := range p.Times(now.Time()) {
		if store.At(t.At) > row.LastPlannedAt || future == countLimit {
			break
		}
		future++
	}
	if row.Count -= future; future == countLimit || row.Count < 1 {
		row.Count, row.AtLeast = 1, true
	}
	row.LastPlannedAt = max(row.PlannedAt, p.latestBy(now))
	cut.PlannedAt = now + 1
	cut.Count -= row.Count
	return &cut
}

// latestBy is the last time of any rule up to an instant, leaving out those that are spent, or 0.
func (p *plan) latestBy(instant store.Millis) (latest store.Millis) {
	for rule, slot := range p.slots {
		if slot == 0 {
			continue
		}
		at := p.previous(rule, instant+1)
		for _, span := range slices.Backward(p.States()[p.RuleKey(rule)].Spent) {
			if span.First <= int64(at) && int64(at) <= span.Last {
				at = p.previous(rule, store.Millis(span.First))
			}
		}
		latest = max(latest, at)
	}
	return latest
}
