package schedule

import (
	"strings"
	"time"

	"belfry/internal/recur"
)

// withOutline also writes a rule's months and days in the fields that another kind reads, as far as they go.
func withOutline(r Rule, o outline, to string) Rule {
	monthly := o.period == recur.Monthly || (o.period == recur.Daily && len(o.dates) > 0)
	switch plain, err := o.uncounted(); {
	case to == yearsKind.name && monthly && err == nil:
		o.months = monthsNumbered(plain.months).numbers()
		r.Every = nil
	case to == yearsKind.name && o.period == recur.Monthly && o.every%12 == 0:
		o.months = []int{int(monthOf(o.origin)%12) + 1}
		r.Every = new(o.every / 12)
	}
	if len(o.months) > 0 {
		r.Months = nil
	}
	for _, month := range o.months {
		r.Months = append(r.Months, MonthValue(time.Month(month)))
	}
	return withOutlineDays(r, o)
}

// timesCarried is the most times of day that a switch lists. More would be a rhythm.
const timesCarried = 12

func withOutlineDays(r Rule, o outline) Rule {
	switch {
	case len(r.Days)+len(r.Weekdays) > 0 || r.Nth != 0:
	case o.workday != 0:
		r.Nth = o.workday
		r.Day = "business"
	case len(o.dates) > 0:
		r.Days = o.dates
	case o.countsWeekdays() && max(o.weekdays[0].Nth, -o.weekdays[0].Nth) <= 5:
		r.Nth = o.weekdays[0].Nth
		if r.Nth != 0 {
			r.Day = weekdayValue(o.weekdays[0].Day)
		}
	default:
		for _, w := range o.weekdays {
			r.Weekdays = append(r.Weekdays, weekdayValue(w.Day))
		}
	}
	return r
}

func withTimes(r Rule, o outline) Rule {
	if r.Time != "" || o.rhythm || o.timesPerDay() > timesCarried {
		return r
	}
	times := o.times()
	if len(times) == 1 {
		r.Time = clockWords(times[0])
		return r
	}
	for _, sinceMidnight := range times {
		r.Times = append(r.Times, clockWords(sinceMidnight))
	}
	return r
}

func weekdayValue(day time.Weekday) string { return strings.ToLower(day.String()[:3]) }

// cronExpression writes a pattern as one cron expression, or gives "".
func cronExpression(p pattern) string {
	o, err := outlineOf(p)
	if err != nil {
		return ""
	}
	lines, _ := o.cronLines()
	if len(lines) != 1 {
		return ""
	}
	return lines[0]
}
