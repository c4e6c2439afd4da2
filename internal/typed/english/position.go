package english

import "time"

func parseOrdinal(p *parser) (int, bool) {
	if !p.peek(0).plural && p.accept("second") {
		return 2, true
	}
	t, ok := p.take(ordinalToken)
	return t.n, ok
}

// parsePosition reads "3rd", "last" or "second to last". From the end, positions are negative.
func parsePosition(p *parser) (int, bool) {
	opensRange := oneOf(p.peek(-1).word, "from|between") || p.peek(-1).word == "the" && oneOf(p.peek(-2).word, "from|between")
	switch {
	case p.accept("penultimate", "next -? to -? the? last", "last but one"):
		return -2, true
	case p.accept("very? last"):
		return -1, true
	}
	n, ok := parseOrdinal(p)
	// "25th to last day" is a range.
	if ok && (p.accept("-? last", "from the? last|ending") || n > 1 && n <= 5 && !opensRange && p.accept("-? to -? the? last")) {
		return -n, true
	}
	return n, ok
}

// A counted is what positions count: days, some weekdays, business days, weeks, or Mondays to Fridays and the like as one.
type counted struct {
	kind     countedKind
	weekdays set
}

type countedKind int

const (
	nothingSaid countedKind = iota
	calendarDays
	eachWeekday
	anyOfWeekdays
	businessDays
	wholeWeeks
)

func parseCounted(p *parser) (counted, bool) {
	switch {
	case p.accept("day|date"):
		return counted{kind: calendarDays}, true
	case p.accept("workday"):
		return counted{kind: businessDays}, true
	case p.accept("weekday"):
		return counted{anyOfWeekdays, mondayToFriday}, true
	case p.accept("weekend day"):
		return counted{anyOfWeekdays, weekendDays}, true
	case p.sees("week of|in") && !p.sees("week of the year"):
		p.at++
		return counted{kind: wholeWeeks}, true
	}
	first, ok := parseWeekday(p)
	days := setOf(int(first))
	for _, more := range list(p, parseFurtherWeekday) {
		days |= setOf(int(more))
	}
	return counted{eachWeekday, days}, ok
}

// parseFurtherWeekday reads the rest of "first Monday and Wednesday", but not of "first Monday and Wednesdays".
func parseFurtherWeekday(p *parser) (time.Weekday, bool) {
	p.accept(",? and", ",|/")
	weekday, ok := parseWeekday(p)
	return weekday, ok && (!p.peek(-1).plural || p.sees("of"))
}

// A positionItem is one item of a list such as "1st, 15th and last day".
type positionItem struct {
	numberRange
	of counted
	// inDigits is set for "15th", as against "fifteenth"; cardinal for "15".
	inDigits, cardinal bool
	// nearest is set for "the weekday nearest the 15th".
	nearest bool
	// calendar is that of "the last UK business day".
	calendar string
}

func parsePositionItem(p *parser) (positionItem, bool) {
	mark := rangeMark
	if p.accept("between") {
		mark += "|and"
	}
	p.accept("on|from? the?")
	if item, ok := try(p, parseSteppedDays); ok {
		return item, true
	}
	if item, ok := try(p, parseSpecialPosition); ok {
		return item, true
	}
	item := positionItem{inDigits: !p.peek(0).spelled && p.peek(0).kind == ordinalToken}
	number := parsePosition
	if p.peek(0).digits() > 0 {
		item.cardinal = true
		number = parseDayNumber
	}
	first, ok := number(p)
	item.numberRange = numberRange{first, first, 1}
	last, isRange := tryAfter(p, mark+" the?", parsePosition)
	if !isRange {
		last, isRange = tryAfter(p, mark, parseLastDayNumber)
	}
	if isRange {
		item.last = last
		if step, stepped := tryAfter(p, "in steps of", parseNumber); stepped {
			item.step = step
		}
	} else if p.accept(mark + " the? ending") {
		item.last = -1
	}
	if !item.cardinal {
		item.calendar, _ = parseCalendar(p, "workday")
		item.of, _ = try(p, parseCounted)
	}
	if p.accept("from the ending") {
		item.numberRange = numberRange{-item.last, -item.first, 1}
	}
	return item, ok && item.step > 0
}

// parseSteppedDays reads "every 3rd day from day 1 through 31".
func parseSteppedDays(p *parser) (positionItem, bool) {
	p.accept("every")
	step, ok := parseOrdinal(p)
	if !ok || !p.accept("day from day") {
		return positionItem{}, false
	}
	days, ok := parseNumberRange(p, parseDayNumber)
	days.step = step
	return positionItem{numberRange: days, of: counted{kind: calendarDays}}, ok && step > 0 && days.last > days.first
}

func parseDayNumber(p *parser) (int, bool) {
	n, ok := parseNumber(p)
	return n, ok && p.peek(-1).digits() <= 2 && !p.sees("am|pm|time|run|oclock") && !p.seesGluedNumber(":|.|/") && !comes(p, parseUnit)
}

// parseLastDayNumber also reads the end of "15-20 day of the month".
func parseLastDayNumber(p *parser) (int, bool) {
	if p.peek(0).digits() > 0 && p.peek(1).word == "day" && p.peek(2).word == "of" {
		n := p.next().n
		p.at++
		return n, true
	}
	return parseDayNumber(p)
}

// parseSpecialPosition reads the positions that are not an ordinal and a noun.
func parseSpecialPosition(p *parser) (positionItem, bool) {
	days := counted{kind: calendarDays}
	switch {
	case p.accept("nearest|closest weekday to", "weekday nearest|closest to?"):
		n, ok := tryAfter(p, "the? day?", parseDayOfMonth)
		return positionItem{numberRange: numberRange{n, n, 1}, of: days, nearest: true}, ok
	case p.sees("starting of"):
		p.at++
		return positionItem{numberRange: numberRange{1, 1, 1}, of: days}, true
	case p.sees("ending -? of"):
		p.accept("ending -?")
		return positionItem{numberRange: numberRange{-1, -1, 1}, of: days}, true
	case p.sees("first|last") && p.peek(1).kind == numberToken:
		span := numberRange{1, p.peek(1).n, 1}
		if p.next().word == "last" {
			span = numberRange{-span.last, -1, 1}
		}
		p.at++
		of, ok := parseCounted(p)
		return positionItem{numberRange: span, of: of}, ok
	}
	p.accept("day")
	back, ok := parseNumber(p)
	if !ok && p.peek(-1).word == "day" {
		p.at--
		back = 1
	}
	of, ok := parseCounted(p)
	if !ok || !p.accept("before the?") {
		return positionItem{}, false
	}
	switch {
	case of.kind == calendarDays && (p.accept("last day", "month -? ending") || p.sees("ending of") && p.accept("ending")):
	case of.kind == businessDays && p.accept("last workday"):
	default:
		return positionItem{}, false
	}
	return positionItem{numberRange: numberRange{-back - 1, -back - 1, 1}, of: of}, true
}

func parseDayOfMonth(p *parser) (int, bool) {
	if n, ok := try(p, parseOrdinal); ok {
		return n, true
	}
	return parseDayNumber(p)
}
