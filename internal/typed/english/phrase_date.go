package english

import (
	"slices"
	"strings"
)

// A dateRange is the days from one date to another. For one date, the two are equal.
type dateRange struct{ first, last date }

// datesPhrase reads "tomorrow", "on 25 December", "Dec 24-26" and "the 1st and 15th of March and September".
func datesPhrase(p *parser) phrase {
	start := p.at
	if p.sees("24 / 7") && !oneOf(p.peek(3).word, "/") {
		return phrase{}
	}
	every := p.accept("on? every")
	led := p.accept("from")
	if !p.accept("on|for|during|at") && p.sees("of|in this|next") {
		p.at++
	}
	ranges := slices.Concat(list(p, parseDateRanges)...)
	if len(ranges) == 0 || led && (len(ranges) > 1 || ranges[0].first == ranges[0].last) {
		return phrase{}
	}
	// "1 March and 1 June 2027" are both in 2027.
	for i := len(ranges) - 2; i >= 0; i-- {
		next := ranges[i+1].last
		if r := &ranges[i]; r.last.yearless() && next.year != 0 && r.last.month <= next.month && r.first.month <= r.last.month {
			r.first.year = next.year
			r.last.year = next.year
		}
	}
	// The months of "1 of Jan, Apr and Jul" are a list only in what repeats.
	repeats := every || len(ranges) > 1 && ranges[0].first.text == ranges[1].first.text && ranges[0].first.month != ranges[1].first.month
	partOfDay := ""
	for _, t := range p.tokens[start:p.at] {
		if oneOf(t.word, "tonight|morning|afternoon|evening") {
			partOfDay = strings.TrimPrefix(t.word, "to")
		}
	}
	return phrase{role: saysDate, apply: func(c *clause) {
		if len(c.dates) > 0 && c.joiner == adjacent {
			c.refuse(`is a second date; join the two with "and"`)
		}
		if partOfDay != "" {
			c.partOfDay = partOfDay
		}
		c.repeats = c.repeats || repeats
		c.annual = c.annual || repeats
		c.dates = append(c.dates, ranges...)
	}}
}

func parseDateRanges(p *parser) ([]dateRange, bool) {
	start := p.at
	p.accept("on")
	var best []dateRange
	end := p.at
	for _, form := range []func(*parser) ([]dateRange, bool){parseDateToDate, parseDaysOfMonths, parseMonthsDays} {
		p.at = start
		if ranges, ok := tryAfter(p, "on?", form); ok && p.at > end {
			best = ranges
			end = p.at
		}
	}
	p.at = end
	return best, best != nil
}

func parseDateToDate(p *parser) ([]dateRange, bool) {
	first, ok := parseDate(p)
	// "Tomorrow until Friday" and "1 March to 5 March" alike.
	if last, isRange := tryAfter(p, rangeMark, parseDate); isRange {
		return []dateRange{{first, last}}, ok
	}
	return []dateRange{{first, first}}, ok
}

// parseDaysOfMonths reads "24-26 December" and "1 and 15 of January, April and July".
func parseDaysOfMonths(p *parser) ([]dateRange, bool) {
	start := p.at
	days := numberRanges(p, parseTheDay)
	p.accept("day? of")
	months := list(p, func(p *parser) (token, bool) {
		name, ok := p.take(monthToken)
		return name, ok && !comes(p, parseDayOfMonth) && !p.sees(rangeMark)
	})
	if comes(p, parseFurtherMonth) {
		return nil, false
	}
	y, _ := tryAfter(p, ",?", parseYear)
	return datesIn(y, months, days, p.since(start))
}

// parseMonthsDays reads "December 24-26" and "March 1 and 15".
func parseMonthsDays(p *parser) ([]dateRange, bool) {
	start := p.at
	name, ok := p.take(monthToken)
	if !ok {
		return nil, false
	}
	days := numberRanges(p, func(p *parser) (int, bool) {
		n, found := parseTheDay(p)
		return n, found && p.peek(0).kind != monthToken && !comes(p, parseCounted) && !p.sees("of")
	})
	y, _ := tryAfter(p, ",?", parseYear)
	return datesIn(y, []token{name}, days, p.since(start))
}

func parseTheDay(p *parser) (int, bool) {
	p.accept("the")
	n, ok := parseDayOfMonth(p)
	return n, ok && n > 0
}

