package alert

import (
	"maps"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

var (
	// failures are the kinds of incident in which a run went wrong.
	failures = []string{flow.WhenFailed, flow.WhenInterrupted}
	// setbacks put a flow in trouble whatever its alerts are, so they have incidents even where nobody is told.
	setbacks = []string{flow.WhenFailed, flow.WhenInterrupted, flow.WhenMissed}
)

// timeOf is the planned time that a row stands for: the last, if it has several.
// A run that was asked to act for the future stands for the moment of asking.
func timeOf(run *store.Run) ledger.Millis {
	if run.Source == ledger.Manual {
		return min(run.ScheduledAt, run.PlannedAt)
	}
	return max(run.PlannedAt, run.LastPlannedAt)
}

// isRunNow reports whether someone started the run for that very moment.
func isRunNow(run *store.Run) bool {
	return run.Source == ledger.Manual && run.ScheduledAt >= run.PlannedAt
}

// looksBack reports whether someone started the run for a time that had passed, as by a backfill or a rerun.
func looksBack(run *store.Run) bool {
	return run.Source == ledger.Backfill || run.Source == ledger.Manual && !isRunNow(run)
}

// answers reports whether a run has a say in the end of an incident. It has if it makes good the latest
// time that went wrong, or comes after that time and is not itself about the past before the incident.
func answers(run *store.Run, incident *store.Incident) bool {
	if incident == nil {
		return false
	}
	at := timeOf(run)
	switch {
	case at < incident.Latest:
		return false
	case looksBack(run):
		return at == incident.Latest || at >= incident.Since
	}
	return true
}

// findOtherInputs notes which manual successes in troubled flows had other inputs than their trigger gives.
func (b *book) findOtherInputs(r *store.Reader, ended []*store.Run) (err error) {
	successes := slices.DeleteFunc(slices.Clone(ended), func(run *store.Run) bool {
		return b.flows[run.FlowID] == nil || run.Status != ledger.Succeeded || run.Source != ledger.Manual
	})
	b.otherInputs, err = r.GivenInputs(0, successes)
	return err
}

// didTheWork is false for a statement for one customer, where the nightly run for all of them has failed.
func (b *book) didTheWork(success *store.Run, incident *store.Incident) bool {
	_, hadOthers := b.otherInputs[success.ID]
	return !hadOthers || !incident.OfTrigger
}

// remaining returns an open incident of a trigger that is of one of the kinds, or nil.
func (f *subject) remaining(trigger string, kinds []string) *store.Incident {
	for _, incident := range f.incidents {
		if incident.TriggerName == trigger && slices.Contains(kinds, incident.Kind) {
			return incident
		}
	}
	return nil
}

// heirOf returns the incident whose trouble goes on where another's ends, or nil.
func (f *subject) heirOf(ended *store.Incident) *store.Incident {
	switch ended.Kind {
	case flow.WhenNoSuccess, flow.WhenStateLost:
		return nil
	case flow.WhenRunningOver, flow.WhenQueuedOver:
		for _, incident := range f.incidents {
			if slices.Contains(failures, incident.Kind) && incident.RunID >= ended.RunID {
				return incident
			}
		}
		return nil
	}
	return f.remaining(ended.TriggerName, setbacks)
}

// endRemoved lets any success of the present end the trouble of a trigger that has left the flow. That trigger has
// no later run to do it, and its last may have failed after the publish that removed it.
func (b *book) endRemoved(r *store.Reader, ended []*store.Run) error {
	successes := map[int64]*store.Run{}
	for _, run := range ended {
		f := b.flows[run.FlowID]
		if f != nil && run.Version != 0 && run.Status == ledger.Succeeded && !looksBack(run) && f.hasSetbackBeside(run.TriggerName) {
			successes[f.ID] = run
		}
	}
	if len(successes) == 0 {
		return nil
	}
	triggers, err := r.Triggers(slices.Collect(maps.Keys(successes))...)
	for _, t := range triggers {
		if t.VersionID == 0 && !t.Trial {
			f := b.flows[t.FlowID]
			var left []*store.Incident
			for _, kind := range setbacks {
				left = append(left, f.find(kind, t.Name))
			}
			b.close(f, successes[f.ID].ID, left...)
		}
	}
	return err
}

func (f *subject) hasSetbackBeside(trigger string) bool {
	return slices.ContainsFunc(f.incidents, func(incident *store.Incident) bool {
		return incident.TriggerName != trigger && slices.Contains(setbacks, incident.Kind)
	})
}
