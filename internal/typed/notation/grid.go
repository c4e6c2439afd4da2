package notation

import (
	"slices"
	"time"

	"belfry/internal/cron"
	"belfry/internal/schedule"
)

// The fields of a grid.
const (
	years = iota
	months
	days
	weekdays
	hours
	minutes
	seconds
	fieldCount
)

// everyValue holds all that each field can match. Nothing changes these lists.
var everyValue = [fieldCount][]int{
	years: between(1970, 2199), months: between(1, 12), days: between(1, 31), weekdays: between(0, 6),
	hours: between(0, 23), minutes: between(0, 59), seconds: between(0, 59),
}

// A grid is the readings of a clock that match a list in every field. The lists are in ascending order.
// Days below zero count from the end of the month, and weekday 0 is Sunday.
type grid struct {
	values [fieldCount][]int
	// rhythm is set if it follows the clock through a change, though it leaves out some hours, as */2 does in cron.
	rhythm bool
}

func between(first, last int) []int { return stepping(first, last, 1) }

func stepping(first, last, step int) []int {
	var values []int
	for n := first; n <= last; n += step {
		values = append(values, n)
	}
	return values
}

func sorted(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }

func gridOf(expr *cron.Expr) (grid, bool) {
	v, ok := expr.Values()
	values := [fieldCount][]int{
		years: v.Years, months: v.Months, days: v.Days, weekdays: v.Weekdays, hours: v.Hours, minutes: v.Minutes, seconds: v.Seconds,
	}
	return grid{values: values, rhythm: !expr.FixedTime()}, ok
}

func (g grid) isOpen(fields ...int) bool {
	for _, field := range fields {
		if !slices.Equal(g.values[field], everyValue[field]) {
			return false
		}
	}
	return true
}

func (g grid) isEmpty() bool {
	return slices.ContainsFunc(g.values[:], func(values []int) bool { return len(values) == 0 })
}

func (g grid) with(field int, values []int) grid {
	g.values[field] = values
	return g
}

// among returns the values of a field that are in a list, and those that are not.
func (g grid) among(field int, list []int) (inside, outside []int) {
	for _, value := range g.values[field] {
		if _, found := slices.BinarySearch(list, value); found {
			inside = append(inside, value)
		} else {
			outside = append(outside, value)
		}
	}
	return inside, outside
}

// apart returns grids with the same times, of which no two share one. Two rules that did would start two runs.
// It returns false if that takes more than a trigger can have.
func apart(grids []grid) ([]grid, bool) {
	var kept []grid
	for i, g := range grids {
		pieces := []grid{g}
		for _, earlier := range grids[:i] {
			var rest []grid
			for _, piece := range pieces {
				rest = append(rest, piece.without(earlier)...)
			}
			pieces = rest
			if len(kept)+len(pieces) > schedule.MaxRules {
				return nil, false
			}
		}
		kept = append(kept, pieces...)
	}
	return kept, true
}

// without returns grids that hold the times of g that other lacks.
func (g grid) without(other grid) []grid {
	if !g.meets(other) {
		return []grid{g}
	}
	if g.daysCompareWith(other) {
		return g.cutAround(other)
	}
	var pieces []grid
	for _, length := range monthLengths() {
		piece := g.inMonthsOf(length)
		obstacle := other.inMonthsOf(length)
		if piece.meets(obstacle) {
			pieces = append(pieces, piece.cutAround(obstacle)...)
		} else if !piece.isEmpty() {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// daysCompareWith reports whether a day that both grids match can have the same number in both.
func (g grid) daysCompareWith(other grid) bool {
	both := slices.Concat(g.values[days], other.values[days])
	return other.isOpen(days) || slices.Min(both) > 0 || slices.Max(both) < 0 || g.isOpen(days) && slices.Max(other.values[days]) < 0
}

func (g grid) meets(other grid) bool {
	if g.isEmpty() || other.isEmpty() {
		return false
	}
	for field := range fieldCount {
		if inside, _ := g.among(field, other.values[field]); inside == nil && field != days {
			return false
		}
	}
	return slices.ContainsFunc(between(28, 31), func(length int) bool {
		inside, _ := g.with(days, g.datesIn(length)).among(days, other.datesIn(length))
		return inside != nil
	})
}

// cutAround takes off, field by field, what lies outside other.
func (g grid) cutAround(other grid) []grid {
	var pieces []grid
	// The time of day comes first, so that lines which differ in it keep their days whole.
	for _, field := range []int{hours, minutes, seconds, weekdays, months, years, days} {
		if other.isOpen(field) {
			continue
		}
		if field == days && g.isOpen(days) && other.values[days][0] < 0 {
			g = g.with(days, between(-31, -1))
		}
		inside, outside := g.among(field, other.values[field])
		if outside != nil {
			pieces = append(pieces, g.with(field, outside))
		}
		g = g.with(field, inside)
	}
	return pieces
}

// datesIn returns the days that match in a month of some length, all counted from its start.
func (g grid) datesIn(length int) []int {
	var dates []int
	for _, date := range g.values[days] {
		if date < 0 {
			date += length + 1
		}
		if date >= 1 && date <= length {
			dates = append(dates, date)
		}
	}
	return sorted(dates)
}

// A monthLength is the months that have a number of days, and the years in which they do.
type monthLength struct {
	days          int
	months, years []int
}

func monthLengths() []monthLength {
	isLeap := func(year int) bool { return time.Date(year, time.February, 29, 0, 0, 0, 0, time.UTC).Day() == 29 }
	all := everyValue[years]
	return []monthLength{
		{31, []int{1, 3, 5, 7, 8, 10, 12}, all},
		{30, []int{4, 6, 9, 11}, all},
		{29, []int{2}, slices.DeleteFunc(slices.Clone(all), func(year int) bool { return !isLeap(year) })},
		{28, []int{2}, slices.DeleteFunc(slices.Clone(all), isLeap)},
	}
}

func (g grid) inMonthsOf(length monthLength) grid {
	inMonths, _ := g.among(months, length.months)
	inYears, _ := g.among(years, length.years)
	return g.with(months, inMonths).with(years, inYears).with(days, g.datesIn(length.days))
}

// comes reports whether some month has one of the grid's days.
func (g grid) comes() bool {
	return slices.ContainsFunc(monthLengths(), func(length monthLength) bool { return !g.inMonthsOf(length).isEmpty() })
}
