package notation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/schedule"
)

// cron writes the grid as an expression. Cron cannot ask for both a date and a weekday.
func (g grid) cron() (string, bool) {
	dayField := "*"
	weekdayField := "*"
	weekdayName := func(n int) string { return strings.ToUpper(time.Weekday(n).String()[:3]) }
	switch nth, isNth := g.nth(); {
	case g.isOpen(days, weekdays):
	case g.isOpen(days):
		weekdayField = cronList(g.values[weekdays], weekdayName)
	case g.isOpen(weekdays):
		dayField = g.cronDays()
	case isNth && nth > 0:
		weekdayField = fmt.Sprintf("%s#%d", weekdayName(g.values[weekdays][0]), nth)
	case isNth && nth == -1:
		weekdayField = weekdayName(g.values[weekdays][0]) + "L"
	default:
		return "", false
	}
	fields := []string{g.cronField(seconds), g.cronField(minutes), g.cronField(hours), dayField, g.cronField(months), weekdayField}
	if !g.isOpen(years) {
		fields = append(fields, g.cronField(years))
	} else if fields[0] == "0" {
		fields = fields[1:]
	}
	return strings.Join(fields, " "), true
}

func (g grid) cronField(field int) string {
	values := g.values[field]
	// A star in the minute or the hour is what makes cron follow the clock through a change.
	mayHaveStar := field != minutes && field != hours || g.rhythm || g.isOpen(hours)
	step := stepOf(values)
	switch all := everyValue[field]; {
	case mayHaveStar && g.isOpen(field):
		return "*"
	case mayHaveStar && step > 1 && slices.Equal(values, stepping(all[0], all[len(all)-1], step)):
		return fmt.Sprintf("*/%d", step)
	case step > 1 && len(values) > 3:
		return fmt.Sprintf("%d-%d/%d", values[0], values[len(values)-1], step)
	}
	return cronList(values, strconv.Itoa)
}

func (g grid) cronDays() string {
	dates, fromEnd := g.among(days, everyValue[days])
	var items []string
	if dates != nil {
		items = append(items, cronList(dates, strconv.Itoa))
	}
	for _, date := range fromEnd {
		items = append(items, strings.TrimSuffix(fmt.Sprintf("L-%d", -date-1), "-0"))
	}
	return strings.Join(items, ",")
}

// stepOf is the distance between evenly spaced values, or else 0.
func stepOf(values []int) int {
	if len(values) < 2 {
		return 0
	}
	step := values[1] - values[0]
	if !slices.Equal(values, stepping(values[0], values[len(values)-1], step)) {
		return 0
	}
	return step
}

func cronList(values []int, name func(int) string) string {
	var items []string
	for _, run := range seriesOf(values, 1) {
		item := name(run[0])
		if len(run) > 1 {
			item += "-" + name(run[len(run)-1])
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

// seriesOf parts values into as few lists as it can, each of which rises by a step.
func seriesOf(values []int, step int) [][]int {
	var series [][]int
	for _, value := range values {
		i := slices.IndexFunc(series, func(list []int) bool { return list[len(list)-1]+step == value })
		if i < 0 {
			series = append(series, []int{value})
		} else {
			series[i] = append(series[i], value)
		}
	}
	return series
}

// recurrences writes the grid as RRULEs. Those cannot list years, so each series of years has its own.
func (g grid) recurrences(thisYear int) []schedule.Rule {
	var codes []string
	for _, name := range weekdayNames(g.values[weekdays]) {
		codes = append(codes, strings.ToUpper(name[:2]))
	}
	parts := ";BYDAY=" + strings.Join(codes, ",")
	for field, name := range [fieldCount]string{days: "BYMONTHDAY", hours: "BYHOUR", minutes: "BYMINUTE", seconds: "BYSECOND"} {
		if name != "" {
			parts += ";" + name + "=" + numberList(g.values[field])
		}
	}
	if !g.isOpen(months) {
		parts = ";BYMONTH=" + numberList(g.values[months]) + parts
	}
	if g.isOpen(years) {
		return []schedule.Rule{{Kind: "rrule", Expr: "FREQ=MONTHLY" + parts}}
	}
	_, coming := g.among(years, between(0, thisYear-1))
	const leapStep = 4
	series := slices.MinFunc([][][]int{seriesOf(coming, 1), seriesOf(coming, leapStep), seriesOf(coming, stepOf(coming))},
		func(a, b [][]int) int { return len(a) - len(b) })
	var rules []schedule.Rule
	for _, chosen := range series {
		if !slices.ContainsFunc(chosen, g.comesIn) {
			continue
		}
		expr := fmt.Sprintf("FREQ=YEARLY;INTERVAL=%d;UNTIL=%d1231T235959%s", max(stepOf(chosen), 1), chosen[len(chosen)-1], parts)
		rules = append(rules, schedule.Rule{Kind: "rrule", Expr: expr, Start: fmt.Sprintf("%d-01-01T00:00", chosen[0])})
	}
	return rules
}

// comesIn reports whether a year has a date that also falls on one of the weekdays.
func (g grid) comesIn(year int) bool {
	for _, month := range g.values[months] {
		last := time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC)
		for _, date := range g.datesIn(last.Day()) {
			if slices.Contains(g.values[weekdays], int(last.AddDate(0, 0, date-last.Day()).Weekday())) {
				return true
			}
		}
	}
	return false
}

func numberList(values []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",")
}
