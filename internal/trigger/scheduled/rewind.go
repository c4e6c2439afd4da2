package scheduled

import (
	"cmp"
	"slices"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Rewind marks the times that ran on the wrong clock as spent, and brings anchors back from the future.
func (t *timetable) Rewind(s *trigger.Situation, later []*store.Run) (trigger.Answer, error) {
	states := t.plan.States()
	for _, rule := range t.enabledRules() {
		key := t.plan.RuleKey(rule)
		state := states[key]
		ran := t.spansThatRan(rule, later)
		// A rule activated on the wrong clock would be silent until then. One that fires once must not fire again.
		firedOnce := len(ran) > 0 && t.definition.Rules[rule].In != ""
		if state.Anchor > int64(s.Now) && !firedOnce {
			state.Anchor = int64(s.Now)
		}
		state.Spent = mergeSpans(append(ran, state.Spent...))
		states[key] = state
	}
	successor, err := t.with(states, s)
	return trigger.Answer{Successor: successor}, err
}

// spansThatRan returns the times of a rule that ran, with consecutive ones as one span.
func (t *timetable) spansThatRan(rule int, rows []*store.Run) []schedule.Span {
	var spans []schedule.Span
	for _, run := range rows {
		if !run.Ran() || run.RuleHash != t.ruleHashes[rule] {
			continue
		}
		last := len(spans) - 1
		if last >= 0 && spans[last].Last == int64(t.previous(rule, run.PlannedAt)) {
			spans[last].Last = int64(run.PlannedAt)
		} else {
			spans = append(spans, schedule.Span{First: int64(run.PlannedAt), Last: int64(run.PlannedAt)})
		}
	}
	return spans
}

// mergeSpans puts spans in order, and joins those that overlap.
func mergeSpans(spans []schedule.Span) []schedule.Span {
	slices.SortFunc(spans, func(a, b schedule.Span) int { return cmp.Compare(a.First, b.First) })
	var merged []schedule.Span
	for _, span := range spans {
		last := len(merged) - 1
		if last >= 0 && span.First <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, span.Last)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (t *timetable) Trim(stretch *store.Run, later []*store.Run, now ledger.Millis) *store.Run {
	cut := *stretch
	var future int64
	for _, other := range later {
		if other.PlannedAt == stretch.LastPlannedAt {
			future-- // another rule's time at the stretch's last instant, with a record of its own
		}
	}
	for planned := range t.plan.Times(now.Time()) {
		if ledger.At(planned.At) > stretch.LastPlannedAt || future == countLimit {
			break
		}
		future++
	}
	stretch.Count -= future
	if future == countLimit || stretch.Count < 1 {
		stretch.Count = 1
		stretch.AtLeast = true
	}
	stretch.LastPlannedAt = max(stretch.PlannedAt, t.latestBy(now))
	cut.PlannedAt = now + 1
	cut.Count -= stretch.Count
	return &cut
}

// latestBy is the last time of any rule up to an instant, leaving out those that are spent, or 0.
func (t *timetable) latestBy(instant ledger.Millis) ledger.Millis {
	var latest ledger.Millis
	states := t.plan.States()
	for _, rule := range t.enabledRules() {
		at := t.previous(rule, instant+1)
		for _, span := range slices.Backward(states[t.plan.RuleKey(rule)].Spent) {
			if span.First <= int64(at) && int64(at) <= span.Last {
				at = t.previous(rule, ledger.Millis(span.First))
			}
		}
		latest = max(latest, at)
	}
	return latest
}
