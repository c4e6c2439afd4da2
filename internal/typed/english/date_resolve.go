package english

import "time"

// ordered settles which number of 03/04 is the month, once for the whole text, and checks that the date exists.
func (c *clause) ordered(d date) date {
	if d.swappable && c.chooseOnce("order", d.text, 2, "may have its day or its month first") == 1 {
		swapped := d.day
		d.day = d.month
		d.month = swapped
	}
	d.swappable = false
	const leapYear = 2028
	inYear := d.year
	if inYear == 0 {
		inYear = leapYear
	}
	if d.month > 12 || d.day > 31 || d.month != 0 && d.day != 0 && civil(inYear, d.month, d.day).Day() != d.day {
		c.refusePart(d.text, "is not a date that exists")
		return date{month: 1, day: 1}
	}
	if d.year != 0 && (d.year < 1970 || d.year > 2199) {
		c.refusePart(d.text, "is outside the years 1970 to 2199")
	}
	return d
}

// resolve finds the days that a date means. One without a year is the first that does not end before earliest.
func (c *clause) resolve(d date, earliest time.Time) dateSpan {
	d = c.ordered(d)
	var span dateSpan
	switch {
	case d.relative:
		c.checkLength(d.away, d.text)
		span.first = d.away.after(c.today())
		span.last = span.first
	case d.whole != noUnit:
		span = wholeUnitAround(c.today(), d.whole)
		if d.which == "next" {
			span = wholeUnitAround(span.last.AddDate(0, 0, 1), d.whole)
		}
		if d.weekday != 0 {
			span.first = firstOn(d.weekday, span.first)
			span.last = span.first
		}
	case d.which != "":
		span.first = c.comingWeekday(d, earliest)
		span.last = span.first
	case d.year != 0:
		span = spanIn(d.year, d)
	default:
		span = nextSpan(d, earliest)
		if d.day != 0 {
			c.assume("%s is taken as %s.", quoted(d.text), dateWords(span.first))
		}
	}
	if d.day != 0 && d.weekday != 0 && !d.weekday.has(int(span.first.Weekday())) {
		c.refusePart(d.text, "contradicts itself: %s is a %s", span.first.Format("2 January 2006"), span.first.Weekday())
	}
	switch d.edge {
	case 1:
		span.last = span.first
	case -1:
		span.first = span.last
	}
	return span
}

func (c *clause) checkLength(a amount, part string) {
	if a.tooLong() {
		c.refusePart(part, "is too long; it can be at most 100 years")
	}
}

// comingWeekday offers a choice for "next Friday" while this week's Friday is still to come.
func (c *clause) comingWeekday(d date, earliest time.Time) time.Time {
	if d.which != "next" {
		return firstOn(d.weekday, earliest)
	}
	coming := firstOn(d.weekday, c.today().AddDate(0, 0, 1))
	if coming.After(wholeUnitAround(c.today(), week).last) {
		return coming
	}
	return coming.AddDate(0, 0, 7*c.chooseOnce(d.text, d.text, 2, "can be this week's or next week's"))
}

func firstOn(weekdays set, from time.Time) time.Time {
	for !weekdays.has(int(from.Weekday())) {
		from = from.AddDate(0, 0, 1)
	}
	return from
}

func wholeUnitAround(t time.Time, u unit) dateSpan {
	first := firstOn(setOf(int(time.Monday)), t.AddDate(0, 0, -6))
	if u >= month {
		size := units[u].size
		first = civil(t.Year(), (int(t.Month())-1)/size*size+1, 1)
	}
	return dateSpan{first, amount{1, u}.after(first).AddDate(0, 0, -1)}
}

func spanIn(y int, d date) dateSpan {
	switch {
	case d.month == 0:
		return wholeUnitAround(civil(y, 1, 1), year)
	case d.day == 0:
		return wholeUnitAround(civil(y, d.month, 1), month)
	}
	return dateSpan{civil(y, d.month, d.day), civil(y, d.month, d.day)}
}

func nextSpan(d date, earliest time.Time) dateSpan {
	for i := 0; ; i++ {
		span := spanIn(earliest.Year()+i, d)
		if d.month == 0 {
			span = spanIn(earliest.Year(), date{month: int(earliest.Month()) + i, day: d.day})
		}
		if !span.last.Before(earliest) && (d.day == 0 || span.first.Day() == d.day) {
			return span
		}
	}
}

// resolveRange finds the days from one date to another. Either may take its year from the other.
func (c *clause) resolveRange(r dateRange) dateSpan {
	if r.first == r.last {
		return c.resolve(r.first, c.today())
	}
	if !r.first.yearless() {
		first := c.resolve(r.first, c.today()).first
		return c.inOrder(r, dateSpan{first, c.resolve(r.last, first).last})
	}
	last := c.resolve(r.last, c.today()).last
	return c.inOrder(r, dateSpan{c.resolve(r.first, last.AddDate(-1, 0, 1)).first, last})
}

func (c *clause) inOrder(r dateRange, span dateSpan) dateSpan {
	if span.last.Before(span.first) {
		c.refusePart(r.last.text, "comes before %s", quoted(r.first.text))
	}
	return span
}

// annualDates holds, for each month from 1, the days that come round each year.
type annualDates [13]set

// addAnnual takes a range of dates without years, which may run over the new year.
func (c *clause) addAnnual(annual *annualDates, r dateRange) {
	first := c.ordered(r.first)
	last := c.ordered(r.last)
	from := max(first.day, 1)
	to := last.day
	if to == 0 || r.first != r.last && last.month != 2 && civil(2028, last.month, to+1).Day() == 1 {
		to = 31
	}
	if first.month == last.month && from <= to {
		annual[first.month] |= stepped(from, to, 1)
		return
	}
	annual[first.month] |= stepped(from, 31, 1)
	annual[last.month] |= stepped(1, to, 1)
	for m := first.month%12 + 1; m != last.month; m = m%12 + 1 {
		annual[m] = allDates
	}
}

// byDates groups the months that have the same days, in the order of the year.
func (a *annualDates) byDates() (groups []term) {
	var seen set
	for m := range allMonths.all {
		if a[m] == 0 || seen.has(m) {
			continue
		}
		group := term{all: []selection{{dates: dateSet{fromStart: a[m]}}}}
		for other := range allMonths.all {
			if a[other] == a[m] {
				group.months |= setOf(other)
			}
		}
		seen |= group.months
		groups = append(groups, group)
	}
	return groups
}
