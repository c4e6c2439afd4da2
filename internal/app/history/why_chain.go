package history

import (
	"errors"
	"slices"

	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// explainChains adds what the triggers that follow other flows have to say where the ledger has no row.
// If the flow has no other kind, that takes the place of what is said of schedules.
func (s *Service) explainChains(in *inquiry, q schedule.Question, found Explanation) (Explanation, error) {
	var added Explanation
	onlyFollows := true
	for _, t := range in.triggers {
		follower := s.followerOf(t, in.live)
		if follower == nil {
			onlyFollows = false
			continue
		}
		finding, err := in.following(t, follower, q)
		if err != nil {
			return nil, err
		}
		if finding.Verdict != NotPlanned || !found.Planned() {
			added = append(added, in.named(t, finding)...)
		}
	}
	if onlyFollows && len(added) > 0 {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Verdict == NotPlanned && f.RowID == 0 })
	}
	return append(found, added...), nil
}

func (in *inquiry) following(t *store.Trigger, follower trigger.Follower, q schedule.Question) (Finding, error) {
	named := follower.PeriodOf(ledger.At(q.From))
	if named == nil {
		return Finding{Verdict: NotPlanned, Text: "It has no times of its own, and runs after each success of " + format.Joined(follower.Follows(), "or") + "."}, nil
	}
	period, err := in.reader.Period(t.FlowID, t.Name, named)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Finding{}, err
	}
	if err == nil && period.WakeAt > 0 {
		if lacking := period.Succeeded().Lacking(follower.Follows()); len(lacking) > 0 {
			return Finding{Verdict: NotRun, Text: "It is waiting for " + format.Joined(lacking, "and") + " to succeed for " + period.Words + "."}, nil
		}
	}
	text := "It has no times of its own, and runs once for each " + named.Per + " with a success of " + format.Joined(follower.Follows(), "and of") + "."
	return Finding{Verdict: NotPlanned, Text: text}, nil
}
