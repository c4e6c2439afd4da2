package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/cron"
	"belfry/internal/recur"
)

func (e exporter) cron() ([]string, error) {
	if c, ok := e.rule.pattern.(*cronPattern); ok && !e.isNarrowed() {
		return []string{c.text}, e.unbounded()
	}
	o, err := e.outline()
	if err != nil {
		return nil, err
	}
	lines, err := o.cronLines()
	return lines, cmp.Or(err, e.unbounded())
}

// extendedCron finds L, W and # but not the names JUL and WED.
var extendedCron = regexp.MustCompile(`(?i)[#?]|(^|[ ,\d])(L|W|LW)($|[ ,-])`)

func isExtendedCron(expr string) bool {
	return len(strings.Fields(expr)) > 5 || extendedCron.MatchString(expr)
}

// cronLines has one expression for each grid.
func (o outline) cronLines() ([]string, error) {
	if o.period == recur.Yearly && o.every > 1 {
		return nil, fmt.Errorf("it counts %d years from a start", o.every)
	}
	o, err := o.uncounted()
	if err != nil {
		return nil, err
	}
	if len(o.years) > 0 {
		return nil, errors.New("it keeps to some years as well as some hours or weekdays")
	}
	date, weekday, err := o.cronDays()
	if err != nil {
		return nil, err
	}
	month := "*"
	if len(o.months) > 0 && len(o.months) < 12 {
		month = numberList(o.months, "-")
	}
	var lines []string
	for _, g := range o.grids {
		fields := []string{o.cronClock(g.minutes, 60), o.cronClock(g.hours, 24), date, month, weekday}
		if !slices.Equal(g.seconds, []int{0}) {
			fields = slices.Insert(fields, 0, o.cronClock(g.seconds, 60))
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return lines, nil
}

func numberList(values []int, through string) string {
	return cron.ListText(values, strconv.Itoa, through)
}

// cronClock keeps * for a rhythm, since that is what makes cron follow the clock through its changes.
func (o outline) cronClock(values []int, size int) string {
	switch step := cron.EvenStep(values, size); {
	case !o.rhythm || step == 0 || step == size:
		return numberList(values, "-")
	case step == 1:
		return "*"
	default:
		return fmt.Sprint("*/", step)
	}
}

func (o outline) cronDays() (date, weekday string, err error) {
	switch {
	case o.workday == 1:
		return "1W", "*", nil
	case o.workday == -1:
		return "LW", "*", nil
	case o.workday != 0:
		return "", "", errCountsWorkdays
	case len(o.dates) > 0 && len(o.weekdays) > 0:
		return "", "", errors.New("a day must match both a date and a weekday, where cron takes either")
	}
	var plain []int
	var items []string
	for _, w := range o.weekdays {
		switch {
		case w.Nth == 0:
			plain = append(plain, int(w.Day))
		case w.Nth == -1:
			items = append(items, fmt.Sprintf("%dL", w.Day))
		case w.Nth > 0 && w.Nth <= 5:
			items = append(items, fmt.Sprintf("%d#%d", w.Day, w.Nth))
		default:
			return "", "", fmt.Errorf("it names the %s %s", positionWords(w.Nth), w.Day)
		}
	}
	slices.Sort(plain)
	weekday = cronField(plain, items)

	fromEnd, fromStart := splitDates(o.dates)
	items = nil
	for _, back := range fromEnd {
		items = append(items, strings.TrimSuffix(fmt.Sprint("L-", back-1), "-0"))
	}
	return cronField(fromStart, items), weekday, nil
}

var errCountsWorkdays = errors.New("it counts business days")

func cronField(plain []int, items []string) string {
	if len(plain) > 0 {
		items = slices.Insert(items, 0, numberList(plain, "-"))
	}
	return cmp.Or(strings.Join(items, ","), "*")
}

// splitDates gives both lists as positive numbers, in order.
func splitDates(dates []int) (fromEnd, fromStart []int) {
	for _, date := range dates {
		if date > 0 {
			fromStart = append(fromStart, date)
		} else {
			fromEnd = slices.Insert(fromEnd, 0, -date)
		}
	}
	return fromEnd, fromStart
}
