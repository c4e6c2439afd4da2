package cron

import (
	"fmt"
	"strings"

	"belfry/internal/format"
)

// UnevenStep explains a step that does not divide its field, such as */45. It is "" if there is none.
func (e *Expr) UnevenStep() string {
	f := e.uneven.field
	step := e.uneven.step
	if f == nil {
		return ""
	}
	cycle := map[*field]string{
		secondField: "minute", minuteField: "hour", hourField: "day", dayField: "month", monthField: "year",
	}[f]
	return fmt.Sprintf("Cron starts counting again each %s, so a step of %d is not every %s: one gap is shorter. "+
		"A %ss rule keeps an even pace.", cycle, step, format.Plural(step, f.label), strings.ToUpper(f.label[:1])+f.label[1:])
}

// SkipsShortMonths returns the first named day that some of the expression's months lack.
func (e *Expr) SkipsShortMonths() (day int, ok bool) {
	shortest := 31
	for month := range e.months.all() {
		shortest = min(shortest, monthLengths[month])
	}
	// A range or step that also covers earlier days, like 25-31, runs in every month as meant.
	named := e.days.dates | e.days.nearest.from(1)
	missing := named.from(shortest + 1)
	return missing.first(), missing != 0 && !named.has(shortest) && named.count() <= 4 && !e.days.fromEnd.has(0)
}

// A Help explains one field to someone who is typing it.
type Help struct{ Label, Text string }

// FieldHelp explains each field of an expression, however far its typing has got.
func FieldHelp(expr string) []Help {
	words := strings.Fields(expr)
	if len(words) > 0 && words[0][0] == '@' {
		return []Help{{"macro", "@hourly, @daily, @weekly, @monthly or @yearly"}}
	}
	fields := []*field{secondField, minuteField, hourField, dayField, monthField, weekdayField, yearField}
	var help []Help
	for _, f := range fields[positionOfFirst(len(words)):min(max(len(words), 6), 7)] {
		help = append(help, Help{f.label, f.help})
	}
	return help
}

// A Preset is a common schedule.
type Preset struct{ Label, Expr string }

// Presets lists the schedules that people ask for most.
func Presets() []Preset {
	return []Preset{
		{"Every minute", "* * * * *"},
		{"Every 15 minutes", "*/15 * * * *"},
		{"Every hour", "0 * * * *"},
		{"Every day at midnight", "0 0 * * *"},
		{"Weekdays at 09:00", "0 9 * * 1-5"},
		{"Every 30 minutes in office hours", "*/30 9-16 * * 1-5"},
		{"Mondays at 08:00", "0 8 * * 1"},
		{"First day of the month", "0 0 1 * *"},
		{"Last day of the month", "0 18 L * *"},
		{"Last Friday of the month", "0 17 * * 5L"},
		{"First day of each quarter", "0 0 1 */3 *"},
	}
}
