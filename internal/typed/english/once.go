package english

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/schedule"
)

// settleDates decides whether a clause's dates come round each year, bound it, or are single runs, which it reports.
func (c *clause) settleDates() (single bool) {
	if c.period.unit == year && len(c.dates) == 0 && c.start.date.yearless() && c.end.date.yearless() {
		c.lendClock(&c.end)
		if c.start.hasClock || c.end.hasClock {
			c.refuse("can run between the same days each year, but not between times on them")
		}
		c.dates = []dateRange{{c.start.date, c.end.date}}
		c.start = moment{}
		c.end = moment{}
	}
	if c.delay.unit >= day && len(c.dates) == 0 && !c.delayFromPublish && (c.namesTimeOfDay() || c.partOfDay != "") {
		away := date{relative: true, away: c.delay}
		c.dates = []dateRange{{away, away}}
		c.delay = amount{}
	}
	if len(c.dates) == 0 {
		return false
	}
	only := c.dates[0]
	yearless := !slices.ContainsFunc(c.dates, func(r dateRange) bool { return !r.first.yearless() || !r.last.yearless() })
	rhythmic := c.beat.unit != noUnit || c.hours|c.minutes|c.seconds != 0
	isRange := only.first != only.last || only.first.whole != noUnit && only.first.weekday == 0
	switch {
	case yearless && (c.annual || c.period.unit == year):
	case yearless && len(c.dates) > 1 && !c.once && c.choose(2, "may be once, or every year") == 1:
	case len(c.dates) == 1 && c.period.unit == year && !isRange && only.first.day != 0 && !c.start.given():
		// "Every year on 1 March 2028".
		c.start = moment{date: only.first, hasDate: true}
		c.dates[0].first.year = 0
		c.dates[0].last.year = 0
	case len(c.dates) == 1 && (isRange || rhythmic) && !c.start.given() && !c.end.given():
		if only.first.whole != noUnit && !c.repeats && !c.namesWeekdaysOrPlaces() {
			c.refusePart(only.first.text, "does not say which day")
		}
		span := c.resolveRange(only)
		c.start = moment{date: momentAt(span.first).date, hasDate: true}
		c.end = moment{date: momentAt(span.last).date, hasDate: true, exact: true}
		c.dates = nil
		c.loneWeekday = ""
		c.repeats = true
	default:
		return true
	}
	return false
}

func (c *clause) namesWeekdaysOrPlaces() bool { return len(c.selections) > 0 || c.businessDays }

// checkSingle refuses what has no meaning for single runs.
func (c *clause) checkSingle() {
	limited := c.start.given() || c.end.given() || c.length.unit != noUnit || c.count > 1 || len(c.exceptions) > 0
	narrowed := c.namesWeekdaysOrPlaces() || c.months != 0 || len(c.weeks)+len(c.years)+len(c.taken) > 0 || c.scope != noUnit
	if limited || narrowed || c.period.unit != noUnit || c.everyDay || c.annual || c.elapsed || c.fromStarted || c.byTheClock {
		c.refuse("names a single date and also repeats; for a first date, write “starting”")
	}
}

func (c *clause) delayRule() schedule.Rule {
	c.checkSingle()
	if c.repeats || c.namesTimeOfDay() || len(c.dates) > 0 {
		c.refuse("gives a delay and another time; for a first run, write “starting in”")
	}
	if !c.delayFromPublish {
		return onceAt(c.delay.after(c.now))
	}
	if c.delay.unit >= month {
		c.refuse("cannot count months from publishing; give it in days")
	}
	return schedule.Rule{Kind: "once", In: fmt.Sprintf("%d%s", c.delay.n, units[c.delay.unit].name[:1])}
}

func onceAt(t time.Time) schedule.Rule {
	return schedule.Rule{Kind: "once", At: schedule.FormatTime(t, t.Location())}
}

func (c *clause) dateRules() (rules []schedule.Rule) {
	c.checkSingle()
	times := c.timetable(c.openHours(), bounds{})
	for _, r := range c.dates {
		span := c.resolveRange(r)
		if r.first.day == 0 && r.first.month != 0 || r.first.whole != noUnit && r.first.weekday == 0 {
			c.refusePart(r.first.text, "does not say which day")
		}
		for on := span.first; !on.After(span.last) && c.err == nil; on = on.AddDate(0, 0, 1) {
			for at := range times.all {
				rules = append(rules, c.dateRule(r.first, on, at, times.fractions[at]))
				if len(rules) > schedule.MaxRules {
					c.refuse("names more than %d single runs", schedule.MaxRules)
					return nil
				}
			}
		}
	}
	return rules
}

func (c *clause) dateRule(written date, on time.Time, at int, fraction string) schedule.Rule {
	if c.partOfDay == "night" && at < smallHours && (on.Equal(c.today()) || c.meansNextDay()) {
		on = on.AddDate(0, 0, 1)
	}
	passed := on.Before(c.today()) || on.Equal(c.today()) && at <= secondOfDay(c.now)
	switch {
	case passed && written.yearless() && written.weekday == 0:
		on = nextSpan(c.ordered(written), c.today().AddDate(0, 0, 1)).first
		c.assume("That time has passed today, so it is taken as %s.", dateWords(on))
	case passed && !c.sectioned:
		c.refuse("has passed: it was %s at %s", dateWords(on), clockText(at))
	}
	return schedule.Rule{Kind: "once", At: stampText(on, at, fraction)}
}

// meansNextDay asks which day "Friday night at 1" is on.
func (c *clause) meansNextDay() bool {
	return c.choose(2, "may be early on the day named, or early on the day after") == 1
}
