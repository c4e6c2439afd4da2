package cron

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"belfry/internal/format"
)

const (
	// timesListed is the most values that are named one by one when a rhythm could say them.
	timesListed = 6
	// oddTimesListed is the most times of day that are named one by one when they have no rhythm.
	oddTimesListed = 12
	// stretchesListed is the most parts of a day that are named by their first and last time.
	stretchesListed = 4
)

// TimeWords describes every combination of these hours, minutes and seconds: "Every 5 minutes from 14:00 to 18:55".
// The words begin with "At" or "Every".
func TimeWords(hours, minutes, seconds []int) string {
	e := Expr{hours: setOf(hours), minutes: setOf(minutes), seconds: setOf(seconds)}
	return e.timeWords()
}

func setOf(values []int) (s set) {
	for _, n := range values {
		s |= 1 << n
	}
	return s
}

func (e *Expr) timesPerDay() int { return e.hours.count() * e.minutes.count() * e.seconds.count() }

func (e *Expr) timeWords() string {
	count := e.timesPerDay()
	if count <= timesListed {
		return e.listedWords()
	}
	if words, ok := e.steadyWords(); ok {
		return words
	}
	if count <= oddTimesListed {
		return e.listedWords()
	}
	return e.withinHourWords() + e.hoursClause()
}

func (e *Expr) listedWords() string {
	var times []string
	for clock, ok := e.clockFrom(0); ok; clock, ok = e.clockFrom(clock + 1) {
		times = append(times, e.clock(clock))
	}
	return "At " + format.Joined(times, "and")
}

// A stretch is the times from first to last, in seconds of the day, at one pace.
type stretch struct{ first, last int }

// stretches splits the day's times wherever they are further apart than at their closest.
// It gives up when there are too many to name.
func (e *Expr) stretches() (step int, found []stretch, ok bool) {
	step, _ = e.gapWithinDay()
	for clock, more := e.clockFrom(0); more; clock, more = e.clockFrom(clock + 1) {
		switch latest := len(found) - 1; {
		case latest >= 0 && clock-found[latest].last == step:
			found[latest].last = clock
		case len(found) == stretchesListed:
			return 0, nil, false
		default:
			found = append(found, stretch{clock, clock})
		}
	}
	return step, found, true
}

// steadyWords describes times that keep one pace, all day or in a few parts of it.
func (e *Expr) steadyWords() (string, bool) {
	// This spares a walk over every second of the day.
	if seconds := evenStep(e.seconds, 60); seconds > 0 && e.minutes.count() == 60 && e.hours.count() == 24 {
		return pace(seconds), true
	}
	step, stretches, ok := e.stretches()
	// Two times are not yet a pace.
	if !ok || e.timesPerDay() < 3*len(stretches) {
		return "", false
	}
	first := stretches[0].first
	latest := len(stretches) - 1
	crossesMidnight := stretches[latest].last+step == first+secondsPerDay
	allDay := crossesMidnight && latest == 0
	switch {
	case allDay && first == 0:
		return pace(step), true
	case allDay && step <= 3600 && (step >= 3600/stretchesListed || e.minutes.count() == 60 && e.seconds.count() <= stretchesListed):
		// "Every hour at :30" is plainer than a stretch from 00:30 to 23:30.
		return "", false
	case crossesMidnight && !allDay && e.firesEveryDay():
		// With chosen days, a night would seem to belong to the day on which it begins.
		stretches[latest].last = stretches[0].last
		stretches = stretches[1:]
	}
	var parts []string
	for _, s := range stretches {
		parts = append(parts, e.stretchWords(s))
	}
	return pace(step) + " " + format.Joined(parts, "and"), true
}

func (e *Expr) firesEveryDay() bool {
	return e.days.dates == everyDate && e.days.weekdays == everyWeekday && e.months == everyMonth && e.years == nil
}

func (e *Expr) stretchWords(s stretch) string {
	if s.first == s.last {
		return "at " + e.clock(s.first)
	}
	return "from " + e.clock(s.first) + " to " + e.clock(s.last)
}

// pace reads as "Every minute" or "Every 2 hours".
func pace(seconds int) string {
	switch {
	case seconds%3600 == 0:
		return every(seconds/3600, "hour")
	case seconds%60 == 0:
		return every(seconds/60, "minute")
	}
	return every(seconds, "second")
}

// withinHourWords describes the times within one hour.
func (e *Expr) withinHourWords() string {
	minutes := slices.Collect(e.minutes.all())
	if e.seconds.count() > 1 || len(minutes) == 60 {
		return e.secondsWords()
	}
	mark := func(minute int) string { return e.clock(onClock(0, minute, e.seconds.first()))[2:] }
	switch step := stepOf(minutes); {
	case e.seconds == 1 && evenStep(e.minutes, 60) > 0:
		return pace(60 * evenStep(e.minutes, 60))
	case step > 0 && len(minutes) > stretchesListed:
		return fmt.Sprintf("%s from %s to %s of each hour", pace(60*step), mark(minutes[0]), mark(e.minutes.last()))
	}
	return "Every hour at " + format.Joined(shortened(minutes, mark, " through "), "and")
}

func (e *Expr) secondsWords() string {
	words := "Every minute at " + numbered("second", e.seconds)
	if step := evenStep(e.seconds, 60); step > 0 {
		words = pace(step)
	} else if e.minutes.count() < 60 {
		words = "At " + numbered("second", e.seconds)
	}
	if e.minutes.count() < 60 {
		minutes := list(slices.Collect(e.minutes.all()), func(n int) string { return fmt.Sprintf(":%02d", n) })
		words += " of " + plural("minute", e.minutes.count()) + " " + minutes
	}
	return words
}

// hoursClause says in which hours withinHourWords holds.
func (e *Expr) hoursClause() string {
	hours := slices.Collect(e.hours.all())
	between := func(firstHour, lastHour int) string {
		return e.stretchWords(stretch{
			onClock(firstHour, e.minutes.first(), e.seconds.first()), onClock(lastHour, e.minutes.last(), e.seconds.last()),
		})
	}
	switch step := stepOf(hours); {
	case len(hours) == 24:
		return ""
	case len(runs(hours)) <= 2:
		var parts []string
		for _, run := range runs(hours) {
			parts = append(parts, between(run[0], run[len(run)-1]))
		}
		return ", " + format.Joined(parts, "and")
	case step > 1 && len(hours) > 3:
		return ", during every " + humanize.Ordinal(step) + " hour " + between(hours[0], e.hours.last())
	}
	return ", during hours " + list(hours, strconv.Itoa)
}

// clock names a second of the day, with its seconds if any of the expression's times has them.
func (e *Expr) clock(second int) string {
	text := fmt.Sprintf("%02d:%02d", second/3600, second/60%60)
	if e.seconds == 1 {
		return text
	}
	return fmt.Sprintf("%s:%02d", text, second%60)
}
