package english

import (
	"cmp"
	"slices"
	"time"

	"belfry/internal/schedule"
)

// rules returns the clause's rules, and the end that it asks of the trigger.
func (c *clause) rules() (rules []schedule.Rule, end string) {
	c.settleBeat()
	switch single := c.settleDates(); {
	case c.delay.unit != noUnit:
		return []schedule.Rule{c.delayRule()}, ""
	case single:
		return c.dateRules(), ""
	}
	c.settleYears()
	b := c.bounds()
	c.checkSaysWhen()
	c.settleLimits(b)
	c.settleNight()
	terms := c.terms(b)
	if c.err != nil {
		return nil, ""
	}
	c.settlePhase(terms, &b)
	rules = c.repeatingRules(terms, b)
	if c.length.unit != noUnit {
		c.boundLength(&b, func() time.Time { return c.firstRun(rules) })
	}
	if c.isSingleRun() {
		return []schedule.Rule{onceAt(c.firstRun(rules))}, b.notAfter
	}
	return rules, b.notAfter
}

func (c *clause) repeatingRules(terms []term, b bounds) (rules []schedule.Rule) {
	h := c.openHours()
	if c.byTheClock {
		if len(terms) > 1 || len(c.clocks)+len(h.windows)+len(h.closed) > 0 {
			c.refuse("is more than one rule can say")
		}
		return c.recurrenceOrRefuse(terms[0], nil, b)
	}
	if (c.elapsed || c.fromStarted) && c.beat.unit == noUnit {
		if c.namesTimeOfDay() || c.daysWereNamed || c.period.unit == noUnit && !c.everyDay {
			c.refuse("counts elapsed time, so it cannot name days or times")
		}
		return []schedule.Rule{c.intervalRule(cmp.Or(c.period, amount{1, day}), b)}
	}
	if !c.needsRecurrence() && c.rate.times == 0 {
		if rule, ok := c.beatRule(terms, h, b); ok {
			return []schedule.Rule{rule}
		}
	}
	if c.elapsed && !c.start.hasClock || c.fromStarted {
		c.refuse("counts elapsed time, which cannot be kept to those days or hours")
	}
	c.suggestForRate(terms)
	times := c.timetable(h, b)
	c.checkRate(terms, times)
	for _, t := range terms {
		if c.err == nil && len(rules) <= schedule.MaxRules {
			rules = append(rules, c.rulesFor(t, times, b)...)
		}
	}
	if c.ownLimit && c.count > 0 && len(rules) > 1 {
		c.refuse("is more than one rule can count")
	}
	return rules
}

// checkSaysWhen refuses a clause that has only limits, and notes the step that a bare time or date is given.
func (c *clause) checkSaysWhen() {
	c.daysWereNamed = c.namesDays() || c.months != 0 || len(c.weeks)+len(c.exceptions) > 0
	stepped := c.repeats && (c.beat.unit != noUnit || c.period.unit != noUnit || c.everyDay || c.everyMonthNamed || len(c.weeks) > 0)
	switch {
	case stepped || c.once && (c.namesDays() || c.namesTimeOfDay()) || c.hours|c.minutes|c.seconds != 0:
	case !c.namesDays() && !c.namesTimeOfDay() && (c.partOfDay == "" || !c.repeats):
		c.refuse(`does not say when; add something like "every day at 9am"`)
	case !c.namesDays() && !c.repeats:
		c.assume("No days were given, so it runs every day.")
	}
}

// isSingleRun reports whether only the first of the clause's times is meant.
func (c *clause) isSingleRun() bool {
	limited := c.start.given() || c.end.given() || c.length.unit != noUnit || c.count > 0 || c.months != 0 || len(c.exceptions)+len(c.years) > 0
	switch {
	case c.repeats || c.minutes|c.seconds|c.hours != 0:
		return false
	case c.once:
		if len(c.clocks) > 1 || c.onlyWeekdays() && c.selections[0].weekdays.count() > 1 {
			c.refuse("says once, but names several times")
		}
		return true
	case c.loneWeekday != "" && c.alone && !limited && !c.sectioned && c.daysOff == "" && !c.narrowedByOnly:
		return c.chooseOnce("lone", c.loneWeekday, 2, "may be once, or every week") == 0
	case c.onlyWeekdays() && c.selections[0].weekdays.count() == 1:
		c.assume("It runs every week.")
	}
	return false
}

