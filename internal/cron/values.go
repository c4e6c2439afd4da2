package cron

import "slices"

// Values are what an expression matches, field by field. A time must match every field.
type Values struct {
	Seconds, Minutes, Hours, Months []int
	// Days holds -1 for the last day of the month, -2 for the day before, and so on.
	Days []int
	// Weekdays holds 0 for Sunday.
	Weekdays []int
	Years    []int
}

// Values lists what the expression matches, in ascending order. It returns false where lists cannot
// say that: for "either day field", for W, and for # or L among other days.
func (e *Expr) Values() (Values, bool) {
	d := e.days
	v := Values{
		Seconds: slices.Collect(e.seconds.all()), Minutes: slices.Collect(e.minutes.all()), Hours: slices.Collect(e.hours.all()),
		Months: slices.Collect(e.months.all()), Days: slices.Collect(d.dates.all()), Weekdays: slices.Collect(d.weekdays.all()),
	}
	for back := range d.fromEnd.all() {
		v.Days = append(v.Days, -back-1)
	}
	for year := firstYear; year <= lastYear; year++ {
		if e.years.has(year) {
			v.Years = append(v.Years, year)
		}
	}
	if d.nth.count() == 1 && d.weekdays == 0 && d.dates == everyDate {
		v.Weekdays = []int{d.nth.first() % 7}
		v.Days = []int{-7, -6, -5, -4, -3, -2, -1}
		if nth := d.nth.first() / 7; nth > 0 {
			v.Days = slices.Collect(between(7*nth-6, min(7*nth, 31)).all())
		}
		return v, true
	}
	slices.Sort(v.Days)
	return v, !d.either && d.nearest == 0 && d.nth == 0
}

// EitherDay reports whether a day needs to match only one of the two day fields.
func (e *Expr) EitherDay() bool { return e.days.either }

// NameWeekdays rewrites a weekday field with names, given Sunday's number in its dialect.
// A number that is no weekday there stays as it is.
func NameWeekdays(field string, sunday int) string { return nameWeekdays(field, sunday) }
