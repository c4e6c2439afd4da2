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
	upSince    store.Millis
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
	first := len(moments)
	for t := range s.plan.Times(from.Time()) {
		at := store.At(t.At)
		if at > end {
			break
		}
		if last := len(moments) - 1; last+1-first >= countLimit && at > moments[last].at {
			if tail := s.tail(moments[last].at, end); tail >= at {
				moments[last].more = true
				return s.collect(moments, tail, end)
			}
			first = len(moments)
		}
		m := s.momentOf(t, moments)
		if m.due > s.now && !s.final {
			break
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

// momentOf classifies a planned time that follows earlier.
func (s *situation) momentOf(t schedule.Time, earlier []moment) moment {
	at := store.At(t.At)
	m := moment{at: at, due: s.plan.due(at), rule: t.Rule, cause: store.Cause(t.Skip)}
	m.late = m.due.Add(s.plan.Policy().Grace) < s.now
	pause, paused := s.pauseAt(m.due)
	if paused && m.cause == "" {
		m.cause = store.CausePaused
	}
	switch last := len(earlier) - 1; {
	case m.cause != "" && last >= 0 && earlier[last].cause == m.cause:
		m.why = earlier[last].why // they will share a row
	case m.cause == store.CausePaused:
		m.why = pauseReason(pause)
	case t.Skip != "" || t.Moved != "":
		m.why = s.plan.Why(t)
	}
	return m
}

func (s *situation) pauseAt(instant store.Millis) (store.Pause, bool) {
	for _, pause := range s.pauses {
		if pause.Covers(instant) {
			return pause, true
		}
	}
	return store.Pause{}, false
}

func pauseReason(pause store.Pause) string {
	if pause.Note == "" {
		return "Skipped while paused"
	}
	return "Skipped while paused: " + pause.Note
}
