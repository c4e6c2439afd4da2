package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	describe "github.com/lnquy/cron"
)

var descriptor = sync.OnceValues(func() (*describe.ExpressionDescriptor, error) {
	return describe.NewDescriptor(describe.Use24HourTimeFormat(true))
})

// libraryWords has lnquy/cron describe the shapes that it gets right, from text written afresh
// from the parsed sets. It words "or" as "and", calls */45 "every 45 minutes", ends hour ranges
// at the wrong minute and garbles mixed lists, so none of those reach it.
func (e *Expr) libraryWords() (string, bool) {
	fields := []string{e.plainTime(), e.days.plainDate(), "*", e.days.plainWeekday()}
	if e.months != everyMonth {
		fields[2] = plainList(slices.Collect(e.months.all()), 13)
	}
	if slices.Contains(fields, "") || e.years != nil || fields[1] != "*" && fields[3] != "*" {
		return "", false
	}
	d, err := descriptor()
	if err != nil {
		return "", false
	}
	words, err := d.ToDescription(strings.Join(fields, " "), describe.Locale_en)
	return words, err == nil
}

// plainTime writes one time of day, or an even rhythm round the clock, or else "".
func (e *Expr) plainTime() string {
	seconds := evenStep(e.seconds, 60)
	minutes := evenStep(e.minutes, 60)
	switch {
	case seconds == 60 && e.minutes.count() == 1 && e.hours.count() == 1:
		return fmt.Sprintf("%d %d", e.minutes.first(), e.hours.first())
	case e.hours.count() < 24:
		return ""
	case seconds == 60 && minutes > 0 && minutes < 60:
		return stepText(minutes) + " *"
	case seconds > 0 && minutes == 1:
		return stepText(seconds) + " * *"
	}
	return ""
}

func stepText(step int) string {
	if step == 1 {
		return "*"
	}
	return "*/" + strconv.Itoa(step)
}

func (d *dayRule) plainDate() string {
	switch {
	case d.dates == everyDate:
		return "*"
	case d.dates.count()+d.fromEnd.count()+d.nearest.count() > 1:
		return ""
	case d.dates != 0:
		return strconv.Itoa(d.dates.first())
	case d.fromEnd.has(0):
		return "L"
	case d.nearest.has(0):
		return "LW"
	case d.nearest.from(2) != 0:
		return strconv.Itoa(d.nearest.first()) + "W"
	}
	return ""
}

func (d *dayRule) plainWeekday() string {
	switch code := d.nth.first(); {
	case d.weekdays == everyWeekday:
		return "*"
	case d.nth == 0:
		return plainList(d.weekdayOrder(), 7)
	case d.weekdays != 0 || d.nth.count() > 1:
		return ""
	case code < 7:
		return fmt.Sprintf("%dL", code)
	default:
		return fmt.Sprintf("%d#%d", code%7, code/7)
	}
}

// plainList writes one value, two or a range, all less than limit, or else "".
func plainList(values []int, limit int) string {
	if values[len(values)-1] >= limit || len(values) > 2 && stepOf(values) != 1 {
		return ""
	}
	return strings.Join(shortened(values, strconv.Itoa, "-"), ",")
}
