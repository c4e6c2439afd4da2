package english

import (
	"cmp"
	"time"
)

// bounds is when a clause starts and ends.
type bounds struct {
	// from and notAfter are as a trigger has them, or empty.
	from, notAfter string
	// first and last are their days. Without a start, first is today.
	first, last time.Time
	// startsAt is the start's time of day, if it sets a beat's phase.
	startsAt int
	phased   bool
}

func stampText(date time.Time, at int, fraction string) string {
	if at == secondsPerDay {
		date = date.AddDate(0, 0, 1)
	}
	return dateText(date) + "T" + timeText(at, fraction)
}

func timeText(at int, fraction string) string {
	switch {
	case fraction == "":
		return clockText(at)
	case at%60 == 0:
		return clockText(at) + ":00." + fraction
	}
	return clockText(at) + "." + fraction
}

func secondOfDay(t time.Time) int { return t.Hour()*3600 + t.Minute()*60 + t.Second() }

// momentAt writes an instant as if it had been typed.
func momentAt(t time.Time) moment {
	return moment{
		date: date{year: t.Year(), month: int(t.Month()), day: t.Day()}, hasDate: true,
		clock: clock{hour: t.Hour(), minute: t.Minute(), second: t.Second(), padded: true}, hasClock: true,
	}
}

func (c *clause) bounds() bounds {
	if c.start.delay.unit != noUnit {
		c.elapsed = c.elapsed || c.beat.unit != noUnit && !c.namesTimeOfDay()
		c.start = momentAt(c.start.delay.after(c.now))
	}
	if c.end.delay.unit != noUnit {
		c.end = momentAt(c.end.delay.after(c.now))
	}
	c.lendClock(&c.start)
	c.lendClock(&c.end)
	b := bounds{first: c.today()}
	switch {
	case c.start.given() && c.end.given() && c.start.date.yearless() && !c.start.excluded && c.end.date.month != 0:
		b.first = c.resolveRange(dateRange{c.start.date, c.end.date}).first
	case c.start.word == "since" && c.start.date.yearless():
		b.first = c.resolve(c.start.date, c.today().AddDate(-1, 0, 1)).first
	case c.start.excluded && !c.start.hasClock:
		b.first = c.resolve(c.start.date, c.today()).last.AddDate(0, 0, 1)
	case c.start.given():
		b.first = c.resolve(c.start.date, c.earliestStart()).first
	}
	if c.start.given() {
		b.from = dateText(b.first)
	}
	if c.start.hasClock {
		b.startsAt = c.timeOf(c.start.clock)
		b.phased = !c.start.plain && !c.start.excluded
		b.from = stampText(b.first, b.startsAt, c.start.clock.fraction)
	}
	if c.start.hasClock && c.start.excluded {
		b.from = stampText(b.first, b.startsAt+1, "")
	}
	if c.end.given() {
		c.boundEnd(&b)
	}
	return b
}

// earliestStart asks whether "from 8 January", typed within a month after it, is that day or next year's.
func (c *clause) earliestStart() time.Time {
	d := c.start.date
	if !d.yearless() || d.day == 0 {
		return c.today()
	}
	monthAgo := c.today().AddDate(0, -1, 0)
	justPassed := nextSpan(c.ordered(d), monthAgo).last.Before(c.today())
	if justPassed && c.chooseOnce(d.text, d.text, 2, "has just passed; give its year") == 0 {
		return monthAgo
	}
	return c.today()
}

// lendClock makes the time in "monthly starting 1 March at 08:00" the clause's own, if it has no other.
func (c *clause) lendClock(m *moment) {
	if m.hasClock && !c.isWhole && !c.elapsed && c.beat.unit == noUnit && !c.namesTimeOfDay() {
		c.clocks = []clock{m.clock}
		m.hasClock = false
	}
}

func (c *clause) boundEnd(b *bounds) {
	end := c.end
	earliest := b.first
	if earliest.Before(c.today()) && c.start.date.year == 0 {
		earliest = c.today()
	}
	span := c.resolve(end.date, earliest)
	if !span.first.Equal(span.last) && !end.exact && end.date.whole == noUnit {
		end.excluded = c.chooseOnce(end.text, end.text, 2, "may be the last that is included, or the first that is not") == 1
	}
	b.last = span.last
	switch {
	case end.hasClock && end.excluded:
		before := span.last.Add(time.Duration(c.timeOf(end.clock)-1) * time.Second)
		b.notAfter = stampText(before, secondOfDay(before), "")
	case end.hasClock:
		b.notAfter = stampText(span.last, c.timeOf(end.clock), end.clock.fraction)
	case end.excluded:
		b.last = span.first.AddDate(0, 0, -1)
		b.notAfter = dateText(b.last)
	default:
		b.notAfter = dateText(b.last)
		if end.word != "not" && end.text != "" {
			c.assume("The last day, %s, is included.", dateWords(b.last))
		}
	}
	if c.start.given() && b.last.Before(b.first) {
		c.refusePart(cmp.Or(end.text, c.text), "comes before the start")
	}
}

// boundLength ends "for 3 weeks". Without a start it counts from now for a beat, and else from the first run's day.
func (c *clause) boundLength(b *bounds, firstRun func() time.Time) {
	if b.notAfter != "" {
		c.refuse("has both an end and a length")
	}
	begins := b.first.Add(time.Duration(b.startsAt) * time.Second)
	switch {
	case c.lastsPartOfDay() && !c.start.hasClock && (c.daysWereNamed || c.everyDay || c.period.unit != noUnit || len(c.clocks)+len(c.ranges) > 0):
		c.refuse("does not say when its %s begin; give the hours, as in “from 9am until 11am”", c.length)
	case c.lastsPartOfPeriod(begins):
		c.refuse("does not say which days the %s are; name them, as in “the first 3 days of each month”", c.length)
	case c.start.given():
	case c.beat.unit != noUnit && !c.namesDays() && len(c.ranges) == 0 || c.length.unit < day:
		// The length ends on its last run, as none falls on its first instant.
		begins = c.today().Add(time.Duration(secondOfDay(c.now)+1) * time.Second)
		c.assume("It lasts %s from now.", c.length)
	default:
		begins = dayOf(firstRun())
		c.assume("It lasts %s from its first run.", c.length)
	}
	last := c.length.after(begins).Add(-time.Second)
	b.notAfter = stampText(last, secondOfDay(last), "")
	if secondOfDay(last) == secondsPerDay-1 {
		b.notAfter = dateText(last)
	}
}

// lastsPartOfPeriod reports whether the length comes round again, as in "daily for 3 days each month".
func (c *clause) lastsPartOfPeriod(begins time.Time) bool {
	period := c.period
	if c.scope != noUnit {
		period = amount{1, c.scope}
	}
	return period.unit != noUnit && c.length.after(begins).Before(period.after(begins))
}
