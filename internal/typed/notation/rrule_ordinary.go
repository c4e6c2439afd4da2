package notation

import (
	"slices"
	"time"

	"belfry/internal/recur"
	"belfry/internal/schedule"
)

// mostEvery is the longest step of the kind of rule for each frequency.
var mostEvery = map[recur.Frequency]int{recur.Daily: 3660, recur.Weekly: 52, recur.Monthly: 60, recur.Yearly: 100}

// ordinaryRecurrence gives a rule of a kind that has a builder, if one is exact between the recurrence's start and its end.
func ordinaryRecurrence(written recur.Rule, start time.Time) (schedule.Rule, bool) {
	r := written.From(start)
	if len(r.Weeks)+len(r.YearDays) > 0 {
		return schedule.Rule{}, false
	}
	if r.Freq < recur.Daily {
		return ordinaryBeat(r, start)
	}
	times := timesOfDay(r.Hours, r.Minutes, r.Seconds)
	if times == nil || r.Interval > mostEvery[r.Freq] || len(r.Positions) > 0 && len(times) > 1 {
		return schedule.Rule{}, false
	}
	rule := withTimes(schedule.Rule{Months: monthNames(r.Months)}, times)
	if r.Interval > 1 {
		rule.Every = &r.Interval
	}
	weekdayList, allPlain := plainWeekdays(r)
	onWeekdays := allPlain && len(weekdayList) > 0 && len(r.MonthDays)+len(r.Positions) == 0
	switch {
	case r.Freq == recur.Daily && len(r.Weekdays)+len(r.MonthDays)+len(r.Positions) == 0:
		rule.Kind = "days"
		return rule, true
	case onWeekdays && (r.Interval == 1 || r.Freq == recur.Weekly && weeksBeginOnMonday(r, weekdayList, start)):
		rule.Kind = "weeks"
		rule.Weekdays = weekdayNames(weekdayList)
		return rule, true
	case r.Freq == recur.Monthly:
		rule.Kind = "months"
	case r.Freq == recur.Yearly && len(r.Months) > 0 && (len(r.Positions) == 0 || len(r.Months) == 1):
		rule.Kind = "years"
	default:
		return rule, false
	}
	return withDayOfMonth(rule, r)
}

func withDayOfMonth(rule schedule.Rule, r recur.Rule) (schedule.Rule, bool) {
	if len(r.Weekdays) == 0 {
		rule.Days = r.MonthDays
		return rule, len(r.Positions) == 0
	}
	if len(r.Weekdays) > 1 || len(r.MonthDays) > 0 {
		return rule, false
	}
	rule.Day = weekdayNames([]int{int(r.Weekdays[0].Day)})[0]
	rule.Nth = r.Weekdays[0].Nth
	if rule.Nth == 0 && len(r.Positions) == 1 {
		rule.Nth = r.Positions[0]
	} else if len(r.Positions) > 0 {
		return rule, false
	}
	return rule, rule.Nth != 0 && rule.Nth >= -5 && rule.Nth <= 5
}

// plainWeekdays lists BYDAY, and reports whether none of it has a number.
func plainWeekdays(r recur.Rule) (list []int, allPlain bool) {
	for _, weekday := range r.Weekdays {
		list = append(list, int(weekday.Day))
	}
	return list, !slices.ContainsFunc(r.Weekdays, func(w recur.Weekday) bool { return w.Nth != 0 })
}

// weeksBeginOnMonday reports whether the rule's days, and its start, would share a week just as well if WKST were MO.
func weeksBeginOnMonday(r recur.Rule, weekdayList []int, start time.Time) bool {
	isBeforeWKST := func(weekday int) bool { return (weekday+6)%7 < r.WeekShift }
	return !slices.ContainsFunc(weekdayList, func(weekday int) bool { return isBeforeWKST(weekday) != isBeforeWKST(int(start.Weekday())) })
}

// ordinaryBeat gives a rule of seconds, minutes or hours for a step that goes evenly round the clock from 0.
func ordinaryBeat(r recur.Rule, start time.Time) (schedule.Rule, bool) {
	if r.Count > 0 || len(r.Months)+len(r.MonthDays)+len(r.Weekdays)+len(r.Positions)+len(r.Hours) > 0 {
		return schedule.Rule{}, false
	}
	g := grid{values: everyValue, rhythm: true}
	field := seconds
	first := start.Second()
	switch {
	case r.Freq == recur.Hourly:
		g = g.with(minutes, r.Minutes).with(seconds, r.Seconds)
		field = hours
		first = start.Hour()
	case r.Freq == recur.Minutely && len(r.Minutes) == 0:
		g = g.with(seconds, r.Seconds)
		field = minutes
		first = start.Minute()
	case len(r.Minutes) > 0 || len(r.Seconds) > 0:
		return schedule.Rule{}, false
	}
	size := len(everyValue[field])
	if size%r.Interval != 0 {
		return schedule.Rule{}, false
	}
	return g.with(field, stepping(first%r.Interval, size-1, r.Interval)).beat()
}
