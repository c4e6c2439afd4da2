package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Period is how often a Builder's expression comes round.
type Period string

// The periods, shortest first.
const (
	Minutely Period = "minute"
	Hourly   Period = "hour"
	Daily    Period = "day"
	Weekly   Period = "week"
	Monthly  Period = "month"
	Yearly   Period = "year"
)

// LastDay stands for the last day of the month in Builder.Days.
const LastDay = -1

// A Builder is an expression as a few plain choices. Its Period decides which of them apply.
type Builder struct {
	Period Period
	// Step is every how many minutes or hours; it divides the hour or the day.
	Step int
	// Weekdays (0 is Sunday) apply up to Weekly. None means all.
	Weekdays []int
	// Days of the month apply from Monthly on. None means the 1st.
	Days         []int
	Month        int
	Hour, Minute int
}

// Expr writes the choices as five fields.
func (b Builder) Expr() string {
	minute := strconv.Itoa(b.Minute)
	hour := strconv.Itoa(b.Hour)
	day := "*"
	month := "*"
	weekday := listText(b.Weekdays, "*")
	switch b.Period {
	case Minutely:
		minute = stepText(max(b.Step, 1))
		hour = "*"
	case Hourly:
		hour = stepText(max(b.Step, 1))
	case Daily:
		weekday = "*"
	case Weekly:
	case Yearly:
		month = strconv.Itoa(max(b.Month, 1))
		fallthrough
	case Monthly:
		day = listText(b.Days, "1")
		weekday = "*"
	}
	return fmt.Sprint(minute, " ", hour, " ", day, " ", month, " ", weekday)
}

func listText(values []int, none string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(sorted) == 0 {
		return none
	}
	if sorted[0] == LastDay {
		return strings.Join(append(shortened(sorted[1:], strconv.Itoa, "-"), "L"), ",")
	}
	return strings.Join(shortened(sorted, strconv.Itoa, "-"), ",")
}

// Builder returns the choices that give exactly this schedule, or false if it is a custom one.
func (e *Expr) Builder() (Builder, bool) {
	var b Builder
	if e.days.weekdays != everyWeekday {
		b.Weekdays = slices.Collect(e.days.weekdays.all())
	}
	switch {
	case e.minutes.count() > 1:
		b.Period = Minutely
		b.Step = evenStep(e.minutes, 60)
	case e.hours.count() > 1:
		b.Period = Hourly
		b.Step = evenStep(e.hours, 24)
		b.Minute = e.minutes.first()
	default:
		b.Period = Daily
		b.Hour = e.hours.first()
		b.Minute = e.minutes.first()
		if b.Weekdays != nil {
			b.Period = Weekly
		}
		if e.days.dates != everyDate || e.months != everyMonth {
			b.Period = Monthly
			b.Days = slices.Collect(e.days.dates.all())
			if e.days.fromEnd.has(0) {
				b.Days = append(b.Days, LastDay)
			}
		}
		if e.months != everyMonth {
			b.Period = Yearly
			b.Month = e.months.first()
		}
	}
	// Whatever the choices leave out shows as a difference when they are written back.
	rebuilt, err := parse(b.Expr())
	return b, err == nil && rebuilt.Key() == e.Key()
}
