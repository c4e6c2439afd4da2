package english

import "time"

// weekdayLetters are the timetable spellings that can be read in only one way.
var weekdayLetters = map[string]set{"mwf": setOf(1, 3, 5), "tth": setOf(2, 4), "mtwtf": mondayToFriday, "mtwrf": mondayToFriday}

// weekdaysPhrase reads "on Mondays", "Mon-Fri", "every other Friday" and "at weekends".
func weekdaysPhrase(p *parser) phrase {
	p.accept("on|at|during|for|over|once")
	every := p.accept("every|all")
	p.accept("day - of - week")
	weeks := 1
	if p.accept("other") {
		weeks = 2
	} else if every && p.peek(0).kind == numberToken {
		weeks = p.next().n
	}
	first := p.peek(0)
	days := parseWeekdays(p)
	if days == 0 || weeks != 1 && days == mondayToFriday && first.kind != weekdayToken {
		return phrase{}
	}
	last := p.peek(-1)
	lone := !every && weeks == 1 && days.count() == 1 && !last.plural
	found := phrase{role: saysDays}
	if weeks != 1 {
		found.role |= saysPeriod
	}
	found.apply = func(c *clause) {
		if weeks != 1 {
			c.setStep(amount{weeks, week})
			c.startsOnItsDay = true
		}
		if lone && !last.short && len(c.clocks) == 0 {
			c.loneWeekday = c.part
		}
		if last.word == "weeknight" {
			c.partOfDay = "night"
		}
		c.repeats = c.repeats || every || last.plural
		c.everySuchDay = every || last.plural || days.count() > 2
		c.addSelection(selection{weekdays: days})
	}
	return found
}

func parseWeekdays(p *parser) (days set) {
	for _, run := range list(p, parseWeekdayRuns) {
		days |= run
	}
	return days
}

// parseWeekdayRuns reads weekdays with nothing but spaces between them.
func parseWeekdayRuns(p *parser) (days set, ok bool) {
	if p.peek(-1).word == "and" {
		p.accept("on")
	}
	for {
		run, found := try(p, parseWeekdayRun)
		if !found {
			return days, days != 0
		}
		days |= run
		if p.peek(0).kind != weekdayToken || p.peek(-1).kind != weekdayToken {
			return days, true
		}
	}
}

func parseWeekdayRun(p *parser) (set, bool) {
	switch {
	case p.accept("weekday|weeknight", "m - f", "the working|work week"), p.peek(-1).word == "during" && p.accept("the week"):
		return mondayToFriday, true
	case p.accept("the? weekend day?"):
		return weekendDays, true
	case weekdayLetters[p.peek(0).word] != 0:
		return weekdayLetters[p.next().word], true
	}
	mark := rangeMark
	if p.accept("between") {
		mark = "and"
	}
	needsEnd := mark == "and" || p.accept("from")
	first, ok := parseWeekday(p)
	last, isRange := tryAfter(p, mark, parseWeekday)
	if !isRange {
		return setOf(int(first)), ok && !needsEnd
	}
	run := around(int(first), int(last), allWeekdays)
	// "Mon-Wed-Fri" is a list.
	for listed := setOf(int(first), int(last)); mark == rangeMark && p.peek(-2).word == "-"; {
		next, more := tryAfter(p, "-", parseWeekday)
		if !more {
			break
		}
		listed |= setOf(int(next))
		run = listed
	}
	return run, ok
}

func parseWeekday(p *parser) (time.Weekday, bool) {
	t, ok := p.take(weekdayToken)
	return time.Weekday(t.n), ok
}

// oddOrEvenPhrase reads "on odd days", "every even hour" and "in even weeks".
func oddOrEvenPhrase(p *parser) phrase {
	if !p.accept("on|in|during|at|of? every|all|the? odd|even") {
		return phrase{}
	}
	odd := p.peek(-1).word == "odd"
	p.accept("-? numbered")
	from := func(low int) int {
		if odd == (low%2 == 1) {
			return low
		}
		return low + 1
	}
	switch {
	case p.accept("minute"):
		return phrase{role: saysBeat, apply: func(c *clause) { c.minutes |= stepped(from(0), 59, 2) }}
	case p.accept("hour"):
		return phrase{role: saysHours, apply: func(c *clause) { c.hours |= stepped(from(0), 23, 2) }}
	case p.accept("day|date"):
		return phrase{role: saysDays, apply: func(c *clause) {
			c.addSelection(selection{dates: dateSet{fromStart: stepped(from(1), 31, 2)}})
		}}
	case p.accept("iso? week"):
		return weeksOf([]numberRange{{from(1), 53, 2}})
	case p.accept("month"):
		return phrase{role: saysMonths, apply: func(c *clause) { c.narrowMonths(stepped(from(1), 12, 2)) }}
	}
	return phrase{}
}

// weeksPhrase reads "in week 20" and "in the 1st and last week of the year".
func weeksPhrase(p *parser) phrase {
	if p.accept("in|of|during iso? week") {
		return weeksOf(numberRanges(p, parseBareNumber))
	}
	if !p.accept("in|of|during the") {
		return phrase{}
	}
	ranges := numberRanges(p, parsePosition)
	if !p.accept("week of the year") {
		return phrase{}
	}
	return weeksOf(ranges)
}

func weeksOf(ranges []numberRange) phrase {
	if len(ranges) == 0 {
		return phrase{}
	}
	return phrase{role: saysMonths, apply: func(c *clause) {
		c.repeats = true
		c.weeks = append(c.weeks, c.numbersWithin(53, "a week", ranges)...)
	}}
}

// numbersWithin lists positions, which may count from the end.
func (c *clause) numbersWithin(limit int, noun string, ranges []numberRange) (numbers []int) {
	for _, r := range ranges {
		if r.first == 0 || r.first < -limit || r.last > limit || r.last < r.first || r.first < 0 != (r.last < 0) {
			c.refuse("names %s that does not exist", noun)
			return nil
		}
		for n := r.first; n <= r.last; n += r.step {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// weekStartPhrase reads "with weeks beginning on Sunday".
func weekStartPhrase(p *parser) phrase {
	first, ok := tryAfter(p, "with week starting on?", parseWeekday)
	if !ok {
		return phrase{}
	}
	return phrase{apply: func(c *clause) { c.weekShift = (int(first) + 6) % 7 }}
}

// positionsTakenPhrase reads Belfry's words for BYSETPOS: "taking the last of those times in each month".
func positionsTakenPhrase(p *parser) phrase {
	if !p.accept("taking the") {
		return phrase{}
	}
	ranges := numberRanges(p, parsePosition)
	one, ok := tryAfter(p, "of those time in every", parseUnit)
	if !ok || len(ranges) == 0 {
		return phrase{}
	}
	return phrase{apply: func(c *clause) {
		c.takenIn = one.unit
		c.taken = c.numbersWithin(366, "a position", ranges)
	}}
}
