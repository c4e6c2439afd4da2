package schedule

import (
	"errors"
	"slices"
	"strings"
	"time"

	"belfry/internal/cron"
	"belfry/internal/recur"
)

const (
	icalLayout = "20060102T150405"
	// maxExceptions is the most skipped times that are written as EXDATE.
	maxExceptions = 50
)

// An event is a recurrence with its DTSTART, which is one of its times.
type event struct {
	rule  recur.Rule
	start int64
	// elapsed is set if start is an instant, and not a reading of the trigger's clock.
	elapsed bool
}

func (e exporter) rrule() ([]string, error) {
	events, err := e.events()
	skipped := e.skipped(maxExceptions + 1)
	if err == nil && len(skipped) > maxExceptions {
		err = errors.New("it skips too many times to list")
	}
	var texts []string
	for _, ev := range events {
		if ev.start%secondMs != 0 {
			return nil, errFraction
		}
		texts = append(texts, e.eventText(ev, skipped))
	}
	return texts, err
}

func (e exporter) eventText(ev event, skipped []occurrence) string {
	parameter := ";TZID=" + e.loc.String() + ":"
	suffix := ""
	if ev.elapsed || e.loc.String() == "UTC" {
		parameter = ":"
		suffix = "Z"
	}
	lines := []string{"DTSTART" + parameter + wallTime(ev.start).Format(icalLayout) + suffix, "RRULE:" + ev.rule.String()}
	var exceptions []string
	for _, o := range skipped {
		reading := o.wall
		if ev.elapsed {
			reading = o.at
		}
		exceptions = append(exceptions, wallTime(reading).Format(icalLayout)+suffix)
	}
	if len(exceptions) > 0 {
		lines = append(lines, "EXDATE"+parameter+strings.Join(slices.Compact(exceptions), ","))
	}
	return strings.Join(lines, "\n")
}

// events leaves the dates to skip to its caller.
func (e exporter) events() ([]event, error) {
	if _, single := e.rule.pattern.(*once); single {
		return []event{{rule: recur.Rule{Freq: recur.Daily, Count: 1}, start: e.firstRun().at, elapsed: true}}, nil
	}
	c, isRecurrence := e.rule.pattern.(*recurrence)
	last := e.notAfter
	if isRecurrence {
		last = min(last, c.lastTime())
	}
	var until string
	if last < endOfTime-1 {
		until = wallTime(last).Format(icalLayout) + "Z"
	}
	if isRecurrence && !e.isNarrowed() {
		return e.ownEvent(c, until)
	}
	o, err := e.outline()
	if errors.Is(err, errElapsed) && !e.isNarrowed() {
		return []event{e.elapsedEvent(until)}, nil
	} else if errors.Is(err, errElapsed) {
		return nil, errors.New("it counts elapsed time, and keeps to hours or weekdays on the clock")
	} else if err != nil {
		return nil, err
	}
	if len(o.years) > 0 {
		return nil, errors.New("it keeps to some years")
	}
	var events []event
	for _, r := range o.recurrences() {
		first, ok := e.firstOf(r.Series(dateOf(o.countedFrom())))
		if ok && e.resolve(first).at <= last {
			r.Until = until
			events = append(events, event{rule: withoutImplied(r), start: first})
		}
	}
	return events, nil
}

// countedFrom returns a day from which the outline's recurrences can count.
func (o outline) countedFrom() int64 {
	if o.every == 1 {
		return 0
	}
	return max(o.origin, 0)
}

// firstOf returns the first reading of a series that is yet to come.
func (e exporter) firstOf(series *recur.Series) (wall int64, ok bool) {
	o, ok := e.nextFixed(e.beginsAt()-1, seriesReadings(series))
	return o.wall, ok
}

