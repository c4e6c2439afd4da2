package english

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belfry/internal/schedule"
)

func (c *clause) cronRules(t term, times *timetable, b bounds) (rules []schedule.Rule, ok bool) {
	dates, weekdays, ok := c.cronDays(t)
	if !ok || c.period.n > 1 || times.fractions != nil {
		return nil, false
	}
	for _, p := range times.products() {
		fields := []string{p.minutes.cronField(allMinutes), p.hours.cronField(allHours), dates, t.months.cronField(allMonths), weekdays}
		if p.seconds != 1 || len(c.years) > 0 {
			fields = append([]string{p.seconds.cronField(allMinutes)}, fields...)
		}
		if len(c.years) > 0 {
			fields = append(fields, yearsField(c.years))
		}
		rules = append(rules, schedule.Rule{Kind: "cron", Expr: strings.Join(fields, " "), From: b.from})
	}
	return rules, true
}

// yearsField joins years that follow one another into ranges.
func yearsField(years []int) string {
	var field strings.Builder
	for i, y := range years {
		continues := i > 0 && years[i-1] == y-1
		switch {
		case !continues:
			fmt.Fprintf(&field, ",%d", y)
		case i+1 == len(years) || years[i+1] != y+1:
			fmt.Fprintf(&field, "-%d", y)
		}
	}
	return field.String()[1:]
}

// cronDays writes the two day fields. Cron takes a day in either, unless one of them starts with a star.
func (c *clause) cronDays(t term) (dates, weekdays string, ok bool) {
	var all selection
	for _, s := range t.all {
		all.add(s)
	}
	dateItems, weekdayItems, ok := c.cronItems(all)
	dates = cmp.Or(strings.Join(dateItems, ","), "*")
	weekdays = cmp.Or(strings.Join(weekdayItems, ","), "*")
	if len(t.all) < 2 {
		return dates, weekdays, ok
	}
	firstDates, firstWeekdays, _ := c.cronItems(t.all[0])
	secondDates, secondWeekdays, _ := c.cronItems(t.all[1])
	splits := len(firstDates)+len(secondWeekdays) == 0 || len(firstWeekdays)+len(secondDates) == 0
	// RRULE says "both" more plainly, but has no nearest weekday and no years.
	if len(t.all) > 2 || !splits || all.nearest == 0 && len(all.places) == 0 && len(c.years) == 0 {
		return "", "", false
	}
	switch {
	case all.dates.fromStart.has(1):
		return "*/31," + dates, weekdays, ok
	case all.weekdays.has(int(time.Sunday)):
		return dates, "*/7," + weekdays, ok
	}
	return "", "", false
}

func (c *clause) cronItems(s selection) (dates, weekdays []string, ok bool) {
	dates = s.dates.fromStart.cronItems(strconv.Itoa)
	for n := range s.dates.fromEnd.all {
		dates = append(dates, strings.TrimSuffix(fmt.Sprintf("L-%d", n-1), "-0"))
	}
	for n := range s.nearest.all {
		dates = append(dates, fmt.Sprintf("%dW", n))
	}
	weekdays = s.weekdays.cronItems(cronWeekday)
	for _, p := range s.places {
		isWeekday := p.of.weekdays == mondayToFriday || p.of.kind == businessDays && c.trigger.Calendar == ""
		switch {
		case p.of.kind == eachWeekday && p.n > 0:
			weekdays = append(weekdays, fmt.Sprintf("%s#%d", cronWeekday(p.of.weekdays.first()), p.n))
		case p.of.kind == eachWeekday && p.n == -1:
			weekdays = append(weekdays, cronWeekday(p.of.weekdays.first())+"L")
		case isWeekday && p.n == -1:
			dates = append(dates, "LW")
		case isWeekday && p.n == 1:
			dates = append(dates, "1W")
		default:
			return nil, nil, false
		}
	}
	return dates, weekdays, !s.inYear
}

func cronWeekday(n int) string { return strings.ToUpper(time.Weekday(n).String()[:3]) }
