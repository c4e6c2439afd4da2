package english

import (
	"cmp"
	"slices"
	"time"
)

// terms finds the clause's days. It leaves period as the step that the rules take.
func (c *clause) terms(b bounds) []term {
	c.settleQuarters(b)
	if c.scope == week || c.period.unit == week && c.scope == noUnit {
		c.placeInWeeks()
	}
	if c.businessDays && (c.daysOff != "skip" || c.trigger.Calendar == "" && slices.ContainsFunc(c.exceptions, (*clause).onlyWeekdays)) {
		c.selections = append(c.selections, selection{weekdays: mondayToFriday})
	}
	terms := []term{{months: cmp.Or(c.months, allMonths)}}
	switch {
	case len(c.dates) > 0:
		terms = c.annualTerms()
	case len(c.selections) == 0:
		terms[0] = c.usualDays(b)
	default:
		c.checkPeriod()
	}
	for _, s := range c.selections {
		var narrowed []term
		for _, scoped := range c.scoped(s, b) {
			for _, t := range terms {
				t.months &= scoped.months
				if kept, ok := t.keeping(scoped.all[0]); ok && t.months != 0 {
					narrowed = append(narrowed, kept)
				}
			}
		}
		terms = narrowed
	}
	for _, exception := range c.exceptions {
		terms = c.without(terms, exception, b)
	}
	if len(terms) == 0 {
		c.refuse("contradicts itself: no day is left")
	}
	return terms
}

// settleQuarters turns "quarterly" into calendar quarters, unless a start gives the day.
func (c *clause) settleQuarters(b bounds) {
	if c.period.unit != quarter {
		return
	}
	startsOnItsDate := c.start.date.day != 0 && len(c.selections) == 1 &&
		slices.Equal(c.selections[0].places, []place{{b.first.Day(), counted{kind: calendarDays}}})
	if c.period.n > 1 || c.start.given() && (len(c.selections) == 0 || startsOnItsDate) {
		c.period = amount{c.period.size(), month}
		return
	}
	c.period = amount{1, month}
	if c.scope == noUnit || c.scope == month && c.months == 0 {
		c.scope = quarter
	}
	if len(c.selections) == 0 && !c.everyDay {
		c.selections = []selection{{places: []place{{1, counted{kind: calendarDays}}}}}
		c.assume("No day was given, so it runs on the first day of each quarter.")
	}
}

// placeInWeeks turns "the last business day of the week" into a weekday.
func (c *clause) placeInWeeks() {
	for i := range c.selections {
		s := &c.selections[i]
		for _, p := range s.places {
			length := 5
			switch {
			case p.of.kind == calendarDays:
				length = 7
				c.assume("A week begins on Monday.")
			case p.of.kind == businessDays && p.n == 1:
				c.setDaysOff("next")
			case p.of.kind == businessDays && p.n == -1:
				c.setDaysOff("previous")
			case p.of.weekdays != mondayToFriday:
				length = 0
			}
			if p.n > length || p.n < -length {
				c.refuse("names a day that cannot be counted within a week")
				return
			}
			s.weekdays |= setOf(((p.n+length+1)%(length+1) + 7) % 7)
		}
		s.places = nil
	}
}

// checkPeriod refuses days that do not go with the step.
func (c *clause) checkPeriod() {
	switch {
	case c.period.unit == week && c.scope >= month, c.period.unit == week && !c.selections[0].isWeekdays():
		c.refuse("counts both in weeks and within months")
	case c.period.unit >= month && c.onlyWeekdays() && !c.everySuchDay && !c.everyDay && len(c.weeks)+len(c.taken) == 0 && !c.businessDays:
		c.refuse(`does not say which of those days; write "the first Monday" or "every Monday"`)
	case c.scope >= month && c.loneWeekday != "":
		c.refusePart(c.loneWeekday, `does not say which; write "the first Monday" or "every Monday"`)
	}
}

