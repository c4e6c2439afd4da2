package cron

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"belfry/internal/format"
)

// Words describes the expression: "At 09:00, Monday through Friday".
func (e *Expr) Words() string {
	if words, ok := e.libraryWords(); ok {
		return words
	}
	words := e.timeWords() + e.days.words()
	if e.months != everyMonth {
		words += clause("only in ", e.monthOrder(), monthName)
	}
	var years []int
	for year := firstYear; e.years != nil && year <= lastYear; year++ {
		if e.years.has(year) {
			years = append(years, year)
		}
	}
	if len(years) > 0 && len(years) < yearField.size() {
		words += ", only in " + list(years, strconv.Itoa)
	}
	return words
}

func (d *dayRule) words() string {
	switch {
	case d.dates == everyDate && d.weekdays == everyWeekday:
		return ""
	case d.dates == everyDate && d.nth == 0:
		return clause("only on ", d.weekdayOrder(), weekdayName)
	case d.dates == everyDate:
		return ", on " + d.weekdayWords("and")
	case d.weekdays == everyWeekday:
		return ", on " + d.dateWords()
	case d.either:
		return ", on " + d.dateWords() + " or on " + d.weekdayWords("or")
	}
	return ", on " + d.dateWords() + ", but only if it is " + d.weekdayWords("or")
}

func (d *dayRule) dateWords() string {
	dates := slices.Collect(d.dates.all())
	if step := stepOf(dates); step > 1 && len(dates) > timesListed && d.nearest|d.fromEnd == 0 {
		return fmt.Sprintf("every %s day from day %d through %d of the month", humanize.Ordinal(step), dates[0], d.dates.last())
	}
	parts := shortened(dates, strconv.Itoa, " through ")
	if len(parts) > 0 {
		parts[0] = plural("day", d.dates.count()) + " " + parts[0]
	}
	for day := range d.nearest.from(1).all() {
		parts = append(parts, fmt.Sprintf("the weekday nearest day %d", day))
	}
	for back := range d.fromEnd.from(1).all() {
		parts = append(parts, "the "+humanize.Ordinal(back+1)+"-last day")
	}
	if d.nearest.has(0) {
		parts = append(parts, "the last weekday")
	}
	if d.fromEnd.has(0) {
		parts = append(parts, "the last day")
	}
	return format.Joined(parts, "and") + " of the month"
}

var ordinals = [...]string{"last", "first", "second", "third", "fourth", "fifth"}

func (d *dayRule) weekdayWords(conjunction string) string {
	parts := items(d.weekdayOrder(), weekdayName)
	for _, codes := range []set{d.nth.from(7), d.nth.below(7)} {
		for code := range codes.all() {
			parts = append(parts, "the "+ordinals[code/7]+" "+weekdayName(code))
		}
	}
	if d.nth != 0 {
		return format.Joined(parts, conjunction) + " of the month"
	}
	return format.Joined(parts, conjunction)
}

// weekdayOrder lists the weekdays so that a run across the weekend stays whole; Sunday is then 7.
func (d *dayRule) weekdayOrder() []int {
	days := d.weekdays
	if days.has(0) && days.has(6) && days != everyWeekday {
		leading := between(0, (^days).first()-1)
		days = days&^leading | leading<<7
	}
	return slices.Collect(days.all())
}

// monthOrder lists the months so that a single run across New Year stays whole; January is then 13.
func (e *Expr) monthOrder() []int {
	leading := between(1, (^e.months).from(1).first()-1)
	wrapped := slices.Collect((e.months&^leading | leading<<12).all())
	if len(wrapped) > 2 && stepOf(wrapped) == 1 {
		return wrapped
	}
	return slices.Collect(e.months.all())
}

func weekdayName(n int) string { return weekdayField.names[n%7] }
func monthName(n int) string   { return monthField.names[(n-1)%12] }

// clause reads ", Monday through Friday" for one range and ", only on Monday" for anything else.
func clause(lead string, values []int, name func(int) string) string {
	if len(values) > 2 && stepOf(values) == 1 {
		lead = ""
	}
	return ", " + lead + list(values, name)
}

func every(n int, noun string) string {
	if n == 1 {
		return "Every " + noun
	}
	return "Every " + format.Plural(n, noun)
}

func numbered(noun string, values set) string {
	return plural(noun, values.count()) + " " + list(slices.Collect(values.all()), strconv.Itoa)
}

func plural(noun string, n int) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func list(values []int, name func(int) string) string {
	return format.Joined(items(values, name), "and")
}

// items names ascending values, with ranges and long progressions shortened.
func items(values []int, name func(int) string) []string {
	if step := stepOf(values); step > 1 && len(values) > timesListed {
		return []string{fmt.Sprintf("%s through %s in steps of %d", name(values[0]), name(values[len(values)-1]), step)}
	}
	return shortened(values, name, " through ")
}

// shortened names ascending values, joining the ends of three or more in a row with through.
func shortened(values []int, name func(int) string, through string) []string {
	var parts []string
	for _, run := range runs(values) {
		if len(run) > 2 {
			parts = append(parts, name(run[0])+through+name(run[len(run)-1]))
			continue
		}
		for _, n := range run {
			parts = append(parts, name(n))
		}
	}
	return parts
}

// runs splits ascending values wherever one is left out.
func runs(values []int) [][]int {
	var found [][]int
	for start, i := 0, 1; i <= len(values); i++ {
		if i == len(values) || values[i] != values[i-1]+1 {
			found = append(found, values[start:i])
			start = i
		}
	}
	return found
}

// stepOf returns the constant distance between the values, or 0.
func stepOf(values []int) int {
	if len(values) < 2 {
		return 0
	}
	for i := 2; i < len(values); i++ {
		if values[i]-values[i-1] != values[1]-values[0] {
			return 0
		}
	}
	return values[1] - values[0]
}

// evenStep returns n if the values are 0, n, 2n… and n divides size, or else 0.
func evenStep(values set, size int) int {
	if !values.has(0) {
		return 0
	}
	return stepOf(append(slices.Collect(values.all()), size))
}
