package runner

import "time"

// dateAttempt gives a finished attempt its end. That lies before now if its work ended while no server was following it.
func (r *run) dateAttempt(t *task, now time.Time) {
	if t.result.EndedAt.IsZero() {
		r.dateEnd(&t.record, now)
		return
	}
	r.heardLate = true
	t.record.HeardAt = now
	r.dateEnd(&t.record, later(t.result.EndedAt, t.record.StartedAt))
}

func (r *run) dateEnd(record *Record, at time.Time) {
	record.FinishedAt = at
	r.lastEnd = later(r.lastEnd, at)
}

// lateEnd is when a for_each or a run with that status ended, if that may have been before now. Otherwise it is zero.
func (r *run) lateEnd(status Status) time.Time {
	if r.heardLate && (status == Succeeded || status == Failed) {
		return r.lastEnd
	}
	return time.Time{}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
