package recur

import (
	"iter"
	"slices"
	"time"
)

// A day is counted from 1 January 1970, and a reading in seconds from its midnight.
const secondsPerDay = 24 * 60 * 60

// endDay is the first day that is not searched.
var endDay = firstDayOf(lastYear+1, 1)

const lastYear = 2199

func firstDayOf(year, month int) int64 {
	return time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

func dateOf(day int64) time.Time { return time.Unix(day*secondsPerDay, 0).UTC() }

// A place is where something stands in its month or year, from 1.
type place struct{ number, of int }

func (p place) fromEnd() int { return p.number - p.of - 1 }

func (p place) isAmong(numbers []int) bool {
	return allows(numbers, p.number) || allows(numbers, p.fromEnd())
}

// allows is true for an empty list, which is a part that was left out.
func allows(sorted []int, n int) bool {
	if len(sorted) == 0 {
		return true
	}
	_, found := slices.BinarySearch(sorted, n)
	return found
}

// days yields the days from first up to end that the rule's BY parts allow.
func (r *Rule) days(first, end int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for day := first; day < min(end, endDay); {
			year, month, _ := dateOf(day).Date()
			monthEnd := firstDayOf(year, int(month)+1)
			if !allows(r.Months, int(month)) {
				day = monthEnd
				continue
			}
			monthStart := firstDayOf(year, int(month))
			yearStart := firstDayOf(year, 1)
			yearLength := int(firstDayOf(year+1, 1) - yearStart)
			for ; day < min(monthEnd, end); day++ {
				inMonth := place{int(day-monthStart) + 1, int(monthEnd - monthStart)}
				inYear := place{int(day-yearStart) + 1, yearLength}
				if r.allowsDay(day, inMonth, inYear) && !yield(day) {
					return
				}
			}
		}
	}
}

func (r *Rule) allowsDay(day int64, inMonth, inYear place) bool {
	counted := inMonth
	if r.CountsWeekdaysInYear() {
		counted = inYear
	}
	return inMonth.isAmong(r.MonthDays) && inYear.isAmong(r.YearDays) && r.allowsWeekday(day, counted) &&
		(len(r.Weeks) == 0 || r.weekNumber(day).isAmong(r.Weeks))
}

// CountsWeekdaysInYear reports whether 2TU is the second Tuesday of the year, rather than of a month.
func (r Rule) CountsWeekdaysInYear() bool { return r.Freq == Yearly && len(r.Months) == 0 }

func (r *Rule) allowsWeekday(day int64, at place) bool {
	weekday := time.Weekday((day + int64(time.Thursday)) % 7)
	for _, w := range r.Weekdays {
		if w.Day == weekday && (w.Nth == 0 || w.Nth == (at.number+6)/7 || w.Nth == (at.fromEnd()-6)/7) {
			return true
		}
	}
	return len(r.Weekdays) == 0
}

// weekOf numbers weeks so that the first of 1970 is not negative.
func (r *Rule) weekOf(day int64) int64 { return (day + 10 - int64(r.WeekShift)) / 7 }

func (r *Rule) firstDayOfWeek(week int64) int64 { return week*7 - 10 + int64(r.WeekShift) }

// weekNumber places a day's week in the year that holds most of that week.
func (r *Rule) weekNumber(day int64) place {
	middle := dateOf(r.firstDayOfWeek(r.weekOf(day)) + 3)
	yearLength := int(firstDayOf(middle.Year()+1, 1) - firstDayOf(middle.Year(), 1))
	number := (middle.YearDay() + 6) / 7
	return place{number, number + (yearLength-middle.YearDay())/7}
}

// periodOf numbers the week, month or year that holds a day.
func (r *Rule) periodOf(day int64) int64 {
	year, month, _ := dateOf(day).Date()
	switch r.Freq {
	case Weekly:
		return r.weekOf(day)
	case Monthly:
		return int64(year)*12 + int64(month) - 1
	}
	return int64(year)
}

func (r *Rule) firstDayOfPeriod(period int64) int64 {
	switch r.Freq {
	case Weekly:
		return r.firstDayOfWeek(period)
	case Monthly:
		return firstDayOf(int(period/12), int(period%12)+1)
	}
	return firstDayOf(int(period), 1)
}
