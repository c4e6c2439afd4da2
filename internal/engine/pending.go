package engine

import (
	"cmp"
	"slices"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/store"
)

const (
	// countLimit is how many times of one stretch are counted before the count becomes a lower bound.
	countLimit = 100_000
	// queueLimit bounds catch-up runs, and runs queued behind an unfinished one.
	queueLimit = 1000
)

// A situation is all that a decision about one trigger depends on.
type situation struct {
	plan *plan
	now  store.Millis
	// The times to settle lie in (through, limit].
	through, limit store.Millis
	// final settles even a time whose jitter has yet to pass, because the plan is about to change.
	final bool
	// extra is times that the plan does not yield: a run on publish, or ones that a calendar edit moved.
	extra   []moment
	pauses  []store.Pause
	started int64
	// unfinished is the runs in the trigger's lane, those going before those blocked.
	unfinished []*store.Run
	outage     *outage
}

// A moment is one planned time on its way to a record.
type moment struct {
	at, due store.Millis
	rule    int
	// cause is why it does not run, or "" while it still may.
	cause store.Cause
	why   string
	// late says that it was found after its grace, and catchUp that it runs all the same.
	late, catchUp bool
	// displaced says that it lies among times that are already settled.
	displaced bool
	// overdue says that its rule was published only after it.
	overdue bool
	// more says that uncounted times follow it.
	more bool
}

// pending lists the times to settle, in order.
func (s *situation) pending() []moment {
	var moments []moment
	from := s.through
	for _, end := range s.stretches() {
		moments = s.collect(moments, from, end)
		from = end
	}
	if len(s.extra) > 0 {
		moments = append(slices.Clone(s.extra), moments...)
		slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	}
	return moments
}

// stretches ends a stretch wherever a pause begins or ends, so that each is counted by itself.
func (s *situation) stretches() []store.Millis {
	var ends []store.Millis
	for _, pause := range s.pauses {
		for _, end := range []store.Millis{pause.At - 1, pause.Until - 1} {
			if s.through < end && end < s.limit {
				ends = append(ends, end)
			}
		}
	}
	slices.Sort(ends)
	return append(ends, s.limit)
}

// collect appends the times in (from, end]. Past countLimit it leaps to the last of them,
// which are the only ones that can still run.
func (s *situation) collect(moments []moment, from, end store.Millis) []moment {
	counted := 0
	// The times of one instant wait here for the next instant, which bounds their jitter.
	together := make([]schedule.Time, 0, 2)
	settle := func(next store.Millis) {
		for _, t := range together {
			if m := s.momentOf(t, s.plan.dueBefore(store.At(t.At), next), moments); m.due <= s.now || s.final {
				moments = append(moments, m)
			}
		}
		counted, together = counted+len(together), together[:0]
	}
	for t := range s.plan.Times(from.Time()) {
		at := store.At(t.At)
		if len(together) > 0 && t.At.After(together[0].At) {
			settle(at)
		}
		if at > end {
			break
		}
		if counted >= countLimit {
			if tail := s.tail(at, end); tail > at {
				return s.collect(s.leap(moments, t, tail), tail, end)
			}
			counted = 0
		}
		together = append(together, t)
	}
	settle(store.Forever)
	return moments
}

// leap accounts for the uncounted times from first to tail. Those that would have run get a row, even if days off came before them.
func (s *situation) leap(moments []moment, first schedule.Time, tail store.Millis) []moment {
	times := []schedule.Time{first}
	if first.Skip != "" {
		for t := range s.plan.RunsBetween(first.At, tail.Time()) {
			times = append(times, t)
			break
		}
	}
	for _, t := range times {
		m := s.lone(t)
		if m.more = true; m.cause == "" {
			m.cause, m.why = store.CauseMissed, s.missedReason(m)
		}
		moments = append(moments, m)
	}
	return moments
}

// tail returns an instant, no earlier than from, with enough times between it and end to fill both queues.
func (s *situation) tail(from, end store.Millis) store.Millis {
	for span := 2 * queueLimit * time.Second; end.Add(-span) > from; span *= 2 {
		found := 0
		for t := range s.plan.Times(end.Add(-span).Time()) {
			if store.At(t.At) > end {
				break
			}
			if found++; found == 2*queueLimit {
				return end.Add(-span)
			}
		}
	}
	return from
}

// lone classifies a time by itself.
func (s *situation) lone(t schedule.Time) moment {
	return s.momentOf(t, s.plan.due(store.At(t.At)), nil)
}

// momentOf classifies a planned time that follows earlier.
func (s *situation) momentOf(t schedule.Time, due store.Millis, earlier []moment) moment {
	m := moment{at: store.At(t.At), due: due, rule: t.Rule, cause: store.Cause(t.Skip)}
	m.late = m.due.Add(s.plan.Policy().Grace) < s.now
	pause, paused := s.pauseAt(m.due)
	if paused && m.cause == "" {
		m.cause = store.CausePaused
	}
	switch last := len(earlier) - 1; {
	case m.cause == store.CausePaused:
		m.why = pauseReason(pause)
	case m.cause != "" && last >= 0 && earlier[last].cause == m.cause:
		m.why = earlier[last].why // they will share a row
	case t.Skip != "" || t.Moved != "":
		m.why = s.plan.Why(t)
	}
	return m
}

// pauseAt returns a pause that covers an instant: of several, one that has a note.
func (s *situation) pauseAt(instant store.Millis) (found store.Pause, paused bool) {
	for _, pause := range s.pauses {
		if pause.Covers(instant) && found.Note == "" {
			found = pause
			paused = true
		}
	}
	return found, paused
}

// isOtherPause reports whether a reason gives another pause's note than a row does, and so needs a row of its own.
func isOtherPause(row *store.Run, reason string) bool {
	return row.Cause == store.CausePaused && row.Reason != reason
}

func pauseReason(pause store.Pause) string {
	if pause.Note == "" {
		return "Skipped while paused"
	}
	return "Skipped while paused: " + pause.Note
}
