package english

import (
	"cmp"
	"slices"
	"time"
)

const (
	maxSkipDates = 1000
	// yearsSkipped is for how long a yearly exception is listed, where no rule can say it.
	yearsSkipped = 10
)

// without takes an exception's days out of the terms. Its times of day are left to the timetable.
func (c *clause) without(terms []term, exception *clause, b bounds) []term {
	if exception.start.given() {
		exception.dates = []dateRange{{exception.start.date, exception.end.date}}
		if exception.start.hasClock || exception.end.hasClock || !exception.start.hasDate {
			c.refuse("can leave out whole days, but not a stretch from one time to another")
		}
	}
	for _, y := range exception.years {
		for m := range exception.months.all {
			exception.dates = append(exception.dates, dateRange{date{year: y, month: m}, date{year: y, month: m}})
		}
	}
	switch {
	case len(exception.dates) > 0:
		return c.withoutDates(terms, exception.dates, b)
	case len(exception.selections) > 0:
		return c.withoutSelection(terms, cmp.Or(exception.months, allMonths), c.exceptedDays(exception.selections[0]))
	}
	return withoutMonths(terms, exception.months)
}

// exceptedDays asks what "the first" is in "every Monday except the first".
func (c *clause) exceptedDays(written selection) selection {
	if written.inYear {
		c.refuse("cannot leave out a day that is counted within the year")
	}
	s := selection{weekdays: written.weekdays, dates: written.dates, nearest: written.nearest}
	for _, p := range written.places {
		if p.of.kind == calendarDays && written.nounless && c.onlyWeekdays() && c.selections[0].weekdays.count() == 1 && p.n <= 5 &&
			c.choose(2, "may leave out one of those weekdays, or a day of the month") == 0 {
			p.of = counted{eachWeekday, c.selections[0].weekdays}
		}
		if limit, _ := placeLimits(p.of); p.n > limit || p.n < -limit {
			c.refuse("leaves out a day that no month has")
			continue
		}
		s.addPlace(p)
	}
	return s
}

func withoutMonths(terms []term, months set) (left []term) {
	for _, t := range terms {
		t.months &^= months
		if t.months != 0 {
			left = append(left, t)
		}
	}
	return left
}

// withoutSelection takes some days out of some months.
func (c *clause) withoutSelection(terms []term, months set, s selection) []term {
	left := withoutMonths(terms, months)
	inside := withoutMonths(terms, allMonths&^months)
	for _, part := range s.parts() {
		var kept []term
		for _, t := range inside {
			kept = append(kept, c.withoutPart(t, part)...)
		}
		inside = kept
	}
	if len(left)+len(inside) > maxTerms {
		c.refuse("has more exceptions than rules can say")
		return nil
	}
	return append(left, inside...)
}

// maxTerms is as many as a trigger has rules.
const maxTerms = 50

func (c *clause) withoutPart(t term, part selection) (left []term) {
	keep := func(t term, s selection) {
		if kept, ok := t.keeping(s); ok {
			left = append(left, kept)
		}
	}
	dates := part.dates
	switch {
	case part.isWeekdays():
		keep(t, selection{weekdays: allWeekdays &^ part.weekdays})
		return left
	case part.byWeekday():
		weekday := part.places[0].of.weekdays
		keep(t, selection{weekdays: allWeekdays &^ weekday})
		var ok bool
		t, ok = t.keeping(selection{weekdays: weekday})
		if !ok {
			return left
		}
		if len(t.all) == 1 && t.all[0].isWeekdays() && c.period.n <= 1 {
			return append(left, term{t.months, []selection{otherPlaces(part.places[0])}})
		}
		for _, n := range sevenDays(part.places[0].n) {
			dates.add(n)
		}
	case !part.isDates():
		c.refuse("leaves out a day that no rule can leave out")
	}
	others, ok := datesWhere(func(length int) set { return everyDate.in(length) &^ dates.in(length) })
	if !ok {
		c.refuse("leaves out days that no rule can leave out together")
	}
	keep(t, selection{dates: others})
	return left
}

// otherPlaces is every such weekday of the month but one, counted from the same end.
func otherPlaces(left place) (s selection) {
	for n := 5; n >= 1; n-- {
		if left.n > 0 && n != left.n {
			s.places = append(s.places, place{n, left.of})
		} else if left.n < 0 && -n != left.n {
			s.places = append(s.places, place{-n, left.of})
		}
	}
	return s
}

// withoutDates leaves dates with no year out of every year, and lists the others as dates to skip.
func (c *clause) withoutDates(terms []term, ranges []dateRange, b bounds) []term {
	var annual annualDates
	for _, r := range ranges {
		if r.first.yearless() && r.last.yearless() && r.first.weekday == 0 {
			c.addAnnual(&annual, r)
			c.assume("%s is left out every year.", quoted(r.first.text))
		} else {
			c.skip(c.resolveRange(r))
		}
	}
	if annual == (annualDates{}) {
		return terms
	}
	if c.rulesCanLeaveOutDates(terms) && b.notAfter == "" {
		for _, group := range annual.byDates() {
			terms = c.withoutSelection(terms, group.months, group.all[0])
		}
		return terms
	}
	last := c.today().AddDate(yearsSkipped, 0, 0)
	if b.notAfter != "" && b.last.Before(last) {
		last = b.last
	} else {
		c.assume("The dates to skip are listed as far as %d.", last.Year())
	}
	for at := c.today(); !at.After(last); at = at.Add(24 * time.Hour) {
		if _, m, d := at.Date(); annual[m].has(d) {
			c.skip(dateSpan{at, at})
		}
	}
	return terms
}

func (c *clause) rulesCanLeaveOutDates(terms []term) bool {
	countsPlaces := slices.ContainsFunc(terms, func(t term) bool { return len(t.all) > 0 && len(t.all[0].places) > 0 })
	return len(terms) > 0 && c.period.n <= 1 && (c.beat.unit == noUnit || isEven(c.beat)) && !countsPlaces && c.daysOff != "next" && c.daysOff != "previous"
}

func (c *clause) skip(span dateSpan) {
	if !c.governsAll && !c.sharesLimits {
		c.refuse("skips dates in one part of the schedule, and they can only be skipped in all of it")
	}
	for at := span.first; !at.After(span.last) && c.err == nil; at = at.AddDate(0, 0, 1) {
		c.trigger.SkipDates = append(c.trigger.SkipDates, dateText(at))
		if len(c.trigger.SkipDates) > maxSkipDates {
			c.refuse("skips more than %d dates; put them in a calendar", maxSkipDates)
		}
	}
}
