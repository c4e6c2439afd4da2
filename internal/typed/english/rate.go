package english

// suggestForRate offers days or times for a rate that names none, such as "twice a week".
func (c *clause) suggestForRate(terms []term) {
	r := c.rate
	unnamed := !c.namesDays() && c.months == 0 && len(terms) == 1 && len(terms[0].all) == 1
	const problem = "does not say when; add that, or choose this reading"
	switch {
	case r.per == day && !c.namesTimeOfDay() && c.beat.unit == noUnit && 24%r.times == 0:
		c.choose(1, problem)
		c.beat = amount{24 / r.times, hour}
	case r.per == week && r.times == 2 && unnamed:
		c.choose(1, problem)
		terms[0].all[0].weekdays = setOf(1, 4)
	case r.per == month && r.times == 2 && unnamed:
		c.choose(1, problem)
		terms[0].all[0].dates = dateSet{fromStart: setOf(1, 15)}
	case r.per == year && r.times == 2 && unnamed && !c.halfYearly:
		c.choose(1, problem)
		terms[0].months |= setOf((terms[0].months.first()+5)%12 + 1)
	default:
		return
	}
	c.assumed = nil
}

// checkRate refuses "twice a day at 9, 12 and 15".
func (c *clause) checkRate(terms []term, times *timetable) {
	if c.rate.times == 0 {
		return
	}
	found := 0
	switch c.rate.per {
	case minute:
		found = c.seconds.count()
	case hour:
		found = c.minutes.count()
	case day:
		found = times.count
	default:
		for _, t := range terms {
			found += c.daysIn(t)
		}
	}
	if found != c.rate.times {
		c.refuse("must name the %d times in each %s", c.rate.times, units[c.rate.per].name)
	}
}

// daysIn counts a term's days in one of the rate's units.
func (c *clause) daysIn(t term) int {
	if len(t.all) == 0 {
		if c.businessDays {
			return mondayToFriday.count()
		}
		return 0
	}
	s := t.all[0]
	if c.rate.per == week {
		return s.weekdays.count()
	}
	inMonth := len(s.dates.numbers()) + len(s.places) + s.nearest.count()
	if c.rate.per == year {
		return inMonth * t.months.count()
	}
	return inMonth
}
