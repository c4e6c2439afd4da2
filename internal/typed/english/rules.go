package english

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"belfry/internal/schedule"
)

// timesListed is the most times with a rhythm that a rule lists, where cron could say them too.
const timesListed = 20

// rulesFor says one term at the timetable's times, in the plainest kind of rule that is exact.
func (c *clause) rulesFor(t term, times *timetable, b bounds) []schedule.Rule {
	if c.needsRecurrence() {
		return c.recurrenceOrRefuse(t, times, b)
	}
	ordinary, isOrdinary := c.ordinaryRules(t, times, b)
	if isOrdinary && (times.count <= timesListed || len(times.products()) > 1) && len(c.years) == 0 {
		return ordinary
	}
	if rules, ok := c.cronRules(t, times, b); ok {
		return rules
	}
	if len(c.years) > 0 {
		c.refuse("cannot be kept to those years; write “from … until …”")
	}
	if isOrdinary {
		return ordinary
	}
	if rules, ok := c.recurrences(t, times, b); ok {
		return rules
	}
	if len(t.all) != 1 || len(t.all[0].parts()) < 2 {
		c.refuse("is more than a rule can say")
		return nil
	}
	var rules []schedule.Rule
	for _, part := range t.all[0].parts() {
		rules = append(rules, c.rulesFor(term{t.months, []selection{part}}, times, b)...)
	}
	if t.all[0].mayOverlap() {
		c.assume("A day that two of these rules name gets two runs.")
	}
	return rules
}

// ordinaryRules uses the kinds days, weeks, months and years.
func (c *clause) ordinaryRules(t term, times *timetable, b bounds) ([]schedule.Rule, bool) {
	if len(t.all) > 1 || times.count > schedule.MaxTimes {
		return nil, false
	}
	base := schedule.Rule{From: b.from, Times: times.texts()}
	if len(base.Times) == 1 {
		base.Time = base.Times[0]
		base.Times = nil
	}
	if c.period.n > 1 {
		base.Every = new(c.period.n)
	}
	if t.months != allMonths {
		base.Months = monthNames(t.months)
	}
	steps := func(u unit) bool { return c.period.n <= 1 || c.period.unit == u }
	s := selection{weekdays: allWeekdays}
	if len(t.all) == 1 {
		s = t.all[0]
	}
	switch {
	case len(t.all) == 0 && steps(day):
		base.Kind = "days"
		return []schedule.Rule{base}, c.period.n <= 3660
	case s.isWeekdays():
		base.Kind = "weeks"
		base.Weekdays = weekdayNames(s.weekdays)
		return []schedule.Rule{base}, steps(week) && c.period.n <= 52
	case s.weekdays|s.nearest != 0 || s.inYear || s.mayOverlap():
		return nil, false
	case steps(year) && (c.period.unit == year && (t.months != allMonths || c.period.n > 1) || t.months.count() == 1):
		base.Kind = "years"
		base.Months = monthNames(t.months)
	case steps(month) && c.period.n <= 60:
		base.Kind = "months"
	default:
		return nil, false
	}
	return c.monthlyRules(base, s)
}

func (c *clause) monthlyRules(base schedule.Rule, s selection) (rules []schedule.Rule, ok bool) {
	if !s.dates.empty() {
		rule := base
		rule.Days = s.dates.numbers()
		rules = append(rules, rule)
	}
	for _, p := range slices.Backward(s.places) {
		rule := base
		rule.Nth = p.n
		switch {
		case p.of.kind == eachWeekday:
			rule.Day = weekdayNames(p.of.weekdays)[0]
		case p.of.kind == businessDays, p.of.weekdays == mondayToFriday && c.trigger.Calendar == "":
			rule.Day = "business"
		default:
			return nil, false
		}
		rules = append(rules, rule)
	}
	return rules, true
}

// weekdayNames lists from Monday.
func weekdayNames(weekdays set) (names []string) {
	for i := 1; i <= 7; i++ {
		if weekdays.has(i % 7) {
			names = append(names, strings.ToLower(time.Weekday(i % 7).String()[:3]))
		}
	}
	return names
}

func monthNames(months set) (names []string) {
	for m := range cmp.Or(months, allMonths).all {
		names = append(names, schedule.MonthValue(time.Month(m)))
	}
	return names
}
