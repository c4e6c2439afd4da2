package history

import (
	"errors"
	"slices"
	"time"

	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// explainChains adds what the triggers that follow other flows have to say where the ledger has no row.
// If they plan a run, or the flow has no other kind, that takes the place of a schedule's no.
func (s *Service) explainChains(in *inquiry, who auth.Actor, q schedule.Question, found Explanation) (Explanation, error) {
	var added Explanation
	forecast := s.forecastChains(in.reader, who, in.during(q))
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
		if expected, isExpected := in.expecting(t, follower, forecast.marks(t, in.live)); isExpected {
			if finding.Verdict != NotPlanned {
				expected.Text = finding.Text + " " + expected.Text
			}
			finding = expected
		}
		if finding.Verdict != NotPlanned || !found.Planned() {
			added = append(added, in.named(t, finding)...)
		}
	}
	if onlyFollows && len(added) > 0 || added.Planned() {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Verdict == NotPlanned && f.RowID == 0 })
	}
	return append(found, added...), nil
}

// during is the outlook on what a question asks about.
func (in *inquiry) during(q schedule.Question) outlook {
	ahead := in.outlook
	ahead.grid = ledger.Grid{From: ledger.At(q.From), To: ledger.At(q.Until) + 1, Width: ledger.Millis(time.Hour.Milliseconds())}
	return ahead
}

// expecting tells of the first of the timeline's marks that will run, or else of the first that is stopped.
func (in *inquiry) expecting(t *store.Trigger, follower trigger.Follower, marks []Mark) (Finding, bool) {
	if len(marks) == 0 {
		return Finding{}, false
	}
	sortMarks(marks)
	mark := marks[max(0, slices.IndexFunc(marks, func(m Mark) bool { return m.Kind == MarkExpected }))]
	joiner := "and"
	if follower.PeriodOf(mark.First) == nil {
		joiner = "or"
	}
	text := "A run is expected for " + in.when(mark.First) + ", after a success of " + format.Joined(follower.Follows(), joiner) + "."
	switch mark.Kind {
	case MarkFrozen:
		freeze, _ := in.freezes.For(in.live.Tags).At(mark.First)
		return Finding{Verdict: Frozen, Text: text + " But it is skipped for the freeze " + freeze.Name + "."}, true
	case MarkPaused:
		pause, _ := in.pauseAt(t, mark.First)
		return Finding{Verdict: Paused, Text: text + unlessLifted(pause)}, true
	}
	return Finding{Verdict: Runs, Text: text}, true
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
