package english

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"belfry/internal/recur"
	"belfry/internal/schedule"
)

var frequencies = map[unit]recur.Frequency{
	second: recur.Secondly, minute: recur.Minutely, hour: recur.Hourly,
	day: recur.Daily, week: recur.Weekly, month: recur.Monthly, year: recur.Yearly,
}

// needsRecurrence reports whether the clause says something that only an RRULE can.
func (c *clause) needsRecurrence() bool {
	return c.byTheClock || len(c.weeks)+len(c.taken) > 0 || c.weekShift != 0 || c.ownLimit
}

func (c *clause) recurrenceOrRefuse(t term, times *timetable, b bounds) []schedule.Rule {
	rules, ok := c.recurrences(t, times, b)
	if !ok || len(c.years) > 0 || len(rules) > 1 && (c.count > 0 && c.ownLimit || len(c.taken) > 0) {
		c.refuse("is more than one rule can say")
	}
	return rules
}

// recurrences gives an rrule for each product of the timetable, which is nil for a beat that goes by the clock.
func (c *clause) recurrences(t term, times *timetable, b bounds) (rules []schedule.Rule, ok bool) {
	base, ok := c.recurringDays(t)
	if !ok {
		return nil, false
	}
	products := []product{{c.hours, c.minutes, c.seconds}}
	switch {
	case times == nil:
	case times.fractions != nil, len(base.Positions) > len(c.taken) && times.count > timesListed:
		return nil, false
	case len(base.Positions) > len(c.taken):
		// Positions count times, so a rule that counts days has one time on each.
		products = nil
		for at := range times.all {
			products = append(products, product{setOf(at / 3600), setOf(at / 60 % 60), setOf(at % 60)})
		}
	default:
		products = times.products()
	}
	start := b.from
	if start == "" && (base.Interval > 1 || base.Count > 0 || times == nil) {
		start = dateText(c.today())
	}
	if c.ownLimit && b.notAfter != "" {
		base.Until = strings.NewReplacer("-", "", ":", "").Replace(b.notAfter)
		if len(base.Until) == len("20270301T0900") {
			base.Until += "00"
		}
	}
	for _, p := range products {
		rule := base
		rule.Hours = slices.Collect(p.hours.all)
		rule.Minutes = slices.Collect(p.minutes.all)
		rule.Seconds = slices.Collect(p.seconds.all)
		rules = append(rules, schedule.Rule{Kind: "rrule", Expr: rule.String(), Start: start})
	}
	return rules, true
}

func (c *clause) recurringDays(t term) (recur.Rule, bool) {
	r := recur.Rule{Weeks: c.weeks, Positions: c.taken, WeekShift: c.weekShift}
	if c.ownLimit {
		r.Count = c.count
	}
	if t.months != allMonths {
		r.Months = slices.Collect(t.months.all)
	}
	// needed is the frequency that the days call for, if any.
	needed := noUnit
	if len(c.weeks) > 0 {
		needed = year
	}
	for _, s := range t.all {
		scope, ok := addRecurringDays(&r, s, len(t.all) == 1 && len(c.taken) == 0)
		if !ok {
			return r, false
		}
		needed = max(needed, scope)
	}
	step := amount{1, cmp.Or(c.takenIn, needed, day)}
	switch {
	case c.byTheClock:
		step = c.beat
	case c.period.n > 1:
		step = c.period
	}
	r.Freq = frequencies[step.unit]
	r.Interval = step.n
	if step.unit == year && needed == month && len(r.Months) == 0 {
		r.Months = slices.Collect(allMonths.all)
	}
	if step.unit >= week && len(r.Weekdays)+len(r.MonthDays)+len(r.YearDays) == 0 {
		addRecurringDays(&r, selection{weekdays: allWeekdays}, false)
	}
	countsDays := len(r.Positions) > len(c.taken)
	fits := (step.unit >= needed || c.byTheClock) && (step.unit != week || len(r.MonthDays) == 0) && (!countsDays || step.unit == needed)
	return r, fits && step.unit != noUnit && cmp.Or(c.takenIn, step.unit) == step.unit
}

// addRecurringDays returns the scope within which the selection counts. RRULE's lists narrow one another, so each takes one selection.
func addRecurringDays(r *recur.Rule, s selection, alone bool) (scope unit, ok bool) {
	scope = month
	if s.inYear {
		scope = year
	}
	countsAlike := len(s.places) > 0 && len(s.parts()) == len(s.places) &&
		!slices.ContainsFunc(s.places, func(p place) bool { return p.of != s.places[0].of })
	switch {
	case s.isDates() && r.MonthDays == nil:
		r.MonthDays = s.dates.numbers()
		return noUnit, true
	case s.byWeekday() && r.Weekdays == nil:
		for weekday := range s.weekdays.all {
			r.Weekdays = append(r.Weekdays, recur.Weekday{Day: time.Weekday(weekday)})
		}
		for _, p := range s.places {
			r.Weekdays = append(r.Weekdays, recur.Weekday{Day: time.Weekday(p.of.weekdays.first()), Nth: p.n})
		}
		if len(s.places) == 0 {
			return noUnit, true
		}
		return scope, true
	case countsAlike && s.places[0].of.kind == calendarDays && r.YearDays == nil:
		for _, p := range s.places {
			r.YearDays = append(r.YearDays, p.n)
		}
		return year, true
	case countsAlike && s.places[0].of.kind == anyOfWeekdays && alone:
		addRecurringDays(r, selection{weekdays: s.places[0].of.weekdays}, false)
		for _, p := range s.places {
			r.Positions = append(r.Positions, p.n)
		}
		return scope, true
	}
	return noUnit, false
}
