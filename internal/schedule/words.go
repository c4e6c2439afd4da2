package schedule

import (
	"fmt"
	"time"

	"belfry/internal/format"
	"belfry/internal/zone"
)

// Summaries words each rule of a trigger in one line. An invalid rule gives "".
func Summaries(t Trigger) []string {
	lines := make([]string, len(t.Rules))
	for i, written := range t.Rules {
		if r, problems := readRule(written, setting{clock: t.clock()}); problems == nil {
			lines[i] = r.words()
		}
	}
	return lines
}

// Why explains a skipped or moved time in one sentence. For any other time it is empty.
func (p *Plan) Why(t Time) string {
	named := clockWords(zone.Wall(t.Nominal, t.Nominal.Location()).UnixMilli())
	at := t.At.In(p.loc)
	switch {
	case t.Skip == SkippedDate && p.skipsDay(at.UnixMilli()):
		return at.Format("Monday 2 January") + " is one of the dates to skip."
	case t.Skip == SkippedDate:
		return "This time is one of those to skip."
	case t.Skip == Frozen:
		return p.frozenWords(at)
	case t.Skip == Holiday:
		return p.dayOffWords(t.Nominal) + ", so it is skipped."
	case t.Skip == ClockChange:
		return fmt.Sprintf("Clocks go forward, so there is no %s that day, and it is skipped.", named)
	case t.Moved == Holiday && p.onDayOff == movePrevious:
		return p.dayOffWords(t.Nominal) + ", so it runs on the business day before."
	case t.Moved == Holiday:
		return p.dayOffWords(t.Nominal) + ", so it runs on the next business day."
	case t.Moved == ClockChange:
		return fmt.Sprintf("Clocks go forward, so there is no %s that day, and it runs at %s.", named, at.Format("15:04"))
	}
	return ""
}

func (p *Plan) dayOffWords(date time.Time) string {
	if name, ok := p.calendar.Holiday(date); ok && name != "" {
		return fmt.Sprintf("%s is a holiday (%s)", date.Format("Monday 2 January"), name)
	}
	return date.Format("Monday 2 January") + " is not a business day"
}

// everyWords reads as "Every day" or "Every 3 days".
func everyWords(n int64, noun string) string {
	if n == 1 {
		return "Every " + noun
	}
	return "Every " + format.Plural(n, noun)
}

func clockWords(wall int64) string { return format.Clock(wallTime(wall)) }

func dateWords(wall int64) string { return wallTime(wall).Format("2 January 2006") }

func momentWords(wall int64) string { return dateWords(wall) + " at " + clockWords(wall) }

// when reads as "Sunday 14 March 2027 at 03:00", in the trigger's zone.
func (p *Plan) when(at int64) string {
	wall := p.wall(at)
	return weekdayOf(dayOf(wall)).String() + " " + momentWords(wall)
}

func (s stamp) words() string {
	if s.dateOnly {
		return dateWords(s.wall)
	}
	return momentWords(s.wall)
}

// listed reads as "a, b and c".
func listed(items []string) string { return format.Joined(items, "and") }
