package english

import "slices"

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
	case first.of.kind == nothingSaid && len(items) == 1 && (inside || !announced && !every && !scoped && !first.inDigits):
		return phrase{}
	}
	// "Last Friday" is as often the one that has passed.
	maybePast := !announced && !every && !scoped && len(items) == 1 && items[0].first == -1 && items[0].of.kind == eachWeekday
	hasStart := slices.ContainsFunc(p.tokens, func(t token) bool { return t.word == "starting" })
	inYear := p.accept("of the year")
	return phrase{role: saysDays, apply: func(c *clause) {
		c.repeats = c.repeats || every
		if every && !scoped && c.isEveryNthWeek(items, hasStart) {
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
func (c *clause) isEveryNthWeek(items []positionItem, hasStart bool) bool {
	item := items[0]
	if len(items) > 1 || item.of.kind != eachWeekday || item.first != item.last || item.first < 2 || c.period.unit >= month {
		return false
	}
	switch {
	case item.first > 5:
	case hasStart && item.first == 2:
		c.assume("%s counts weeks from the start.", quoted(c.part))
	case item.inDigits && item.first > 2 && !hasStart:
		c.assume("%s is counted within each month.", quoted(c.part))
		return false
	case c.choose(2, "can count weeks, or count within each month") == 1:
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
		if item.of.kind == wholeWeeks {
			c.assume("A month's weeks are counted in sevens from its first day, or back from its last.")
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
