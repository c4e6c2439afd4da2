package schedule

import (
	"slices"
	"time"

	"belfry/internal/zone"
)

const (
	// A day's runs are counted up to dayCountLimit, which its rules share.
	dayCountLimit = 300
	timesPerDay   = 6
	// countLimit bounds the walk to the last run that max_runs allows.
	countLimit = 100_000
)

// A Day is one date of the month view. Only times later than Env.Now are in it.
type Day struct {
	// Date is the day's first instant, in the trigger's zone.
	Date time.Time
	Runs int
	// AtLeast is set if there are more runs than were counted.
	AtLeast bool
	// Rules lists the rules that run on the day.
	Rules []int
	// Times holds the day's first few times, skipped ones included.
	Times []Entry
	// DayOff names the holiday, if the trigger's calendar has one on the day.
	DayOff string
	// Skipped is set if the whole date is one of the dates to skip.
	Skipped     bool
	ClockChange bool
}

// Month describes each day of a month.
func (p *Plan) Month(year int, month time.Month) []Day {
	index := monthOf(dayOf(time.Date(min(max(year, firstYear), lastYear), month, 1, 0, 0, 0, 0, time.UTC).UnixMilli()))
	first := firstDayOf(index)
	end := firstDayOf(index + 1)
	last, _ := p.lastAllowed(p.dayStart(end))
	days := make([]Day, 0, end-first)
	for day := first; day < end; day++ {
		start := p.dayStart(day)
		until := p.dayStart(day+1) - 1
		d := Day{Date: p.time(start), Skipped: holds(p.skippedDays, day)}
		d.DayOff, _ = p.calendar.Holiday(dateOf(day))
		change, changes := zone.NextChange(p.time(start-1), p.loc)
		d.ClockChange = changes && change.At.UnixMilli() <= until
		for rule := range p.active {
			p.fillDay(&d, rule, max(start-1, p.now), min(until, last))
		}
		slices.SortStableFunc(d.Times, byTime)
		d.Times = d.Times[:min(len(d.Times), timesPerDay)]
		for i, e := range d.Times {
			d.Times[i] = p.entry(e.Time)
		}
		days = append(days, d)
	}
	return days
}

func (p *Plan) fillDay(d *Day, rule int, after, until int64) {
	limit := max(dayCountLimit/len(p.rules), timesPerDay)
	for runs, listed := 0, 0; ; listed++ {
		t, ok := p.search(&p.rules[rule], after, until, planned)
		if !ok {
			return
		}
		if listed < timesPerDay {
			d.Times = append(d.Times, Entry{Time: p.export(t, rule)})
		}
		after = t.skipThrough
		if t.skip != "" {
			continue
		}
		if runs == limit {
			d.AtLeast = true
			return
		}
		if runs == 0 {
			d.Rules = append(d.Rules, rule)
		}
		runs++
		d.Runs++
	}
}

// AllowedUntil returns the last run that max_runs allows, or until if that comes first.
func (p *Plan) AllowedUntil(until time.Time) time.Time {
	last, _ := p.lastAllowed(millis(until))
	return p.time(last)
}

// lastAllowed returns the last run that max_runs allows, or until if that comes first.
// It is not sure if there were too many runs to count.
func (p *Plan) lastAllowed(until int64) (last int64, sure bool) {
	left := p.remaining()
	if left < 0 {
		return until, true
	}
	left -= len(p.StartsOnPublish())
	if left <= 0 {
		return p.now, true
	}
	counted := 0
	for t := range p.merge(p.now, until, running) {
		counted++
		switch counted {
		case left:
			return t.At.UnixMilli(), true
		case countLimit:
			return until, false
		}
	}
	return until, true
}
