package cron

import "time"

// A dayRule is the day and weekday fields together.
type dayRule struct {
	dates set
	// fromEnd holds n for "L-n", and 0 for "L".
	fromEnd set
	// nearest holds n for "nW", and 0 for "LW".
	nearest set
	// weekdays holds 0 for Sunday.
	weekdays set
	// nth holds 7n+weekday for "weekday#n", with n = 0 for "weekdayL".
	nth set
	// either is true if a day needs to match only one of the two fields.
	either bool
}

var (
	everyDate    = between(1, 31)
	everyWeekday = between(0, 6)
	everyMonth   = between(1, 12)
)

// in returns the matching days of a month of that length, whose 1st falls on that weekday.
func (d *dayRule) in(length, firstWeekday int) set {
	byDate := d.dates
	for back := range d.fromEnd.below(length).all() {
		byDate |= 1 << (length - back)
	}
	for day := range d.nearest.below(length + 1).all() {
		if day == 0 {
			day = length
		}
		byDate |= 1 << nearestWorkday(day, length, firstWeekday)
	}

	week := (d.weekdays | d.weekdays<<7) >> firstWeekday & everyWeekday
	byWeekday := (week | week<<7 | week<<14 | week<<21 | week<<28) << 1
	for code := range d.nth.all() {
		day := 1 + (code%7-firstWeekday+7)%7
		if n := code / 7; n > 0 {
			day += 7 * (n - 1)
		} else {
			day += (length - day) / 7 * 7
		}
		byWeekday |= 1 << day
	}

	if d.either {
		return (byDate | byWeekday).below(length + 1)
	}
	return (byDate & byWeekday).below(length + 1)
}

// nearestWorkday returns the Monday-to-Friday day closest to day, without leaving its month.
func nearestWorkday(day, length, firstWeekday int) int {
	switch weekday := time.Weekday((firstWeekday + day - 1) % 7); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == length:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

var monthLengths = [...]int{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// daysOf returns the days of a month that fire, and the count of days from 1970 to its 1st.
func (e *Expr) daysOf(year, month int) (start int64, days set) {
	if !e.months.has(month) || !e.years.has(year) {
		return 0, 0
	}
	start = time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	length := monthLengths[month]
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		length++
	}
	return start, e.days.in(length, int(start+int64(time.Thursday))%7)
}
