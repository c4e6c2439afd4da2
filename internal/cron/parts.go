package cron

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Days are the two day fields of an expression. A list is empty if its field allows every day.
type Days struct {
	// Dates holds -1 for the last day of the month, -2 for the day before, and so on.
	Dates []int
	// Nearest holds n for "nW", and -1 for "LW".
	Nearest  []int
	Weekdays []Weekday
}

// A Weekday is one item of the weekday field. Nth is 0 for every such day, and -1 for the month's last.
type Weekday struct {
	Day time.Weekday
	Nth int
}

// Days lists the day fields in ascending order.
func (e *Expr) Days() Days {
	var days Days
	d := e.days
	if d.dates != everyDate {
		days.Dates = slices.Collect(d.dates.all())
		for back := range d.fromEnd.all() {
			days.Dates = slices.Insert(days.Dates, 0, -back-1)
		}
		for day := range d.nearest.all() {
			days.Nearest = append(days.Nearest, cmp.Or(day, -1))
		}
	}
	if d.weekdays != everyWeekday {
		for day := range d.weekdays.all() {
			days.Weekdays = append(days.Weekdays, Weekday{Day: time.Weekday(day)})
		}
		for code := range d.nth.all() {
			days.Weekdays = append(days.Weekdays, Weekday{Day: time.Weekday(code % 7), Nth: cmp.Or(code/7, -1)})
		}
	}
	return days
}

// ListText writes ascending numbers with commas, and joins the ends of a run with through: "1,3-5".
func ListText(values []int, name func(int) string, through string) string {
	return strings.Join(shortened(values, name, through), ",")
}

// EvenStep returns n if the values are 0, n, 2n… and n divides size, or else 0.
func EvenStep(values []int, size int) int { return evenStep(setOf(values), size) }
