package english

import (
	"strings"
	"time"
)

// A date is a day, a whole month or a whole year as it was written. A field that is 0 was not given.
type date struct {
	year, month, day int
	// swappable is set for 03/04, whose month and day may be the other way round.
	swappable bool
	// weekday holds the one weekday that was named, if any.
	weekday set
	// which is "this", "next" or "last", before a weekday or a whole unit.
	which string
	whole unit
	// away is the distance from today, if relative is set.
	away     amount
	relative bool
	// edge is 1 for the start of a whole month or the like, and -1 for its end.
	edge int
	text string
}

// yearless reports whether the date comes round each year.
func (d date) yearless() bool { return d.year == 0 && d.month != 0 }

func (d date) isMonthAlone() bool { return d.yearless() && d.day == 0 && d.edge == 0 }

func (d date) isDayAlone() bool { return d.day != 0 && d.month == 0 }

func (d date) isWeekdayAlone() bool { return d.weekday != 0 && !strings.Contains(d.text, " ") }

func parseDate(p *parser) (date, bool) {
	start := p.at
	weekday, named := try(p, parseWeekday)
	named = named && !p.peek(-1).plural
	if !named {
		p.at = start
	}
	forms := []func(*parser) (date, bool){parseNumericDate, parseDayFirst, parseMonthFirst, parseNamedDay, parseRelativeDate}
	if named {
		p.accept(",")
	}
	p.accept("the")
	for _, form := range forms {
		d, ok := try(p, form)
		if !ok {
			continue
		}
		if named {
			d.weekday = setOf(int(weekday))
		}
		d.text = p.since(start)
		return d, !named || d.day != 0 || d.whole == week
	}
	return date{}, false
}

func parseYear(p *parser) (int, bool) {
	t, ok := p.take(numberToken)
	return t.n, ok && t.digits() == 4 && t.n >= 1900 && t.n < 2300 && !p.sees("hour|time|run") && !p.seesGluedNumber(":")
}

// parseNumericDate reads 2027-03-01, 25/12/2027, 25.12.27 and 12/25.
func parseNumericDate(p *parser) (date, bool) {
	first := p.next()
	mark := p.peek(0).word
	if first.digits() == 0 || !p.seesGluedNumber("-|/|.") {
		return date{}, false
	}
	middle, _ := p.gluedNumber(mark)
	last, whole := p.gluedNumber(mark)
	switch {
	case middle.digits() > 2:
		return date{}, false
	case first.digits() == 4:
		return date{year: first.n, month: middle.n, day: last.n}, middle.n > 0 && (last.n > 0 || !whole) && last.digits() <= 2
	case first.digits() > 2 || !whole && mark != "/" || whole && last.digits() != 2 && last.digits() != 4 || first.n*middle.n == 0:
		return date{}, false
	}
	d := date{year: last.n, month: middle.n, day: first.n, swappable: first.n <= 12 && middle.n <= 12 && first.n != middle.n}
	if last.digits() == 2 {
		d.year += 2000
	}
	if middle.n > 12 {
		d.month = first.n
		d.day = middle.n
	}
	return d, !p.sees("am|pm") && !p.seesGluedNumber(":")
}

// parseDayFirst reads "1 March", "1st of March 2027" and "01-Mar-2027".
func parseDayFirst(p *parser) (date, bool) {
	n, ok := parseDayOfMonth(p)
	p.accept("day? of", "-|.|/")
	name, named := p.take(monthToken)
	// "The 5th of June to September" is a day of several months.
	if p.peek(-2).word == "of" && comes(p, parseFurtherMonth) {
		return date{}, false
	}
	d := date{month: name.n, day: n}
	if p.peek(0).glued {
		d.year, _ = tryAfter(p, ",|-|/?", parseYear)
	} else {
		d.year, _ = tryAfter(p, "of?", parseYear)
	}
	return d, ok && named && n > 0
}

func parseFurtherMonth(p *parser) (int, bool) {
	if !p.accept(",? and", ",|to|through|-") {
		return 0, false
	}
	return parseMonth(p)
}

