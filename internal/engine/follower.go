package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A follower gathers what one locked trigger makes of the handoffs and periods of one transaction.
type follower struct {
	change *Change
	triggerName
	// plan is nil if the trigger follows nothing any more, or is atFault.
	plan    trigger.Follower
	atFault bool
	row     *store.Trigger

	// periods is those that were touched, and are to be saved.
	periods []*store.Period
	// completed is those of them that have just been closed, in order.
	completed []completion
	// submission has the requests, and asked what each was made for.
	submission
	asked []occasion
}

// A completion is a closed period, with the name of the one before it.
type completion struct {
	period     *store.Period
	nameBefore string
}

func (f *follower) compile(t *store.Trigger) {
	u := f.change.update(t, func(*update) error { return nil })
	f.atFault = u == nil
	if f.atFault || u.plan == nil {
		return
	}
	f.plan = u.plan.follower
	f.row = t
	f.batch = trigger.Batch{FlowID: t.FlowID, Trigger: t.Name, Source: u.plan.source}
}

func (f *follower) ask(period *store.Period, successes store.Successes) {
	request := f.plan.Ask(period, successes)
	if request.Cause == ledger.CauseMissed && period.Excuse != "" {
		request.Cause = period.Excuse
		request.Reason = period.ExcuseWords
	}
	f.batch.Requests = append(f.batch.Requests, request)
	f.asked = append(f.asked, occasion{period: period, successes: successes})
}

// hear takes in what a handoff says of one period, and returns its times that lie in later ones.
// So a long outage is gone through in many small transactions.
func (f *follower) hear(handoff *store.Handoff) (later ledger.Times, err error) {
	if handoff.Damaged != "" {
		f.change.engine.log.Error("a handoff cannot be read, and is left out", "flow_id", f.flowID, "run", handoff.RunID, "column", handoff.Damaged)
		return nil, nil
	}
	if f.plan == nil || !slices.Contains(f.plan.Follows(), handoff.Followed) {
		return nil, nil
	}
	named := f.plan.PeriodOf(handoff.ScheduledAt)
	if named == nil {
		if handoff.Status == ledger.Succeeded {
			f.ask(nil, store.Successes{handoff.Followed: handoff.Success()})
		}
		return nil, nil
	}
	later = handoff.Times().Between(max(named.EndsAt, handoff.ScheduledAt+1), ledger.Forever)
	period, err := f.open(named)
	if err == nil && !period.Closed {
		f.note(period, handoff)
	}
	return later, err
}

// note has a period's wait count from its first success or, until it has one, from the first time that came to nothing.
func (f *follower) note(period *store.Period, handoff *store.Handoff) {
	period.PlannedAt = max(period.PlannedAt, handoff.ScheduledAt)
	period.Excuse = ""
	since := handoff.EndedAt
	if handoff.Status == ledger.Skipped {
		// Nothing has gone wrong, so the rest of the period is waited for.
		since = max(since, period.EndsAt.Add(-f.plan.Within()))
	}
	successes := period.Succeeded()
	succeeded := handoff.Status == ledger.Succeeded
	if len(successes) == 0 && (succeeded || period.Since == 0 || since < period.Since) {
		period.Since = since
	}
	if succeeded && handoff.ScheduledAt >= successes[handoff.Followed].ScheduledAt {
		successes[handoff.Followed] = handoff.Success()
		period.SetSucceeded(successes)
	}
}

func (f *follower) touched(name string) *store.Period {
	for _, period := range f.periods {
		if period.Name == name {
			return period
		}
	}
	return nil
}

// open returns the stored period that has a name, or else makes the named one the trigger's.
func (f *follower) open(named *store.Period) (*store.Period, error) {
	if period := f.touched(named.Name); period != nil {
		return period, nil
	}
	period, err := f.change.tx.Period(f.flowID, f.name, named)
	switch {
	case errors.Is(err, store.ErrNotFound):
		period = named
		period.FlowID = f.flowID
		period.TriggerName = f.name
	case err != nil:
		return nil, err
	}
	if !period.Closed {
		f.periods = append(f.periods, period)
	}
	return period, nil
}

