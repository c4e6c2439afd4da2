package store

import "belfry/internal/ledger"

// A stretch is a row of the ledger for several consecutive times that did not run.

// longestSpacing ends a stretch of uneven times, whose row is written again each time that it grows.
const longestSpacing = 16 << 10

// Times returns the planned times that the row stands for. They are estimated, as evenly spaced,
// if there were too many to count or if the row is older than the Spacing column.
func (r *Run) Times() (times ledger.Times, exact bool) {
	times = ledger.ReadSpacing(r.PlannedAt, r.Spacing)
	if len(times) > 0 && times.Count() == r.Count && times[len(times)-1].Last() == r.LastPlannedAt {
		return times, !r.AtLeast
	}
	return ledger.EvenlySpaced(r.PlannedAt, max(r.PlannedAt, r.LastPlannedAt), r.Count), r.Count <= 2 && !r.AtLeast
}

// SetTimes makes the row stand for these times, of which there is at least one.
func (r *Run) SetTimes(times ledger.Times) {
	r.PlannedAt = times[0].First
	r.ScheduledAt = r.PlannedAt
	r.LastPlannedAt = times[len(times)-1].Last()
	r.Count = times.Count()
	r.Spacing = ""
	if r.Count > 2 && !r.AtLeast {
		r.Spacing = times.Spacing()
	}
}

// IsDayOff reports whether the row is for times that the schedule itself left out.
func (r *Run) IsDayOff() bool {
	switch r.Cause {
	case ledger.CauseOverlap, ledger.CausePaused, ledger.CauseFreeze, ledger.CauseUnwatched:
		return false
	}
	return r.Status == ledger.Skipped
}

// CanGrow reports whether later times may join the row.
func (r *Run) CanGrow() bool {
	_, exact := r.Times()
	return r.AtLeast || exact && len(r.Spacing) < longestSpacing
}

// Join adds the times of a later row.
func (r *Run) Join(later *Run) {
	times, _ := r.Times()
	added, _ := later.Times()
	for _, series := range added {
		times = times.AddSeries(series)
	}
	r.AtLeast = r.AtLeast || later.AtLeast
	r.SetTimes(times)
	r.LastPlannedAt = later.LastPlannedAt
	r.FinishedAt = later.FinishedAt
}

// Within returns the part of the row that is planned in [from, to), or nil if no part is.
func (r *Run) Within(from, to ledger.Millis) *Run {
	if from <= r.PlannedAt && max(r.PlannedAt, r.LastPlannedAt) < to {
		return r
	}
	times, _ := r.Times()
	times = times.Between(from, to)
	part := *r
	switch {
	case len(times) > 0:
		part.SetTimes(times)
	case r.AtLeast && r.PlannedAt < to && r.LastPlannedAt >= from:
		// It may have had times there that were not counted.
		part.PlannedAt = max(r.PlannedAt, from)
		part.ScheduledAt = part.PlannedAt
		part.LastPlannedAt = min(r.LastPlannedAt, to-1)
		part.Count = 0
	default:
		return nil
	}
	return &part
}