// usualDays supplies the day of "weekly" or "every 3 months": the start's, or else the first.
func (c *clause) usualDays(b bounds) term {
	t := term{months: cmp.Or(c.months, allMonths)}
	if c.halfYearly && c.months == 0 && !c.start.given() {
		t.months = setOf(1, 7)
	} else if c.halfYearly && c.months == 0 {
		t.months = setOf(int(b.first.Month()), (int(b.first.Month())+5)%12+1)
	}
	unit := c.period.unit
	if unit == noUnit && c.everyMonthNamed && c.beat.unit == noUnit {
		unit = year
	}
	switch {
	case unit == day && c.scope >= month:
		c.refuse(`may count days within each month or straight through; write "odd days" or leave out "of the month"`)
	case unit < week || c.everyDay || c.businessDays || len(c.weeks) > 0 && unit == year:
		return t
	case c.beat.unit != noUnit:
		c.refuse("does not say on which days")
	}
	model := civil(2024, 1, 1)
	if c.start.given() && (c.start.date.day != 0 || c.start.date.month == 0 || unit != week) {
		model = b.first
	}
	if unit == week {
		t.all = []selection{{weekdays: setOf(int(model.Weekday()))}}
		if !c.start.given() {
			c.assume("No day was given, so it runs on Monday.")
		}
		return t
	}
	t.all = []selection{{dates: dateSet{fromStart: setOf(model.Day())}}}
	if unit == year && c.months == 0 && !c.halfYearly {
		t.months = setOf(int(model.Month()))
	}
	switch {
	case !c.start.given() && unit == year && c.months == 0 && !c.halfYearly:
		c.assume("No date was given, so it runs on 1 January.")
	case !c.start.given():
		c.assume("No day was given, so it runs on the 1st.")
	case unit == month:
		c.noteShortMonths(t.all[0].dates)
	}
	return t
}

func (c *clause) noteShortMonths(dates dateSet) {
	if dates.fromStart.count() == 1 && dates.fromStart.first() > 28 && dates.fromEnd == 0 && c.months == 0 {
		c.assume("A month with no day %d is left out. For the end of each month, write “the last day”.", dates.fromStart.first())
	}
}

func (c *clause) annualTerms() (terms []term) {
	var annual annualDates
	var weekdays set
	for _, r := range c.dates {
		c.addAnnual(&annual, r)
		weekdays |= r.first.weekday
	}
	for _, t := range annual.byDates() {
		t.months &= cmp.Or(c.months, allMonths)
		if t.all[0].dates == everyDate {
			t.all = nil
		}
		if kept, ok := t.keeping(selection{weekdays: cmp.Or(weekdays, allWeekdays)}); ok && t.months != 0 {
			terms = append(terms, kept)
		}
	}
	return terms
}

// placeLimits gives the furthest place that a month can have, and the furthest that is always in a quarter's first month.
func placeLimits(of counted) (inMonth, always int) {
	switch {
	case of.kind == calendarDays:
		return 31, 30
	case of.kind == eachWeekday:
		return 5, 4
	case of.weekdays == weekendDays:
		return 10, 8
	}
	return 23, 15
}

// scoped counts a selection's places within months. The first Monday of a quarter is that of January, April, July or October.
func (c *clause) scoped(s selection, b bounds) []term {
	scope := c.scope
	switch {
	case s.inYear:
		scope = year
	case c.months != 0 || len(c.dates) > 0 || c.halfYearly && scope == noUnit:
		scope = min(scope, quarter)
	case scope == noUnit && c.period.unit == year && len(s.places) > 0:
		scope = year
	}
	fromStart := term{months: allMonths}
	fromEnd := term{months: allMonths}
	switch {
	case c.halfYearly && c.months == 0 && len(c.dates) == 0:
		fromStart.months = setOf(1, 7)
		fromEnd.months = setOf(6, 12)
	case scope == quarter && len(s.places) > 0:
		fromStart.months = stepped(1, 12, 3)
		fromEnd.months = stepped(3, 12, 3)
	case scope == year && c.needsWholeYear(s):
		s.inYear = true
		return []term{{allMonths, []selection{s}}}
	case scope == year && !s.inYear && c.start.date.month != 0:
		fromStart.months = setOf(int(b.first.Month()))
		fromEnd.months = fromStart.months
	case scope == year:
		fromStart.months = setOf(int(time.January))
		fromEnd.months = setOf(int(time.December))
	}
	early := selection{weekdays: s.weekdays, dates: s.dates, nearest: s.nearest}
	var late selection
	for _, p := range s.places {
		limit, always := placeLimits(p.of)
		if scope == quarter {
			limit = always
		}
		if p.n > limit || p.n < -limit {
			c.refuse("counts further than a rule can: at most %d such days", limit)
			return nil
		}
		if p.n < 0 && fromEnd.months != fromStart.months {
			late.addPlace(p)
		} else {
			early.addPlace(p)
		}
	}
	if scope <= month && len(early.parts()) == 1 {
		c.noteShortMonths(early.dates)
	}
	fromStart.all = []selection{early}
	fromEnd.all = []selection{late}
	return []term{fromStart, fromEnd}
}

func (c *clause) needsWholeYear(s selection) bool {
	return len(c.taken) > 0 || s.weekdays != 0 || slices.ContainsFunc(s.places, func(p place) bool {
		_, always := placeLimits(p.of)
		return p.n > always || p.n < -always
	})
}

func (s *selection) addPlace(p place) {
	switch {
	case p.of.kind == calendarDays:
		s.dates.add(p.n)
	case !slices.Contains(s.places, p):
		s.places = append(s.places, p)
	}
}
