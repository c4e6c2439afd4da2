package english

// A moment is a date, a time of day or both, at which a schedule starts or ends.
type moment struct {
	date     date
	clock    clock
	hasDate  bool
	hasClock bool
	// delay is the distance from now, for "starting in 10 minutes".
	delay amount
	// excluded is set for "after" and "before".
	excluded bool
	// plain is set for Belfry's own ", from", which only bounds a rule and never sets its phase.
	plain bool
	// exact is set for an end that is plainly included, as after "through".
	exact bool
	// word is the one that led to the moment.
	word string
	text string
}

func (m moment) given() bool { return m.hasDate || m.hasClock || m.delay.unit != noUnit }

func parseMoment(p *parser) (m moment, ok bool) {
	start := p.at
	if p.accept("right? now", "immediately") {
		return moment{delay: amount{0, second}}, true
	}
	if delay, found := tryAfter(p, "in", parseAmount); found {
		p.accept("from now")
		return moment{delay: delay, text: p.since(start)}, true
	}
	m.date, m.hasDate = tryAfter(p, "on|in|at?", parseBoundDate)
	if m.hasDate {
		m.clock, m.hasClock = try(p, parseClockOfDate)
	} else {
		m.clock, m.hasClock = tryAfter(p, "at?", parseClock)
		// In "from 9am on Monday" or "until 5pm on the 1st", the day belongs to the schedule.
		if d, found := tryAfter(p, ",|on?", parseDate); found && m.hasClock {
			m.date = d
			m.hasDate = true
		}
	}
	m.text = p.since(start)
	return m, m.hasClock || m.hasDate
}

// parseClockOfDate reads the one time that follows a date. A list or a range of times belongs to the schedule.
func parseClockOfDate(p *parser) (clock, bool) {
	announced := p.accept("at|t")
	k, ok := parseClock(p)
	if !ok || k.bare && !announced {
		return clock{}, false
	}
	continues := comes(p, func(p *parser) (clock, bool) {
		p.accept(",? and at?", ",", rangeMark)
		if comes(p, parseDate) {
			return clock{}, false
		}
		_, more := parseClock(p)
		return clock{}, more && !comes(p, func(p *parser) (date, bool) { return tryAfter(p, "on?", parseDate) })
	})
	return k, !continues
}

// startPhrase reads "from 1 March", "starting tomorrow at 9:30" and "after 6pm".
func startPhrase(p *parser) phrase {
	afterComma := p.peek(-1).word == ","
	word := p.peek(0).word
	led := afterComma && p.accept("first on") || p.accept(
		"not before", "no|not earlier than", "starting from|with?", "from|since|after", "as of|from",
		"on or|and after", "first run|time", "with effect from",
	)
	if !led {
		return phrase{}
	}
	m, ok := parseMoment(p)
	if !ok {
		return phrase{}
	}
	p.accept("onward|onwards|forward")
	if p.sees("on") && (p.peek(1).kind == endToken || oneOf(p.peek(1).word, ",|;|.|at|every")) {
		p.at++
	}
	m.word = word
	m.excluded = word == "after"
	m.plain = afterComma && word == "from" && m.date.year != 0 || word == "not"
	return limitOf(m, func(c *clause) { c.setStart(m) })
}

// endPhrase reads "until June 30", "before 2028" and "until 5pm".
func endPhrase(p *parser) phrase {
	word := p.peek(0).word
	led := p.sees("for the rest of") && p.accept("for") || p.accept(
		"not after", "no|not later than", "up? until|through and? including?", "up to and? including?", "to",
		"and? ending by|after?", "before", "on or|and before", "expires|expiring",
	)
	if !led {
		return phrase{}
	}
	m, ok := parseMoment(p)
	if !ok {
		return phrase{}
	}
	m.word = word
	m.excluded = word == "before" || p.accept("(? exclusive )?")
	m.exact = word != "until" || p.accept("(? inclusive )?")
	return limitOf(m, func(c *clause) { c.setEnd(m) })
}

func limitOf(m moment, apply func(*clause)) phrase {
	if m.hasClock && !m.hasDate {
		return phrase{role: saysHours, apply: apply}
	}
	return phrase{role: saysLimit, apply: apply}
}

