package english

import (
	"cmp"
	"slices"

	"belfry/internal/schedule"
)

// buildTrigger turns the clauses into rules. whole holds what narrows them all.
func (d *draft) buildTrigger(clauses []*clause, whole *clause) {
	d.part = whole.text
	whole.narrowTrigger()
	for _, c := range clauses {
		c.settleHours()
	}
	d.settleDaysOff(clauses, whole)
	var ends []string
	for _, c := range clauses {
		if d.err != nil {
			return
		}
		d.part = c.text
		rules, end := c.rules()
		d.trigger.Rules = append(d.trigger.Rules, rules...)
		if !c.ownLimit {
			ends = append(ends, end)
		}
		if len(d.trigger.Rules) > schedule.MaxRules {
			d.refusePart("", "this needs more than the %d rules that a trigger can have", schedule.MaxRules)
		}
	}
	if len(clauses) == 0 {
		d.refusePart("", `this does not say when; write something like "every weekday at 9am"`)
	}
	d.setNotAfter(slices.Compact(ends))
	d.setDaysOffPolicy(clauses, whole)
	slices.Sort(d.trigger.SkipDates)
	d.trigger.SkipDates = slices.Compact(d.trigger.SkipDates)
}

func (d *draft) setNotAfter(ends []string) {
	switch {
	case len(ends) == 0:
	case len(ends) > 1 && slices.Contains(ends, ""), d.trigger.NotAfter != "" && ends[0] != "":
		d.refusePart("", "the parts of this schedule end at different times, and a trigger has one end")
	case ends[0] != "":
		d.trigger.NotAfter = slices.Min(ends)
	}
}

// narrowTrigger applies sections such as "only on Monday to Friday, from 09:00 until 17:00".
func (c *clause) narrowTrigger() {
	c.isWhole = true
	c.settleHours()
	b := c.bounds()
	c.trigger.NotBefore = b.from
	c.trigger.NotAfter = b.notAfter
	c.trigger.MaxRuns = c.count
	weekdays, ok := weekdaysOf(c.wholeDays(b))
	windows := c.openHours()
	hasRules := c.beat.unit != noUnit || c.period.unit != noUnit || c.length.unit != noUnit || c.delay.unit != noUnit || c.partOfDay != ""
	hasTimes := len(c.clocks)+len(windows.closed) > 0 || c.hours|c.minutes|c.seconds != 0 || len(windows.windows) > 1
	if !ok || hasRules || hasTimes || len(c.dates)+len(c.weeks)+len(c.years)+len(c.taken) > 0 {
		c.refuse("cannot narrow a whole trigger; put a comma before it, in place of the semicolon")
		return
	}
	open := span{0, secondsPerDay}
	if len(windows.windows) == 1 {
		open = windows.windows[0]
	}
	if weekdays != allWeekdays || len(windows.windows) == 1 {
		c.trigger.Window = windowOf(weekdays, open)
	}
}

func (c *clause) wholeDays(b bounds) []term {
	terms := []term{{months: cmp.Or(c.months, allMonths), all: c.selections}}
	for _, exception := range c.exceptions {
		terms = c.without(terms, exception, b)
	}
	return terms
}