// ownEvent keeps a recurrence as it was written, unless the trigger has bounds of its own.
func (e exporter) ownEvent(c *recurrence, until string) ([]event, error) {
	r := c.written
	if e.notBefore <= e.now && e.notAfter == endOfTime-1 && c.start != nil {
		if r.Until != "" {
			r.Until = until
		}
		return []event{{rule: r, start: c.startWall()}}, nil
	}
	if r.Freq == recur.Weekly && len(r.Positions) > 0 {
		return nil, errors.New("its positions would shift in the week in which it begins")
	}
	r = c.rule()
	r.Count = 0
	r.Until = until
	first, _ := e.firstOf(c.series)
	return []event{{rule: r, start: first}}, nil
}

// elapsedEvent counts in UTC, where no clock changes.
func (e exporter) elapsedEvent(until string) event {
	period := e.rule.shortestGap()
	r := recur.Rule{Until: until}
	for freq, length := range []time.Duration{time.Second, time.Minute, time.Hour, dayLength, 7 * dayLength} {
		if period%length == 0 {
			r.Freq = recur.Frequency(freq)
			r.Interval = int(period / length)
		}
	}
	return event{rule: r, start: e.firstRun().at, elapsed: true}
}

// recurrences have every part written out, and no time in common. They do not keep to the outline's years.
func (o outline) recurrences() []recur.Rule {
	days := recur.Rule{
		Freq: o.period, Interval: o.every, WeekShift: o.weekShift, Months: o.months, MonthDays: o.dates, Weekdays: o.weekdays,
	}
	if o.workday != 0 {
		return o.workdayRecurrences(days)
	}
	if o.period == recur.Daily && o.every == 1 {
		if len(o.dates) > 0 || o.countsWeekdays() {
			days.Freq = recur.Monthly
		} else if len(o.weekdays) > 0 {
			days.Freq = recur.Weekly
		}
	}
	var rules []recur.Rule
	for _, g := range o.grids {
		r := days
		r.Hours = g.hours
		r.Minutes = g.minutes
		r.Seconds = g.seconds
		if o.rhythm && o.every == 1 && !o.countsWeekdays() {
			r = asRhythm(r)
		}
		rules = append(rules, r)
	}
	return rules
}

// workdayRecurrences has a rule for each time of day, as BYSETPOS counts times and not days.
func (o outline) workdayRecurrences(days recur.Rule) (rules []recur.Rule) {
	days.Weekdays = mondayToFriday.list()
	days.Positions = []int{o.workday}
	monthLists := [][]int{o.months}
	if o.period == recur.Yearly && o.every > 1 {
		monthLists = slices.Collect(slices.Chunk(o.months, 1))
	} else {
		days.Freq = recur.Monthly
	}
	for _, sinceMidnight := range o.times() {
		for _, months := range monthLists {
			r := days.From(wallTime(sinceMidnight))
			r.Months = months
			rules = append(rules, r)
		}
	}
	return rules
}

// asRhythm says "every 15 minutes" with FREQ and INTERVAL, where the finest list that varies is an even step.
func asRhythm(r recur.Rule) recur.Rule {
	lists := []*[]int{&r.Seconds, &r.Minutes, &r.Hours}
	sizes := []int{60, 60, 24}
	finest := slices.IndexFunc(lists, func(list *[]int) bool { return len(*list) > 1 })
	if finest < 0 || cron.EvenStep(*lists[finest], sizes[finest]) == 0 {
		return r
	}
	r.Freq = recur.Frequency(finest)
	r.Interval = cron.EvenStep(*lists[finest], sizes[finest])
	*lists[finest] = nil
	for coarser := finest + 1; coarser < len(lists); coarser++ {
		if len(*lists[coarser]) == sizes[coarser] {
			*lists[coarser] = nil
		}
	}
	return r
}

// withoutImplied leaves to DTSTART the single hour, minute or second that it says anyway.
func withoutImplied(r recur.Rule) recur.Rule {
	for unit, list := range []*[]int{&r.Seconds, &r.Minutes, &r.Hours} {
		if r.Freq > recur.Frequency(unit) && len(*list) == 1 {
			*list = nil
		}
	}
	return r
}