// rangePhrase reads "between 1 October and 31 October", "from Mar 2027 to June 2027" and "between 1 and 5 March".
func rangePhrase(p *parser) phrase {
	mark := rangeMark
	if p.accept("between") {
		mark += "|and"
	} else if !p.accept("from") && p.peek(0).kind != monthToken {
		return phrase{}
	}
	start := p.at
	first, ok := try(p, parseMoment)
	if !ok || !first.hasDate && first.delay.unit == noUnit {
		p.at = start
		first = moment{hasDate: true}
		first.date.day, ok = parseTheDay(p)
	}
	last, found := tryAfter(p, mark, parseMoment)
	if !ok || !found || !last.hasDate {
		return phrase{}
	}
	// "From Monday to Friday" and "from April to October" come round again.
	byWeekday := first.date.isWeekdayAlone() && last.date.isWeekdayAlone()
	if byWeekday && first.hasClock {
		return phrase{role: saysLimit, apply: func(c *clause) { c.refuse("is a stretch of each week; give the hours of each day") }}
	}
	byDate := first.date.isDayAlone() && (last.date.isDayAlone() || last.date.edge < 0 && last.date.whole == month)
	if byWeekday || byDate || first.date.isMonthAlone() && last.date.isMonthAlone() {
		return phrase{}
	}
	if first.date.isDayAlone() {
		first.date.month = last.date.month
		first.date.year = last.date.year
		first.date.text = p.since(start)
	}
	// Both days of "Monday to Friday next week" are in that week.
	if first.date.isWeekdayAlone() && last.date.whole == week && last.date.weekday != 0 {
		first.date.whole = week
		first.date.which = last.date.which
	}
	last.exact = true
	return phrase{role: saysLimit, apply: func(c *clause) {
		c.setStart(first)
		c.setEnd(last)
	}}
}

func (c *clause) setStart(m moment) { c.setLimit(m, &c.start, &c.opens) }

func (c *clause) setEnd(m moment) { c.setLimit(m, &c.end, &c.closes) }

// setLimit keeps a time without a date apart, as it may limit each day.
func (c *clause) setLimit(m moment, dated, daily *moment) {
	target := dated
	if m.hasClock {
		c.checkClocks(m.clock)
		if !m.hasDate {
			target = daily
		}
	}
	c.checkLength(m.delay, c.part)
	switch {
	case !target.given():
		*target = m
	case !c.shared:
		c.refuse("contradicts %s", quoted(target.text))
	}
}

// lengthPhrase reads "for 3 days" and "for the next 2 weeks".
func lengthPhrase(p *parser) phrase {
	if !p.accept("for|over|during the? next|following?", "and? ending after") {
		return phrase{}
	}
	afterNext := oneOf(p.peek(-1).word, "next|following")
	length, ok := try(p, parseAmount)
	if !ok && afterNext {
		length, ok = parseUnit(p)
	}
	if !ok {
		return phrase{}
	}
	return phrase{role: saysLimit, apply: func(c *clause) {
		if c.length.unit != noUnit && !c.shared || length.n == 0 {
			c.refuse("leaves no one length of time")
		}
		c.checkLength(length, c.part)
		c.length = length
	}}
}

// nextFewPhrase reads "the next 3 Fridays".
func nextFewPhrase(p *parser) phrase {
	n, ok := tryAfter(p, "on|for? the? next", parseNumber)
	weekday, found := parseWeekday(p)
	if !ok || !found || n == 0 {
		return phrase{}
	}
	return phrase{role: saysDays, apply: func(c *clause) {
		c.repeats = true
		c.checkLength(amount{n, week}, c.part)
		c.length = amount{n, week}
		c.addSelection(selection{weekdays: setOf(int(weekday))})
	}}
}

// countPhrase reads "10 times", "for 5 runs" and "at most 3 runs".
func countPhrase(p *parser) phrase {
	isCap := p.accept("at most", "up to", "no more than", "a? max|maximum of?", "limited|limit to?")
	p.accept("for? a total of", "for the? next?", "and? ending after", "repeat")
	n := 2
	switch {
	case p.accept("twice"):
	case p.sees("x") && p.peek(1).kind == numberToken:
		p.at++
		n = p.next().n
	case p.peek(0).kind == numberToken:
		n = p.next().n
		if !p.accept("more? time|run|x|repeat") {
			return phrase{}
		}
	default:
		return phrase{}
	}
	p.accept("in? total", "in all", "max|maximum", "at most")
	return phrase{role: saysCount, apply: func(c *clause) {
		if c.count != 0 || n == 0 || n == hugeNumber {
			c.refuse("leaves no one number of runs")
		}
		c.count = n
		c.countIsCap = isCap
	}}
}
