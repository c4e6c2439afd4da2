package english

import (
	"slices"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

// settleDaysOff decides, before any rule is written, which clauses the trigger's calendar narrows.
func (d *draft) settleDaysOff(clauses []*clause, whole *clause) {
	all := append(slices.Clone(clauses), whole)
	for _, c := range all {
		d.part = c.text
		for _, exception := range c.exceptions {
			c.businessDays = c.businessDays || exception.businessDays
			c.holidays = c.holidays || exception.holidays
		}
		if (c.holidays || c.needsHolidays) && d.trigger.Calendar == "" {
			c.refuse("does not say whose holidays; name a calendar, as in “UK holidays”")
		}
		if c.holidays && c.runsAtWeekends() {
			c.choose(1, "would run at weekends, but a calendar skips those along with its holidays; choose this reading, or list the dates")
		}
	}
	everySkips := !slices.ContainsFunc(clauses, func(c *clause) bool { return !c.businessDays && !c.holidays })
	for _, c := range all {
		d.part = c.text
		switch {
		case !c.businessDays && !c.holidays:
		case everySkips || c == whole:
			c.setDaysOff("skip")
		case d.trigger.Calendar != "":
			c.refuse("goes by a calendar, which narrows all of a trigger's rules or none")
		}
		if c.businessDays && d.trigger.Calendar == "" && c != whole {
			c.assume("%s", reading.NoCalendar)
		}
	}
}

func (c *clause) runsAtWeekends() bool {
	weekdays := allWeekdays
	for _, s := range c.selections {
		if s.isWeekdays() {
			weekdays &= s.weekdays
		}
		if len(s.places) > 0 && !slices.ContainsFunc(s.places, func(p place) bool { return p.of.kind == calendarDays || p.of.weekdays&weekendDays != 0 }) {
			weekdays &= mondayToFriday | s.weekdays
		}
	}
	for _, exception := range c.exceptions {
		if exception.onlyWeekdays() {
			weekdays &^= exception.selections[0].weekdays
		}
	}
	return weekdays&weekendDays != 0 && !c.businessDays
}

// setDaysOffPolicy gives the trigger the one policy that its clauses ask for.
func (d *draft) setDaysOffPolicy(clauses []*clause, whole *clause) {
	policy := whole.daysOff
	for _, c := range slices.Backward(clauses) {
		switch {
		case c.daysOff == policy || c.daysOff == "" && whole.daysOff != "":
		case policy == "" && c.governsAll, policy == "" && c.daysOff == "skip":
			policy = c.daysOff
		default:
			d.refusePart(c.text, "treats days off unlike the rest of the schedule, and a trigger has one way")
		}
	}
	d.trigger.NonBusinessDay = policy
	countsBusinessDays := slices.ContainsFunc(d.trigger.Rules, func(r schedule.Rule) bool { return r.Day == "business" })
	if d.trigger.Calendar == "" && (policy != "" || countsBusinessDays) {
		d.assume("%s", reading.NoCalendar)
	}
}