// wake takes in a waiting period whose time has come, or whose trigger was published again.
func (f *follower) wake(period *store.Period) error {
	switch {
	case f.touched(period.Name) != nil:
		return nil
	case f.atFault:
		period.WakeAt = f.change.now.Add(faultRetry)
	case !f.goesBy(period):
		return f.change.tx.DeletePeriod(period)
	}
	f.periods = append(f.periods, period)
	return nil
}

// goesBy reports whether the trigger still has periods of that length.
func (f *follower) goesBy(period *store.Period) bool {
	if f.plan == nil {
		return false
	}
	present := f.plan.PeriodOf(period.PlannedAt)
	return present != nil && present.Per == period.Per
}

func (f *follower) judgePeriods() error {
	if f.atFault {
		return nil
	}
	slices.SortFunc(f.periods, func(a, b *store.Period) int { return cmp.Compare(a.StartsAt, b.StartsAt) })
	for _, period := range f.periods {
		if err := f.judge(period); err != nil {
			return err
		}
	}
	return nil
}

// judge has a period run, be missed or go on waiting.
func (f *follower) judge(period *store.Period) error {
	if period.Damaged != "" {
		f.change.engine.log.Error("a period cannot be read, and is given up", "flow_id", f.flowID, "period", period.Name, "column", period.Damaged)
		period.Close() // it may have had its run
		return nil
	}
	successes, err := f.successesFor(period)
	if err != nil {
		return err
	}
	period.SetSucceeded(successes)
	period.WakeAt = 0
	if len(successes.Lacking(f.plan.Follows())) == 0 {
		return f.complete(period, successes)
	}
	if period.MissedID != 0 {
		return nil
	}
	if err := f.excuse(period); err != nil {
		return err
	}
	deadline := period.Since.Add(f.plan.Within())
	if deadline <= f.change.now {
		f.ask(period, successes)
	} else {
		period.WakeAt = deadline
	}
	return nil
}

// excuse notes a pause or a freeze that would have kept the period from running anyway. It may be over, and forgotten, by the end of the wait.
func (f *follower) excuse(period *store.Period) (err error) {
	c := f.change
	c.freezes, err = c.tx.Freezes(period.PlannedAt)
	if err != nil {
		return err
	}
	c.globalPauses, err = c.tx.GlobalPauses()
	if skip, stopped := c.stopAt(f.row, period.PlannedAt); stopped {
		period.Excuse = skip.cause
		period.ExcuseWords = skip.reason
	}
	return err
}

// successesFor adds from the ledger those that the period has not heard of, as from before the trigger was published.
func (f *follower) successesFor(period *store.Period) (store.Successes, error) {
	successes := period.Succeeded()
	maps.DeleteFunc(successes, func(slug string, _ store.Success) bool { return !slices.Contains(f.plan.Follows(), slug) })
	for _, slug := range successes.Lacking(f.plan.Follows()) {
		success, err := f.change.tx.LatestSuccess(slug, period.StartsAt, period.EndsAt)
		if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged) {
			continue
		}
		if err != nil {
			return nil, err
		}
		successes[slug] = success
		period.PlannedAt = max(period.PlannedAt, success.ScheduledAt)
	}
	return successes, nil
}

// complete asks for a period's one run, unless it was missed and someone has since run it by hand.
func (f *follower) complete(period *store.Period, successes store.Successes) error {
	defer period.Close()
	if before := f.plan.PeriodOf(period.StartsAt - 1); before.EndsAt == period.StartsAt { // unless the timezone has changed
		f.completed = append(f.completed, completion{period: period, nameBefore: before.Name})
	}
	taken, err := f.takenOver(period)
	if err == nil && !taken {
		f.ask(period, successes)
	}
	return err
}

func (f *follower) takenOver(period *store.Period) (bool, error) {
	if period.MissedID == 0 {
		return false, nil
	}
	missed, err := f.change.tx.Run(period.MissedID, ledger.Forever)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil // it has expired
	}
	if err != nil {
		return false, err
	}
	fate, err := f.change.tx.Fate(missed)
	return fate.MadeGood+fate.UnderWay > 0, err
}