func (c *clause) firstRun(rules []schedule.Rule) time.Time {
	t := c.trigger
	t.Timezone = c.now.Location().String()
	t.Rules = rules
	t.NonBusinessDay = c.daysOff
	if plan, problems := schedule.Compile(t, c.setting.Env()); problems == nil && c.err == nil {
		for run := range plan.Runs(c.now) {
			return run.At
		}
	}
	c.refuse("has no time to come")
	return c.now
}

// settleYears turns a run of years into bounds, where those are the clause's to set.
func (c *clause) settleYears() {
	n := len(c.years)
	if n == 0 || !c.alone || c.sectioned || c.years[n-1]-c.years[0] != n-1 || c.start.given() || c.end.given() || c.period.n > 1 && c.years[0] <= c.now.Year() {
		return
	}
	c.start = moment{date: date{year: c.years[0]}, hasDate: true}
	c.end = moment{date: date{year: c.years[n-1]}, hasDate: true, exact: true}
	c.years = nil
}

// settleLimits gives a count to the trigger where it is the trigger's. Any other limit needs a rule that holds its own.
func (c *clause) settleLimits(b bounds) {
	startHasPassed := c.start.given() && b.first.Before(c.today()) || c.start.hasClock && b.first.Equal(c.today()) && b.startsAt < secondOfDay(c.now)
	switch {
	case c.count > 0 && c.governsAll && c.trigger.MaxRuns == 0 && (c.countIsCap || !startHasPassed && !c.sectioned):
		c.trigger.MaxRuns = c.count
	case c.count > 0:
		c.ownLimit = true
		if c.businessDays && c.daysOff != "" && !c.sectioned || b.notAfter != "" {
			c.refuse("cannot count its runs from a start that has passed")
		}
	case c.length.unit != noUnit && !c.governsAll && !c.sharesLimits:
		c.refuse("lasts for a time of its own, and a trigger has one end")
	case b.notAfter != "" && (!c.governsAll && !c.sharesLimits || c.trigger.NotAfter != ""):
		c.ownLimit = true
	}
}

// settleNight moves "Friday night at 1" to Saturday, if that is what was meant.
func (c *clause) settleNight() {
	if c.partOfDay != "night" || len(c.clocks) == 0 || !c.onlyWeekdays() {
		return
	}
	times := c.timesOf(c.clocks)
	if slices.Min(times) >= smallHours || !c.meansNextDay() {
		return
	}
	if slices.Max(times) >= smallHours {
		c.refuse("has times on two days; name each day")
	}
	weekdays := c.selections[0].weekdays
	c.selections[0].weekdays = (weekdays<<1 | weekdays>>6) & allWeekdays
}

// settlePhase says which of every N periods run.
func (c *clause) settlePhase(terms []term, b *bounds) {
	if c.period.n <= 1 || c.elapsed || c.fromStarted {
		return
	}
	if c.startsOnItsDay && len(terms[0].all) > 0 && terms[0].all[0].isWeekdays() && !c.start.hasClock {
		earliest := b.first
		if !c.start.given() && len(c.clocks) <= 1 && slices.Max(append(c.timesOf(c.clocks), 0)) <= secondOfDay(c.now) {
			earliest = earliest.AddDate(0, 0, 1)
		}
		b.first = firstOn(terms[0].all[0].weekdays, earliest)
		b.from = dateText(b.first)
		if !c.start.given() {
			c.assume("No start was given, so it begins on %s.", dateWords(b.first))
		}
	}
	switch {
	case b.from == "":
		c.assume("No start was given, so the %ss count from the one in which it is published.", units[c.period.unit].name)
	case c.daysWereNamed && c.period.unit >= week && !c.startsOnItsDay:
		c.assume("The %ss count from the one that holds %s.", units[c.period.unit].name, dateWords(b.first))
	}
}
