package english

import "slices"

// A dateSet is days of the month, counted from its start and from its end.
type dateSet struct{ fromStart, fromEnd set }

var everyDate = dateSet{fromStart: allDates}

func (d *dateSet) add(n int) {
	if n > 0 {
		d.fromStart |= setOf(n)
	} else {
		d.fromEnd |= setOf(-n)
	}
}

func (d dateSet) empty() bool { return d == dateSet{} }

func (d dateSet) numbers() []int {
	numbers := slices.Collect(d.fromStart.all)
	for n := range d.fromEnd.all {
		numbers = append(numbers, -n)
	}
	return numbers
}

// in gives the days in a month of this length.
func (d dateSet) in(length int) set {
	days := d.fromStart
	for n := range d.fromEnd.all {
		days |= setOf(max(length+1-n, 0))
	}
	return days & stepped(1, length, 1)
}

// datesWhere finds the dateSet that has the wanted days in months of every length, if there is one.
func datesWhere(wanted func(length int) set) (dateSet, bool) {
	both := dateSet{allDates, allDates}
	for length := 28; length <= 31; length++ {
		for date := range (stepped(1, length, 1) &^ wanted(length)).all {
			both.fromStart &^= setOf(date)
			both.fromEnd &^= setOf(length + 1 - date)
		}
	}
	for _, candidate := range []dateSet{{fromStart: both.fromStart}, {fromEnd: both.fromEnd}, both} {
		if !slices.ContainsFunc([]int{28, 29, 30, 31}, func(length int) bool { return candidate.in(length) != wanted(length) }) {
			return candidate, true
		}
	}
	return dateSet{}, false
}

// A place is the nth of some days within a month or a longer scope. From the end, n is negative.
type place struct {
	n  int
	of counted
}

// possible gives the days of a month of this length on which the place can fall.
func (p place) possible(length int) set {
	var dates dateSet
	size := max(p.n, -p.n)
	low := 7*size - 6
	high := 7 * size
	if p.of.kind != eachWeekday {
		// Room for weekends and a few holidays.
		low = size
		high = size*7/5 + 5
	}
	if p.of.weekdays == weekendDays {
		high = 7 * (size + 1) / 2
	}
	for n := low; n <= min(high, 31); n++ {
		dates.add(n * p.n / size)
	}
	return dates.in(length)
}

// A selection is the days that any one of its parts names.
type selection struct {
	weekdays set
	dates    dateSet
	// nearest holds the dates of "the weekday nearest the 15th".
	nearest set
	places  []place
	// inYear is set if places count within the year.
	inYear bool
	// nounless is set for "the first", which does not say what it counts.
	nounless bool
}

func (s selection) empty() bool { return s.isWeekdays() && s.weekdays == 0 }

func (s selection) isWeekdays() bool { return s.dates.empty() && s.nearest == 0 && len(s.places) == 0 }

func (s selection) isDates() bool { return s.weekdays|s.nearest == 0 && len(s.places) == 0 }

// byWeekday reports whether every part names a weekday, as "Mondays and the last Friday" does.
func (s selection) byWeekday() bool {
	return s.dates.empty() && s.nearest == 0 && !slices.ContainsFunc(s.places, func(p place) bool { return p.of.kind != eachWeekday })
}

func (s *selection) add(other selection) {
	s.weekdays |= other.weekdays
	s.dates.fromStart |= other.dates.fromStart
	s.dates.fromEnd |= other.dates.fromEnd
	s.nearest |= other.nearest
	s.places = slices.Concat(s.places, other.places)
	s.inYear = s.inYear || other.inYear
}

// parts splits the selection into those that one ordinary rule can each say.
func (s selection) parts() (parts []selection) {
	for _, part := range []selection{{weekdays: s.weekdays}, {dates: s.dates}, {nearest: s.nearest}} {
		if !part.empty() {
			parts = append(parts, part)
		}
	}
	for _, p := range s.places {
		parts = append(parts, selection{places: []place{p}, inYear: s.inYear})
	}
	return parts
}

// mayOverlap reports whether two parts could name one day, on which two rules would start two runs.
func (s selection) mayOverlap() bool {
	if len(s.parts()) > 1 && (s.weekdays != 0 || s.nearest != 0) {
		return true
	}
	for length := 28; length <= 31; length++ {
		for i, p := range s.places {
			if p.possible(length)&s.dates.in(length) != 0 {
				return true
			}
			for _, other := range s.places[:i] {
				distinct := p.of == other.of && p.n*other.n > 0 || p.of.kind == eachWeekday && other.of.kind == eachWeekday && p.of != other.of
				if !distinct && p.possible(length)&other.possible(length) != 0 {
					return true
				}
			}
		}
	}
	return false
}

// A term is the days of some months that are in all its selections.
type term struct {
	months set
	all    []selection
}

// keeping narrows the term to a selection. It is false if no day is left.
func (t term) keeping(s selection) (term, bool) {
	t.all = slices.Clone(t.all)
	for i, have := range t.all {
		if both, ok := intersect(have, s); ok {
			t.all[i] = both
			return t, !both.empty()
		}
	}
	if !s.isWeekdays() || s.weekdays != allWeekdays {
		t.all = append(t.all, s)
	}
	return t, !s.empty()
}

// intersect is false if it takes both selections to say the days that they share.
func intersect(a, b selection) (selection, bool) {
	if a.isWeekdays() && !b.isWeekdays() {
		return intersect(b, a)
	}
	switch {
	case a.isDates() && b.isDates():
		dates, ok := datesWhere(func(length int) set { return a.dates.in(length) & b.dates.in(length) })
		return selection{dates: dates}, ok
	case a.byWeekday() && b.isWeekdays():
		a.weekdays &= b.weekdays
		a.places = slices.DeleteFunc(slices.Clone(a.places), func(p place) bool { return p.of.weekdays&b.weekdays == 0 })
		return a, true
	}
	return selection{}, false
}
