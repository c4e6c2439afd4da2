package scheduled

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// countLimit is how many times in a row are counted before the count becomes a lower bound.
const countLimit = 100_000

func (t *timetable) Next(after ledger.Millis) (trigger.Next, bool) {
	first, found := firstTime(t.plan, after)
	if !found {
		return trigger.Next{}, false
	}
	at := ledger.At(first.At)
	next := trigger.Next{At: at, DueAt: t.dueAt(at), RunAt: at, Punctual: t.fromStart != nil}
	if first.Skip != "" {
		next.RunAt = t.firstRun(after)
	}
	return next, true
}

func firstTime(plan *schedule.Plan, after ledger.Millis) (schedule.Time, bool) {
	for planned := range plan.Times(after.Time()) {
		return planned, true
	}
	return schedule.Time{}, false
}

func (t *timetable) firstRun(after ledger.Millis) ledger.Millis {
	for planned := range t.plan.Runs(after.Time()) {
		return ledger.At(planned.At)
	}
	return 0
}

// Due gives a rule with measure: started only the first of its due times, as no other was ever planned.
// That rule then counts on from now.
func (t *timetable) Due(s *trigger.Situation) (trigger.Answer, error) {
	firsts, states := t.restartPeriods(s)
	if len(firsts) == 0 {
		return trigger.Answer{Requests: t.listDue(s)}, nil
	}
	successor, err := t.with(states, s)
	if err != nil {
		return trigger.Answer{}, err
	}
	requests := append(firsts, successor.listDue(s)...)
	return trigger.Answer{Requests: inOrder(requests), Successor: successor}, nil
}

// restartPeriods returns the due times of the rules with measure: started, and the states that follow them.
func (t *timetable) restartPeriods(s *trigger.Situation) ([]trigger.Request, schedule.States) {
	if t.fromStart == nil {
		return nil, nil
	}
	var firsts []trigger.Request
	states := t.plan.States()
	for _, rule := range slices.Sorted(maps.Keys(t.fromStart)) {
		first, found := firstTime(t.fromStart[rule], s.After)
		if !found || ledger.At(first.At) > s.Until {
			continue
		}
		first.Rule = rule
		request := t.requestFor(first)
		if request.DueAt > s.Now && !s.Final {
			continue
		}
		firsts = append(firsts, request)
		states[t.plan.RuleKey(rule)] = schedule.RuleState{Anchor: int64(s.Now)}
	}
	return firsts, states
}

func inOrder(requests []trigger.Request) []trigger.Request {
	slices.SortStableFunc(requests, func(a, b trigger.Request) int { return cmp.Compare(a.At, b.At) })
	return requests
}

// listDue counts the times between each two breaks by themselves.
func (t *timetable) listDue(s *trigger.Situation) []trigger.Request {
	list := dueList{timetable: t, situation: s}
	from := s.After
	for _, end := range s.Breaks {
		if from < end && end < s.Until {
			list.addBetween(from, end)
			from = end
		}
	}
	list.addBetween(from, s.Until)
	return list.requests
}

// A dueList gathers a timetable's due times, in order.
type dueList struct {
	*timetable
	situation *trigger.Situation
	requests  []trigger.Request
}

// addBetween adds the times in (from, end]. Past countLimit it leaps to the last of them,
// which are the only ones that can still run.
func (l *dueList) addBetween(from, end ledger.Millis) {
	counted := 0
	// The times of one instant wait here for the next instant, which bounds their jitter.
	together := make([]schedule.Time, 0, 2)
	for planned := range l.plan.Times(from.Time()) {
		at := ledger.At(planned.At)
		if len(together) > 0 && planned.At.After(together[0].At) {
			l.addInstant(together, at)
			counted += len(together)
			together = together[:0]
		}
		if at > end {
			break
		}
		if counted >= countLimit {
			landing := l.landing(at, end)
			if landing > at {
				l.addUncounted(planned, landing)
				l.addBetween(landing, end)
				return
			}
			counted = 0
		}
		together = append(together, planned)
	}
	l.addInstant(together, ledger.Forever)
}

// addInstant adds the times of one instant, given the instant that follows it.
func (l *dueList) addInstant(together []schedule.Time, next ledger.Millis) {
	for _, planned := range together {
		request := l.bareRequest(planned, l.dueBefore(ledger.At(planned.At), next))
		if request.DueAt > l.situation.Now && !l.situation.Final {
			continue
		}
		last := len(l.requests) - 1
		if request.Cause != "" && last >= 0 && l.requests[last].Cause == request.Cause {
			request.Reason = l.requests[last].Reason // they will share a row, and finding the words is slow
		} else {
			request.Reason = l.reasonFor(planned)
		}
		l.requests = append(l.requests, request)
	}
}

// addUncounted stands for the times from first to last. Those that would have run get a row, even if days off came before them.
func (l *dueList) addUncounted(first schedule.Time, last ledger.Millis) {
	times := []schedule.Time{first}
	if first.Skip != "" {
		for planned := range l.plan.RunsBetween(first.At, last.Time()) {
			times = append(times, planned)
			break
		}
	}
	for _, planned := range times {
		request := l.requestFor(planned)
		request.Uncounted = true
		l.requests = append(l.requests, request)
	}
}

// landing is where a leap ends: an instant, no earlier than from, with enough times
// between it and end to fill both the catch-up queue and the overlap queue.
func (t *timetable) landing(from, end ledger.Millis) ledger.Millis {
	const enough = 2 * trigger.QueueLimit
	for span := enough * time.Second; end.Add(-span) > from; span *= 2 {
		found := 0
		for planned := range t.plan.Times(end.Add(-span).Time()) {
			if ledger.At(planned.At) > end {
				break
			}
			found++
			if found == enough {
				return end.Add(-span)
			}
		}
	}
	return from
}

// requestFor asks for one planned time.
func (t *timetable) requestFor(planned schedule.Time) trigger.Request {
	request := t.bareRequest(planned, t.dueAt(ledger.At(planned.At)))
	request.Reason = t.reasonFor(planned)
	return request
}

func (t *timetable) bareRequest(planned schedule.Time, due ledger.Millis) trigger.Request {
	return trigger.Request{At: ledger.At(planned.At), DueAt: due, Rule: t.ruleHashes[planned.Rule], Cause: ledger.Cause(planned.Skip)}
}

func (t *timetable) reasonFor(planned schedule.Time) string {
	if planned.Skip == "" && planned.Moved == "" {
		return ""
	}
	return t.plan.Why(planned)
}

// dueAt is a planned time plus its jitter.
func (t *timetable) dueAt(at ledger.Millis) ledger.Millis {
	if t.plan.Policy().Jitter == 0 {
		return at
	}
	next, found := firstTime(t.plan, at)
	if !found {
		return t.dueBefore(at, ledger.Forever)
	}
	return t.dueBefore(at, ledger.At(next.At))
}

// dueBefore is dueAt for a caller that knows the trigger's next time. Jitter stays short of that, so starts keep their order.
func (t *timetable) dueBefore(at, next ledger.Millis) ledger.Millis {
	spread := min(t.plan.Policy().Jitter.Milliseconds(), int64(next-at))
	if spread < 1 {
		return at
	}
	return at + ledger.Millis(store.Hash(t.jitterSeed^int64(at), "jitter")%spread)
}
