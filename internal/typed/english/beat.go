package english

import (
	"cmp"
	"slices"
	"strconv"

	"belfry/internal/schedule"
)

// cycles gives how many of each unit make the next.
var cycles = map[unit]int{second: 60, minute: 60, hour: 24}

// isEven reports whether a beat divides its minute, hour or day, and so follows the clock.
func isEven(beat amount) bool { return beat.n > 0 && cycles[beat.unit]%beat.n == 0 }

// settleBeat rewrites the beats that are better said another way.
func (c *clause) settleBeat() {
	if c.rate.per <= hour && c.rate.times > 0 && c.minutes|c.seconds == 0 {
		step, ok := inUnits(units[c.rate.per].size, c.rate.times, c.rate.per)
		if !ok {
			c.refuse("does not divide the %s evenly", units[c.rate.per].name)
			return
		}
		c.beat = step
		c.rate = rate{}
		c.assume("The runs are %s apart.", step)
	}
	if c.beat.unit == noUnit || c.elapsed || c.byTheClock || c.fromStarted {
		return
	}
	c.beat, _ = inUnits(c.beat.size(), 1, hour)
	if c.partOfDay != "" && len(c.ranges) == 0 {
		c.refuse("does not say which hours the %s has; write “from … to …”", c.partOfDay)
	}
	if len(c.clocks) == 0 || c.clocksAreExtra || c.beat.unit != hour {
		return
	}
	// "Every 48 hours at 9am" and "every 12 hours at 6am and 6pm".
	times := slices.Sorted(slices.Values(c.timesOf(c.clocks)))
	switch {
	case c.beat.n%24 == 0 && len(times) == 1 && c.period.unit == noUnit:
		c.setStep(amount{c.beat.n / 24, day})
		c.beat = amount{}
	case len(times) == 1 && times[0] < 3600 && c.beat.n == 1:
		c.minutes = setOf(times[0] / 60)
		c.seconds = setOf(times[0]%60) &^ 1
		c.clocks = nil
	case len(times) > 1 && !slices.ContainsFunc(times, func(at int) bool { return at != times[0]+slices.Index(times, at)*c.beat.size() }):
		c.beat = amount{}
	}
}

// beatRule says a clause as one seconds, minutes, hours or interval rule and the trigger's window, if that is exact.
func (c *clause) beatRule(terms []term, h hours, b bounds) (schedule.Rule, bool) {
	weekdays, ok := weekdaysOf(terms)
	elapsed := c.elapsed || c.fromStarted
	// "Every 7 hours" names no minute, so it counts from the moment itself.
	unanchored := c.beat.unit == hour && !isEven(c.beat) && c.minutes == 0 && b.from == ""
	switch {
	case c.beat.unit == noUnit || !ok || c.period.unit > week || c.period.n > 1 || len(c.weeks)+len(c.years)+len(c.clocks) > 0:
		return schedule.Rule{}, false
	case c.hours != 0 || c.seconds != 0 || c.minutes != 0 && (c.beat.unit != hour || c.minutes.count() > 1):
		return schedule.Rule{}, false
	case len(h.windows)+len(h.closed) > 1 || len(h.closed) == 1 && h.closed[0].to-h.closed[0].from == 1:
		return schedule.Rule{}, false
	}
	window := span{0, secondsPerDay}
	phase := 0
	if b.phased {
		phase = b.startsAt
	}
	if len(h.windows) == 1 {
		window = h.windows[0]
		phase = window.from
	}
	if len(h.closed) == 1 {
		window = span{h.closed[0].to % secondsPerDay, h.closed[0].from}
	}
	rule := schedule.Rule{Kind: units[c.beat.unit].name + "s", Every: new(c.beat.n), From: b.from}
	if c.minutes != 0 {
		rule.Minute = c.minutes.first()
		phase = phase/3600*3600 + rule.Minute*60
		if len(h.windows) == 0 && isEven(c.beat) && c.start.date.year != 0 && c.start.word == "starting" && c.beat.n > 1 && b.startsAt%3600 != rule.Minute*60 {
			return schedule.Rule{}, false
		}
	} else if c.beat.unit == hour {
		rule.Minute = phase / 60 % 60
	}
	free := len(h.windows) == 0
	inPhase := (phase-rule.Minute*60)%c.beat.size() == 0
	switch {
	case elapsed || unanchored || c.beat.n >= cycles[c.beat.unit] || !isEven(c.beat) && (phase-rule.Minute*60)%units[c.beat.unit].size != 0,
		free && !inPhase && isEven(c.beat) && c.beat.size() <= 3600 && c.minutes == 0:
		if !free && !elapsed || c.minutes != 0 {
			return schedule.Rule{}, false
		}
		rule = c.intervalRule(c.beat, b)
	case isEven(c.beat) && !inPhase, !isEven(c.beat) && !free:
		return schedule.Rule{}, false
	case !isEven(c.beat) && b.from == "":
		c.assume("The steps count from when it is published.")
	}
	if c.phaseOnly {
		window = span{0, secondsPerDay}
	}
	return rule, c.useWindow(weekdays, window, len(h.closed) == 1)
}

func (c *clause) intervalRule(step amount, b bounds) schedule.Rule {
	rule := schedule.Rule{Kind: "interval", Period: strconv.Itoa(step.n) + units[step.unit].name[:1], Start: b.from}
	if step.unit >= month {
		c.refuse("cannot count months as elapsed time; give it in days")
	}
	if c.fromStarted {
		rule.Measure = "started"
	}
	if b.from == "" {
		c.assume("The first run is %s after it is published.", step)
	}
	return rule
}

// weekdaysOf is false unless weekdays say all that the terms do.
func weekdaysOf(terms []term) (set, bool) {
	switch {
	case len(terms) != 1 || terms[0].months != allMonths || len(terms[0].all) > 1:
		return 0, false
	case len(terms[0].all) == 0:
		return allWeekdays, true
	}
	return terms[0].all[0].weekdays, terms[0].all[0].isWeekdays()
}

// useWindow narrows the trigger for one clause's sake, which is right only if it has no other.
func (c *clause) useWindow(weekdays set, open span, isComplement bool) bool {
	if weekdays == allWeekdays && open == (span{0, secondsPerDay}) {
		return true
	}
	// A window past midnight belongs to the day on which it opens, but hours that are left out belong to their own.
	if !c.alone || c.trigger.Window != nil || c.daysOff == "next" || c.daysOff == "previous" || isComplement && weekdays != allWeekdays {
		return false
	}
	if open.to%60 == 1 && c.beat.unit != second {
		// An end that is included is passed by a minute, or not at all if no run falls on it.
		open.to--
		if (open.to-open.from)%c.beat.size() == 0 || c.minutes != 0 || c.elapsed {
			open.to = min(open.to+60, open.from+secondsPerDay)
		}
	}
	if open.from != 0 && (open.to-open.from)%secondsPerDay == 0 {
		return weekdays == allWeekdays && !isComplement
	}
	c.trigger.Window = windowOf(weekdays, open)
	return true
}

func windowOf(weekdays set, open span) *schedule.Window {
	window := &schedule.Window{}
	if cmp.Or(weekdays, allWeekdays) != allWeekdays {
		window.Weekdays = weekdayNames(weekdays)
	}
	if open != (span{0, secondsPerDay}) {
		window.From = clockText(open.from)
		window.To = clockText(open.to)
	}
	return window
}
