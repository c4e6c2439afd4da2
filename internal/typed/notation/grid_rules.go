package notation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/schedule"
)

// mostListedTimes is how many times of day still read better as a list than as cron.
const mostListedTimes = 8

// rules gives the plainest rules that have exactly the grid's times from now on.
func (g grid) rules(now time.Time) []schedule.Rule {
	if !g.comes() {
		return nil
	}
	if rule, ok := g.ordinary(); ok {
		return []schedule.Rule{rule}
	}
	if expr, ok := g.cron(); ok {
		return []schedule.Rule{{Kind: "cron", Expr: expr}}
	}
	return g.recurrences(now.Year())
}

// ordinary gives a rule of a kind that has a builder, if one is exact.
func (g grid) ordinary() (schedule.Rule, bool) {
	if rule, ok := g.beat(); ok {
		return rule, true
	}
	times := timesOfDay(g.values[hours], g.values[minutes], g.values[seconds])
	if g.rhythm || times == nil {
		return schedule.Rule{}, false
	}
	if !g.isOpen(years) {
		return g.once(times)
	}
	rule := withTimes(schedule.Rule{Kind: "months"}, times)
	nth, isNth := g.nth()
	switch {
	case g.isOpen(days, weekdays):
		rule.Kind = "days"
	case g.isOpen(days):
		rule.Kind = "weeks"
		rule.Weekdays = weekdayNames(g.values[weekdays])
	case g.isOpen(weekdays):
		rule.Days = g.values[days]
	case isNth:
		rule.Nth = nth
		rule.Day = weekdayNames(g.values[weekdays])[0]
	default:
		return schedule.Rule{}, false
	}
	if !g.isOpen(months) {
		rule.Months = monthNames(g.values[months])
	}
	if rule.Kind == "months" && len(rule.Months) == 1 {
		rule.Kind = "years"
	}
	return rule, true
}

// beat gives a rule of seconds, minutes or hours.
func (g grid) beat() (schedule.Rule, bool) {
	if !g.isOpen(years, months, days, weekdays) || !g.rhythm && !g.isOpen(hours) {
		return schedule.Rule{}, false
	}
	onTheMinute := slices.Equal(g.values[seconds], []int{0})
	if step := g.evenStep(seconds); step > 0 && g.isOpen(hours, minutes) {
		return schedule.Rule{Kind: "seconds", Every: &step}, true
	}
	if step := g.evenStep(minutes); step > 0 && onTheMinute && g.isOpen(hours) {
		return schedule.Rule{Kind: "minutes", Every: &step}, true
	}
	if step := g.evenStep(hours); step > 0 && onTheMinute && len(g.values[minutes]) == 1 {
		return schedule.Rule{Kind: "hours", Every: &step, Minute: g.values[minutes][0]}, true
	}
	return schedule.Rule{}, false
}

// evenStep is the step with which several values go round a field of the clock from 0, or else 0.
func (g grid) evenStep(field int) int {
	values := g.values[field]
	size := len(everyValue[field])
	if len(values) < 2 || size%len(values) != 0 || !slices.Equal(values, stepping(0, size-1, size/len(values))) {
		return 0
	}
	return size / len(values)
}

func (g grid) once(times []string) (schedule.Rule, bool) {
	v := g.values
	if len(v[years])*len(v[months])*len(v[days])*len(times) != 1 || v[days][0] < 0 {
		return schedule.Rule{}, false
	}
	date := time.Date(v[years][0], time.Month(v[months][0]), v[days][0], 0, 0, 0, 0, time.UTC)
	return schedule.Rule{Kind: "once", At: date.Format(time.DateOnly) + "T" + times[0]}, slices.Contains(v[weekdays], int(date.Weekday()))
}

// nth finds one weekday within one week of dates, such as the second Monday or the last Friday.
func (g grid) nth() (int, bool) {
	if len(g.values[weekdays]) != 1 {
		return 0, false
	}
	for n := 1; n <= 5; n++ {
		if slices.Equal(g.values[days], between(7*n-6, min(7*n, 31))) {
			return n, true
		}
		if slices.Equal(g.values[days], between(max(-7*n, -31), 6-7*n)) {
			return -n, true
		}
	}
	return 0, false
}

// timesOfDay lists every combination, or gives nil if they are too many to list.
func timesOfDay(hourList, minuteList, secondList []int) []string {
	if len(hourList)*len(minuteList)*len(secondList) > mostListedTimes {
		return nil
	}
	var times []string
	for _, hour := range hourList {
		for _, minute := range minuteList {
			for _, second := range secondList {
				times = append(times, strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", hour, minute, second), ":00"))
			}
		}
	}
	return times
}

func withTimes(rule schedule.Rule, times []string) schedule.Rule {
	if len(times) == 1 {
		rule.Time = times[0]
	} else {
		rule.Times = times
	}
	return rule
}

// weekdayNames begins with Monday.
func weekdayNames(values []int) []string {
	var names []string
	for n := 1; n <= 7; n++ {
		if slices.Contains(values, n%7) {
			names = append(names, strings.ToLower(time.Weekday(n % 7).String()[:3]))
		}
	}
	return names
}

func monthNames(values []int) []string {
	var names []string
	for _, month := range values {
		names = append(names, strings.ToLower(time.Month(month).String()[:3]))
	}
	return names
}