// parseMonthFirst reads "March 1" and "March the 1st, 2027".
func parseMonthFirst(p *parser) (date, bool) {
	name, named := p.take(monthToken)
	n, ok := tryAfter(p, "the?", parseDayOfMonth)
	if ok && p.peek(-1).kind != numberToken && comes(p, parseCounted) {
		return date{}, false
	}
	d := date{month: name.n, day: n}
	d.year, _ = tryAfter(p, ",?", parseYear)
	return d, named && ok && n > 0
}

var namedDays = []struct {
	pattern    string
	month, day int
}{
	{"christmas|xmas eve", 12, 24}, {"christmas|xmas day?", 12, 25}, {"boxing day", 12, 26},
	{"new year's|year eve", 12, 31}, {"new year's|year day?", 1, 1}, {"halloween", 10, 31},
	{"valentine's|valentines day", 2, 14}, {"leap day", 2, 29},
}

func parseNamedDay(p *parser) (date, bool) {
	for _, named := range namedDays {
		if p.accept(named.pattern) {
			d := date{month: named.month, day: named.day}
			d.year, _ = try(p, parseYear)
			return d, true
		}
	}
	return date{}, false
}

// parseRelativeDate reads "tomorrow", "next Friday", "this month" and "a week from today".
func parseRelativeDate(p *parser) (date, bool) {
	days := func(n int) (date, bool) { return date{relative: true, away: amount{n, day}}, true }
	switch {
	case p.accept("later? today|tonight"), p.sees("this morning|afternoon|evening") && p.accept("this morning|afternoon|evening"):
		return days(0)
	case p.accept("tomorrow"):
		return days(1)
	case p.accept("day after tomorrow"):
		return days(2)
	case p.accept("yesterday"):
		return days(-1)
	case p.accept("this? coming|upcoming", "this|next"):
		d := date{which: "this"}
		if p.peek(-1).word == "next" {
			d.which = "next"
		}
		if one, ok := try(p, parseUnit); ok {
			d.whole = one.unit
			if weekday, named := tryAfter(p, "on?", parseWeekday); named {
				d.weekday = setOf(int(weekday))
			}
			return d, one.n == 1 && one.unit >= week && (d.weekday == 0 || one.unit == week)
		}
		weekday, ok := parseWeekday(p)
		d.weekday = setOf(int(weekday))
		return d, ok
	}
	away, ok := parseAmount(p)
	return date{relative: true, away: away}, ok && away.unit >= day && p.accept("from today")
}

// parseBoundDate also reads what is a date only as a limit: "June", "2028", "Friday", "the 15th", "the end of the year".
func parseBoundDate(p *parser) (date, bool) {
	start := p.at
	edge := 0
	switch {
	case p.accept("the? starting of"):
		edge = 1
	case p.accept("the? ending|rest of", "the? last day of"):
		edge = -1
	}
	d, ok := try(p, parseDate)
	if !ok {
		d, ok = parseLooseDate(p, edge != 0)
	}
	d.edge = edge
	d.text = p.since(start)
	return d, ok
}

func parseLooseDate(p *parser, afterEdge bool) (d date, ok bool) {
	if name, found := p.take(monthToken); found {
		d.month = name.n
		d.year, _ = tryAfter(p, ",|of?", parseYear)
		return d, true
	}
	if weekday, found := try(p, parseWeekday); found {
		return date{weekday: setOf(int(weekday)), which: "this"}, !p.peek(-1).plural
	}
	for _, whole := range []unit{month, year} {
		if p.accept("the? " + units[whole].name + " -? ending") {
			return date{which: "this", whole: whole}, true
		}
	}
	if afterEdge {
		if one, found := tryAfter(p, "the?", parseUnit); found {
			return date{which: "this", whole: one.unit}, one.n == 1 && one.unit >= week
		}
	}
	if n, found := tryAfter(p, "the", parseOrdinal); found {
		return date{day: n}, n > 0 && !p.sees("of") && !comes(p, parseCounted)
	}
	d.year, ok = parseYear(p)
	return d, ok
}

// A dateSpan is the days from first to last, as midnights in UTC.
type dateSpan struct{ first, last time.Time }

func civil(y, m, d int) time.Time { return time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC) }

func dayOf(t time.Time) time.Time { return civil(t.Year(), int(t.Month()), t.Day()) }

func dateText(t time.Time) string { return t.Format(time.DateOnly) }

func dateWords(t time.Time) string { return t.Format("Monday 2 January 2006") }