func datesIn(y int, months []token, days []numberRange, text string) (ranges []dateRange, ok bool) {
	if len(months) > 12 || len(days) > 31 {
		return nil, false
	}
	for _, name := range months {
		for _, r := range days {
			if r.step != 1 || r.last < r.first || len(months) > 1 && r.last > 28 {
				return nil, false
			}
			ranges = append(ranges, dateRange{date{year: y, month: name.n, day: r.first, text: text}, date{year: y, month: name.n, day: r.last, text: text}})
		}
	}
	return ranges, ranges != nil
}

// monthsPhrase reads "in June, July and August", "from March to October", "of every January" and "in March 2028".
func monthsPhrase(p *parser) phrase {
	p.accept("in|of|during|for|throughout|on")
	every := p.accept("every")
	p.accept("the month of")
	var months set
	for _, run := range list(p, parseMonthRun) {
		months |= run
	}
	y, dated := try(p, parseYear)
	if months == 0 || dated && (months.has(12) && months.has(1) && months != allMonths || p.sees(rangeMark)) {
		return phrase{}
	}
	return phrase{role: saysMonths, apply: func(c *clause) {
		c.repeats = c.repeats || every
		if every {
			c.everyMonthNamed = true
		}
		c.narrowMonths(months)
		if dated {
			c.addYears([]numberRange{{y, y, 1}})
		}
	}}
}

func parseMonthRun(p *parser) (set, bool) {
	if p.sees("q") && p.peek(1).glued && p.peek(1).n >= 1 && p.peek(1).n <= 4 && p.peek(1).digits() == 1 {
		p.at++
		last := 3 * p.next().n
		return stepped(last-2, last, 1), true
	}
	mark := rangeMark
	if p.accept("between") {
		mark = "and"
	}
	needsEnd := mark == "and" || p.accept("from")
	p.accept("in")
	first, ok := parseMonth(p)
	last, isRange := tryAfter(p, mark, parseMonth)
	if isRange {
		return around(first, last, allMonths), ok
	}
	months := setOf(first)
	for p.peek(0).kind == monthToken {
		months |= setOf(p.next().n)
	}
	return months, ok && !needsEnd
}

// parseMonth leaves alone the month of "March 5".
func parseMonth(p *parser) (int, bool) {
	if comes(p, parseMonthFirst) {
		return 0, false
	}
	name, ok := p.take(monthToken)
	return name.n, ok
}

func (c *clause) narrowMonths(months set) {
	switch {
	case c.months == 0:
		c.months = months
	case c.joiner == and:
		c.months |= months
	case c.months&months == 0:
		c.refuse("contradicts the months already given")
	default:
		c.months &= months
	}
}

// yearsPhrase reads "in 2028" and "in 2027 through 2030".
func yearsPhrase(p *parser) phrase {
	if !p.accept("in|during|throughout|of|for the? year?") {
		return phrase{}
	}
	ranges := numberRanges(p, parseYear)
	if len(ranges) == 0 {
		return phrase{}
	}
	return phrase{role: saysMonths, apply: func(c *clause) { c.addYears(ranges) }}
}

func (c *clause) addYears(ranges []numberRange) {
	if len(c.years) > 0 {
		c.refuse("contradicts the years already given")
	}
	c.years = c.numbersWithin(2199, "a year", ranges)
	slices.Sort(c.years)
	c.years = slices.Compact(c.years)
}

// delayPhrase reads "in 20 minutes", "2 hours from now" and "10 minutes after it is published".
func delayPhrase(p *parser) phrase {
	if p.accept("right? now|away", "immediately", "as soon as it is published", "on publishing|publish") {
		return phrase{role: saysDate | saysTimes, apply: func(c *clause) { c.setDelay(amount{0, second}, true) }}
	}
	led := p.accept("in|after")
	delay, ok := parseAmount(p)
	onPublish := p.accept("after it is published", "after publishing")
	if !ok || !onPublish && !p.accept("from now", "later", "'? time") && !led {
		return phrase{}
	}
	return phrase{role: saysDate, apply: func(c *clause) { c.setDelay(delay, onPublish) }}
}

func (c *clause) setDelay(delay amount, onPublish bool) {
	if c.delay.unit != noUnit {
		c.refuse("contradicts the delay already given")
	}
	c.checkLength(delay, c.part)
	c.delay = delay
	c.delayFromPublish = onPublish
}
