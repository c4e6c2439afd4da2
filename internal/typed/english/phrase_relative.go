package english

// relativeDayPhrase reads a day that is found from another: "the first Monday after the 15th",
// "2 days after the second Tuesday" and "the last business day on or before the 25th".
func relativeDayPhrase(p *parser) phrase {
	p.accept("on? every|the?")
	distance, numbered := try(p, parseNumber)
	edge := ""
	if !numbered {
		distance = 1
		if p.accept("first|1|last|next") {
			edge = p.peek(-1).word
		}
	}
	of, ok := parseCounted(p)
	inclusive := p.accept("on or|and")
	direction := 1
	if p.accept("before", "previous to?") {
		direction = -1
	} else if !p.accept("after|following") {
		return phrase{}
	}
	base, found := parsePositionItem(p)
	if !ok || !found || base.first != base.last || base.cardinal || base.nearest || edge != "" && (edge == "last") != (direction < 0) {
		return phrase{}
	}
	if inclusive {
		distance--
	}
	if of.kind != calendarDays && numbered || distance > 27 || max(base.first, -base.first) > 31 {
		return phrase{}
	}
	return phrase{role: saysDays, apply: func(c *clause) { c.addRelativeDay(of, base, direction, distance) }}
}

// addRelativeDay finds the first day of a kind that is at least distance days from base.
func (c *clause) addRelativeDay(of counted, base positionItem, direction, distance int) {
	baseIsDate := base.of.kind <= calendarDays
	baseIsWeekday := base.of.kind == eachWeekday && base.of.weekdays.count() == 1
	isWeekday := of.kind == eachWeekday && of.weekdays.count() == 1
	var weekdays set
	dates := []int{base.first}
	switch {
	case baseIsWeekday && (isWeekday || of.kind == calendarDays):
		reached := func() int { return (base.of.weekdays.first() + direction*distance + 35) % 7 }
		for isWeekday && !of.weekdays.has(reached()) {
			distance++
		}
		weekdays = setOf(reached())
		dates = sevenDays(base.first)
	case baseIsDate && isWeekday:
		weekdays = of.weekdays
		for i := 1; i < 7; i++ {
			dates = append(dates, base.first+direction*i)
		}
	case baseIsDate && (of.kind == businessDays || of.weekdays == mondayToFriday):
		c.setDaysOff(map[int]string{1: "next", -1: "previous"}[direction])
	case !baseIsDate || of.kind != calendarDays:
		c.refuse("is more than a rule can say")
	}
	var chosen selection
	for _, date := range dates {
		date += direction * distance
		if date*base.first <= 0 || max(date, -date) > 28 && (date != base.first || len(dates) > 1) {
			c.refuse("can fall in another month, which a rule cannot say")
			return
		}
		chosen.places = append(chosen.places, place{date, counted{kind: calendarDays}})
	}
	if len(c.selections) > 0 {
		c.refuse("cannot be joined to other days; give it a clause of its own after a semicolon")
	}
	c.selections = []selection{chosen}
	if weekdays != 0 {
		c.selections = append(c.selections, selection{weekdays: weekdays})
	}
	c.daysAreClosed = true
}
