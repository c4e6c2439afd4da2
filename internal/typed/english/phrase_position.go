package english

import (
	"slices"
	"time"
)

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
	case p.accept("last"):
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
	for _, more := range list(p, func(p *parser) (time.Weekday, bool) {
		p.accept(",? and", ",|/")
		weekday, found := parseWeekday(p)
		return weekday, found && !p.peek(-1).plural && p.peek(-2).kind != weekdayToken && !p.sees("at") || found && p.sees("of")
	}) {
		days |= setOf(int(more))
	}
	return counted{eachWeekday, days}, ok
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

// positionsPhrase reads "on the 1st and 15th", "the last Friday", "every 3rd business day" and "at month end".
func positionsPhrase(p *parser) phrase {
	if found := periodEdgePhrase(p); found.apply != nil {
		return found
	}
	announced := p.accept("on|for|at|in|during|of") && p.peek(-1).word == "on"
	inside := oneOf(p.peek(-1).word, "in|during|of")
	afterAt := p.peek(-1).word == "at"
	every := p.accept("every")
	if every && p.sees("second , on|from|between|the", "second on|from") {
		return phrase{}
	}
	if p.sees("the? day|date") && (p.peek(1).digits() > 0 || p.peek(2).digits() > 0 && p.sees("the")) && !every {
		announced = p.accept("the? day|date")
	}
	announced = p.accept("day - of - month", "day of the? month") || announced || p.sees("the")
	items := list(p, parsePositionItem)
	if len(items) == 0 {
		return phrase{}
	}
	scoped := p.sees("of|in", "monthly")
	switch first := items[0]; {
	case first.cardinal && (afterAt || inside || !announced && !p.sees("of") && (!every || len(items) < 2)):
		return phrase{}
	case items[len(items)-1].of.kind == nothingSaid && (p.sees("weekend|weeknight|night|morning|holiday") || comes(p, parseUnit)):
		// "The first weekend" is not the 1st.
		return phrase{}
	case inside && first.of.kind == nothingSaid && len(items) == 1:
		return phrase{}
	}
	// "Last Friday" is as often the one that has passed.
	maybePast := !announced && !every && !scoped && len(items) == 1 && items[0].first == -1 && items[0].of.kind == eachWeekday
	inYear := p.accept("of the year")
	return phrase{role: saysDays, apply: func(c *clause) {
		c.repeats = c.repeats || every
		if every && !scoped && c.isEveryNthWeek(items) {
			return
		}
		if maybePast && c.joiner == adjacent && !c.repeats && c.months == 0 && !c.excepts {
			c.choose(1, "may be a day that has passed; add “of each month”, or choose this reading")
		}
		chosen := c.selectionOf(items)
		chosen.inYear = inYear
		chosen.nounless = items[len(items)-1].of.kind == nothingSaid
		c.addSelection(chosen)
	}}
}

// periodEdgePhrase reads "at month end" and "every quarter-end".
func periodEdgePhrase(p *parser) phrase {
	start := p.at
	p.accept("at|on? the|every?")
	one, _ := parseUnit(p)
	// Longer spellings begin a limit, as in "every month ending in June".
	if one.unit < month || !p.accept("-? ending") || p.peek(-1).end-p.peek(-1).start > len("end") {
		p.at = start
		return phrase{}
	}
	return phrase{role: saysDays, apply: func(c *clause) {
		c.scope = one.unit
		c.addSelection(selection{places: []place{{n: -1, of: counted{kind: calendarDays}}}})
	}}
}

// isEveryNthWeek settles whether "every second Friday" counts weeks, and if so applies it.
func (c *clause) isEveryNthWeek(items []positionItem) bool {
	item := items[0]
	if len(items) > 1 || item.of.kind != eachWeekday || item.first != item.last || item.first < 2 || c.period.unit >= month {
		return false
	}
	if item.inDigits && item.first > 2 && item.first <= 5 {
		c.assume("%s is counted within each month.", quoted(c.part))
		return false
	}
	if item.first <= 5 && c.choose(2, "can count weeks, or count within each month") == 1 {
		return false
	}
	c.setStep(amount{item.first, week})
	c.startsOnItsDay = true
	c.addSelection(selection{weekdays: item.of.weekdays})
	return true
}

// selectionOf gives each item that has no noun the next one's, as in "first and third Monday".
func (c *clause) selectionOf(items []positionItem) (chosen selection) {
	following := positionItem{of: counted{kind: calendarDays}}
	for _, item := range slices.Backward(items) {
		c.setCalendar(item.calendar)
		isDate := item.cardinal || item.last > 5 && (following.of.kind == eachWeekday || following.first < 0)
		switch {
		case item.of.kind != nothingSaid:
			following = item
		case isDate:
			item.of = counted{kind: calendarDays}
		default:
			item.of = following.of
		}
		if item.first > 0 && item.last == -1 && item.of.kind == calendarDays {
			item.last = 31
		}
		if item.nearest {
			chosen.nearest |= c.setWithin(allDates, "a day of the month", []numberRange{item.numberRange})
			continue
		}
		for _, n := range c.numbersWithin(366, "a day", []numberRange{item.numberRange}) {
			chosen.places = append(chosen.places, placesOf(n, item.of)...)
		}
	}
	return chosen
}

func placesOf(n int, of counted) (places []place) {
	switch of.kind {
	case eachWeekday:
		for weekday := range of.weekdays.all {
			places = append(places, place{n, counted{eachWeekday, setOf(weekday)}})
		}
	case wholeWeeks:
		for _, date := range sevenDays(n) {
			places = append(places, place{date, counted{kind: calendarDays}})
		}
	default:
		places = append(places, place{n, of})
	}
	return places
}

// sevenDays lists the days of the month on which its nth Monday, or any other weekday, can fall.
func sevenDays(n int) (dates []int) {
	for i := range 7 {
		if n > 0 && (7*n-i <= 31 || n > 5) {
			dates = append(dates, 7*n-i)
		} else if n < 0 && (7*n+i >= -31 || n < -5) {
			dates = append(dates, 7*n+i)
		}
	}
	return dates
}
