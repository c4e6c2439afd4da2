package schedule

import (
	"cmp"
	"math"
	"time"

	"belfry/internal/recur"
)

var rruleKind = kind{
	name:   "rrule",
	fields: []string{"expr", "start"},
	read:   readRecurrence,
	fill:   func(r *Rule) { r.Expr = cmp.Or(r.Expr, "FREQ=DAILY;BYHOUR=9;BYMINUTE=0") },
}

// A recurrence is a rule of RFC 5545. Its steps are on the clock, not in elapsed time.
type recurrence struct {
	clock
	written recur.Rule
	// start is nil if the rule was given none. It then counts from the midnight that begins 1970.
	start  *stamp
	series *recur.Series
	// until is the last instant allowed.
	until int64
}

func readRecurrence(in *reader, r Rule) pattern {
	written, err := recur.Parse(r.Expr)
	in.check("expr", err)
	c := &recurrence{clock: in.clock, written: written, until: math.MaxInt64}
	if start, ok := in.stamp("start", r.Start); ok {
		c.start = new(start)
	}
	switch {
	case in.problems != nil:
	case c.start == nil && written.NeedsStart() != "":
		in.problems.Add("start", "give a start (DTSTART), because %s", written.NeedsStart())
	case c.startWall()%secondMs != 0:
		in.problems.Add("start", "must be a whole number of seconds")
	case c.startWall() < 0:
		in.problems.Add("start", "the year must be from %d to %d", firstYear, lastYear)
	}
	if in.problems != nil {
		return nil
	}
	c.series = written.Series(wallTime(c.startWall()))
	if end, ok := written.End(); ok {
		c.until = c.lastInstant(end)
	}
	if _, ok := c.seriesReading(0); !ok {
		in.problems.Add("expr", "no time fits all the parts of this rule, so it would never run")
	} else if _, ok := c.next(-dayMs); !ok {
		in.problems.Add("expr", "UNTIL comes before the rule's first time, so it would never run")
	}
	return c
}

func (c *recurrence) startWall() int64 {
	if c.start == nil {
		return 0
	}
	return c.start.wall
}

// lastInstant includes the whole of a bare date, as not_after does.
func (c *recurrence) lastInstant(end recur.End) int64 {
	written := end.At.UnixMilli()
	switch {
	case end.InUTC:
		return written
	case end.DateOnly:
		return c.dayStart(dayOf(written)+1) - 1
	}
	return c.resolve(written).at
}

// rule has what it takes from the start written out.
func (c *recurrence) rule() recur.Rule { return c.written.From(wallTime(c.startWall())) }

func (c *recurrence) identity() string {
	text := "rrule " + c.rule().String()
	if c.start != nil {
		text += " " + c.start.identity()
	}
	return text
}

func (c *recurrence) countFrom(int64) {}

func (c *recurrence) next(after int64) (occurrence, bool) {
	if after >= c.until {
		return occurrence{}, false
	}
	if c.start != nil {
		after = max(after, c.start.at-1)
	}
	search := c.nextFixed
	if c.followsClock() {
		search = c.nextShown
	}
	o, ok := search(after, c.seriesReading)
	return o, ok && o.at <= c.until
}

func (c *recurrence) seriesReading(from int64) (int64, bool) { return seriesReadings(c.series)(from) }

func seriesReadings(series *recur.Series) readings {
	return func(from int64) (int64, bool) {
		second, ok := series.Next(floorDiv(from+secondMs-1, secondMs))
		return second * secondMs, ok
	}
}

// lastTime is an instant after which COUNT or UNTIL allows nothing.
func (c *recurrence) lastTime() int64 {
	if last, ends := c.series.Last(); ends {
		return c.resolve(last * secondMs).at
	}
	return c.until
}

func (c *recurrence) nextReading(from int64) (int64, bool) {
	wall, ok := c.seriesReading(from)
	return wall, ok && c.resolve(wall).at <= c.until
}

// followsClock is true of a rhythm, as in cron. A rule with COUNT must not gain runs from a repeated hour.
func (c *recurrence) followsClock() bool {
	r := &c.written
	if r.Count > 0 || (r.Freq < recur.Daily && (!r.RepeatsDaily() || r.Freq == recur.Hourly && r.Interval == 24)) {
		return false
	}
	namesHours := r.Freq > recur.Hourly || len(r.Hours) > 0
	namesMinutes := r.Freq > recur.Minutely || len(r.Minutes) > 0
	return !namesHours || !namesMinutes || len(r.Hours) == 24
}

// gapsCompared is how many of a recurrence's first gaps stand for them all.
const gapsCompared = 400

func (c *recurrence) shortestGap() time.Duration {
	gap := never
	previous, _ := c.series.Next(0)
	compared := 0
	for second := range c.series.From(previous + 1) {
		gap = min(gap, time.Duration(second-previous)*time.Second)
		previous = second
		compared++
		if compared == gapsCompared {
			break
		}
	}
	return gap
}

// runsPerDay counts the fuller of the rule's first two days, as the first may begin late.
func (c *recurrence) runsPerDay(w *window) (most int64) {
	var day, count, days int64
	for second := range c.series.From(0) {
		wall := second * secondMs
		if days == 0 || dayOf(wall) != day {
			day = dayOf(wall)
			count = 0
			days++
		}
		if days > 2 {
			break
		}
		if w.spans(wall) {
			count++
		}
		most = max(most, count)
	}
	return most
}

func (c *recurrence) countAfter(o occurrence, until int64) (count, last int64) {
	last = o.at
	offset := o.wall - o.at
	for second := range c.series.From(o.wall/secondMs + 1) {
		at := second*secondMs - offset
		if at > min(until, c.until) {
			break
		}
		count++
		last = at
	}
	return count, last
}
