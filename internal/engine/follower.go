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

	// periods is those that were touched, and are to be saved.
	periods []*store.Period
	// submission has the requests, and asked what each was made for.
	submission
	asked []occasion
}

func (f *follower) compile(t *store.Trigger) {
	u := f.change.update(t, func(*update) error { return nil })
	f.atFault = u == nil
	if f.atFault || u.plan == nil {
		return
	}
	f.plan = u.plan.follower
	f.batch = trigger.Batch{FlowID: t.FlowID, Trigger: t.Name, Source: u.plan.source}
}

func (f *follower) ask(period *store.Period, successes store.Successes) {
	f.batch.Requests = append(f.batch.Requests, f.plan.Ask(period, successes))
	f.asked = append(f.asked, occasion{period: period, successes: successes})
}

// hear takes in the end of one run.
func (f *follower) hear(handoff *store.Handoff) error {
	if handoff.Damaged != "" {
		f.change.engine.log.Error("a handoff cannot be read, and is left out", "flow_id", f.flowID, "run", handoff.RunID, "column", handoff.Damaged)
		return nil
	}
	if f.plan == nil || !slices.Contains(f.plan.Follows(), handoff.Followed) {
		return nil
	}
	success := store.Success{RunID: handoff.RunID, ScheduledAt: handoff.ScheduledAt}
	named := f.plan.PeriodOf(handoff.ScheduledAt)
	if named == nil {
		if handoff.Succeeded {
			f.ask(nil, store.Successes{handoff.Followed: success})
		}
		return nil
	}
	period, err := f.open(named)
	if err != nil || period.Closed {
		return err
	}
	period.PlannedAt = max(period.PlannedAt, handoff.ScheduledAt)
	period.Since = cmp.Or(period.Since, handoff.EndedAt)
	if !handoff.Succeeded {
		return nil
	}
	successes := period.Succeeded()
	if len(successes) == 0 {
		period.Since = handoff.EndedAt
	}
	if success.ScheduledAt >= successes[handoff.Followed].ScheduledAt {
		successes[handoff.Followed] = success
	}
	period.SetSucceeded(successes)
	return nil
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
	period, err := f.change.tx.Period(f.flowID, f.name, named.Name)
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
	deadline := period.Since.Add(f.plan.Within())
	switch {
	case len(successes.Lacking(f.plan.Follows())) == 0:
		return f.complete(period, successes)
	case period.MissedID != 0:
	case deadline <= f.change.now:
		f.ask(period, successes)
	default:
		period.WakeAt = deadline
	}
	return nil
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
