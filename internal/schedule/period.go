package schedule

import "time"

// A Period is the instants from From to Until, both included.
type Period struct{ From, Until time.Time }

// DayOf is the local day in which an instant lies.
func DayOf(at time.Time, loc *time.Location) Period {
	c := clock{loc}
	day := c.day(millis(at))
	// Where clocks go back over midnight, the day before comes round again.
	return Period{From: c.time(c.dayStart(day)), Until: c.time(max(c.dayStart(day+1)-1, millis(at)))}
}

// Note explains whatever is unusual about a time, as a preview does.
func (p *Plan) Note(t Time) string { return p.entry(t).Note }

// RunsLeft is what remains of max_runs, if there is such a limit.
func (p *Plan) RunsLeft() (left int64, limited bool) {
	return int64(p.remaining()), p.policy.MaxRuns > 0
}
