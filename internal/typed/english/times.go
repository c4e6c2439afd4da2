package english

import (
	"slices"
	"strings"
)

// usualHours is the time that is offered for a part of the day.
var usualHours = map[string]int{"morning": 9, "afternoon": 15, "evening": 18, "night": 0}

// smallHours is when a night is taken to be over, in seconds.
const smallHours = 6 * 3600

// meridiemOf is what the clause's part of the day says of an open clock.
func (c *clause) meridiemOf(k clock) meridiem {
	switch {
	case c.partOfDay == "":
		return unsaid
	case c.partOfDay == "morning" || c.partOfDay == "night" && k.in(am) < smallHours:
		return am
	}
	return pm
}

// timeOf settles one clock. An hour from 1 to 6 with nothing else to go by is as often the afternoon.
func (c *clause) timeOf(k clock) int {
	switch {
	case !k.open():
		return k.in(unsaid)
	case c.partOfDay != "":
		return k.in(c.meridiemOf(k))
	case (k.bare || k.offset != 0) && k.hour <= 6:
		return k.in(am + meridiem(c.chooseOnce("hour", k.text, 2, "may be in the morning or the afternoon")))
	}
	c.assumeClock(k, k.in(unsaid))
	return k.in(unsaid)
}

func (c *clause) assumeClock(k clock, at int) {
	if k.open() && (k.bare || k.hour < 10 || at != k.in(unsaid)) {
		c.assume("%s is taken as %s.", quoted(k.text), clockText(at))
	}
}

// timesOf settles a list, whose clocks say something of each other: "8, 13 and 19", "2 and 4pm", "9 and 5".
func (c *clause) timesOf(clocks []clock) []int {
	times := make([]int, len(clocks))
	has24 := slices.ContainsFunc(clocks, func(k clock) bool { return !k.open() && k.meridiem == unsaid })
	for i, k := range slices.Backward(clocks) {
		switch {
		case !k.open() || has24:
			times[i] = k.in(unsaid)
		case c.partOfDay == "" && i+1 < len(clocks) && times[i+1] >= 0:
			times[i] = k.lastBefore(times[i+1])
			c.assumeClock(k, times[i])
		default:
			times[i] = -1
		}
	}
	for i, k := range clocks {
		switch {
		case times[i] >= 0:
		case i > 0 && c.partOfDay == "" && (k.bare || k.hour <= 6 || clocks[i-1].meridiem != unsaid):
			times[i] = k.firstAfter(times[i-1])
			c.assumeClock(k, times[i])
		default:
			times[i] = c.timeOf(k)
		}
		c.checkPartOfDay(k, times[i])
	}
	return times
}

func (c *clause) checkPartOfDay(k clock, at int) {
	const noon = 12 * 3600
	fits := map[string]bool{"": true, "morning": at < noon, "afternoon": at >= noon, "evening": at >= noon, "night": at <= smallHours+3600 || at > noon+3*3600}
	if !fits[c.partOfDay] {
		c.refusePart(k.text, "is not in the %s", c.partOfDay)
	}
}

// A span is the seconds of a day from one up to, but not including, another. It may run past midnight.
type span struct{ from, to int }

func (s span) holds(at int) bool {
	return at >= s.from && at < s.to || at+secondsPerDay >= s.from && at+secondsPerDay < s.to
}

// spanOf settles a range's two clocks by each other: "9 to 5", "10 to 2am". Its end is not yet included.
func (c *clause) spanOf(r clockRange) span {
	s := span{r.from.in(unsaid), r.to.in(unsaid)}
	switch {
	case r.from.open() && r.to.meridiem != unsaid:
		s.from = r.from.lastBefore(s.to)
	case r.from.open() && c.partOfDay != "":
		s.from = r.from.in(c.meridiemOf(r.from))
	case r.from.open() && r.from.bare && r.to.open() && r.from.hour <= 5:
		s.from = c.timeOf(r.from)
	}
	is24 := !r.from.open() && r.from.meridiem == unsaid && (!r.to.bare || r.from.hour > 12) || !r.to.bare && r.to.hour >= 10 && r.from.meridiem == unsaid
	if r.to.open() && !is24 {
		s.to = r.to.firstAfter(s.from)
	}
	if s.from != r.from.in(unsaid) || s.to != r.to.in(unsaid) || r.from.open() && r.from.bare {
		c.assume("The hours are taken as %s to %s.", clockText(s.from), clockText(s.to))
	}
	s.from %= secondsPerDay
	if s.to < s.from || s.to == s.from && (s.to == 0 || r.excludesEnd) {
		s.to += secondsPerDay
	}
	return s
}

// windows gives the parts of the day in which a clause runs.
func (c *clause) windows() (windows []span) {
	for _, r := range c.ranges {
		s := c.spanOf(r)
		switch {
		case r.excludesEnd:
			if !c.isWhole && r.to.text != "" {
				c.assume("It stops before %s. To run then too, write “to” for “until”.", clockText(s.to))
			}
		case s.to%3600 == 59*60 && strings.Count(r.to.text, ":") == 1:
			// "To 17:59" takes in all of that minute.
			s.to += 60
		default:
			if s.to%1800 == 0 {
				c.assume("%s is included. To stop before it, write “until”.", clockText(s.to))
			}
			s.to++
		}
		s.to = min(s.to, s.from+secondsPerDay)
		windows = append(windows, s)
	}
	return windows
}

// settleHours turns what was said of one end of the day into a range, a start or a time.
func (c *clause) settleHours() {
	if c.officeHours != "" && len(c.ranges) == 0 {
		c.chooseOnce("office", c.officeHours, 1, "differ from place to place; give the hours, or choose this reading")
		c.ranges = []clockRange{{clock{hour: 9, padded: true}, clock{hour: 17, padded: true}, true}}
		c.businessDays = c.businessDays || !c.namesDays() && !c.everyDay
	}
	if !c.opens.given() && !c.closes.given() {
		return
	}
	if len(c.ranges) > 0 {
		c.refuse("gives its hours twice")
	}
	rhythmic := c.beat.unit != noUnit || c.minutes|c.seconds != 0 || c.isWhole || len(c.clocks) > 0
	midnight := clock{padded: true}
	switch {
	case c.opens.given() && c.closes.given():
		c.ranges = []clockRange{{c.opens.clock, c.closes.clock, c.closes.excluded || !c.closes.exact}}
	case c.closes.given():
		c.closes.clock = clockAt(c.timeOf(c.closes.clock))
		c.ranges = []clockRange{{midnight, c.closes.clock, c.closes.excluded || !c.closes.exact}}
		c.assume("It runs from midnight on each of its days.")
	case !rhythmic && c.opens.excluded:
		c.refusePart(c.opens.text, "is no exact time; write “at”")
	case !rhythmic:
		c.clocks = []clock{c.opens.clock}
	case c.lastsPartOfDay() && (c.namesDays() || c.everyDay):
		c.openForLength(c.timeOf(c.opens.clock))
	case c.start.hasDate && !c.start.hasClock && !c.namesDays() && !c.everyDay && !c.opens.excluded:
		c.start.clock = c.opens.clock
		c.start.hasClock = true
	case (c.opens.word == "starting" || c.lastsPartOfDay()) && !c.namesDays() && !c.everyDay && c.beat.unit != noUnit:
		c.startAtNext(c.timeOf(c.opens.clock))
	default:
		c.ranges = []clockRange{{clockAt(c.timeOf(c.opens.clock)), midnight, true}}
		c.assume("It runs from %s to the end of each of its days.", quoted(c.opens.text))
	}
	c.opens = moment{}
	c.closes = moment{}
}

// lastsPartOfDay reports whether the clause has a length such as "for 2 hours".
func (c *clause) lastsPartOfDay() bool {
	return c.length.unit != noUnit && c.length.unit < day && c.length.size() < secondsPerDay
}

// openForLength makes "from 9am for 2 hours" the hours of each of the clause's days.
func (c *clause) openForLength(from int) {
	to := (from + c.length.size()) % secondsPerDay
	c.ranges = []clockRange{{clockAt(from), clockAt(to), true}}
	c.length = amount{}
	c.assume("On each of its days it runs from %s, and stops before %s.", clockText(from), clockText(to))
}

func clockAt(at int) clock {
	return clock{hour: at / 3600, minute: at / 60 % 60, second: at % 60, padded: true}
}

// startAtNext starts a beat when the clock next shows a time. A time within the day's first step only sets the phase.
func (c *clause) startAtNext(at int) {
	if isEven(c.beat) && at < c.beat.size() && !c.lastsPartOfDay() {
		c.ranges = []clockRange{{clockAt(at), clockAt(0), true}}
		c.phaseOnly = true
		return
	}
	first := c.today()
	if at <= secondOfDay(c.now) {
		first = first.AddDate(0, 0, 1)
	}
	if c.start.given() {
		c.refuse("has two starts")
	}
	c.start = momentAt(first)
	c.start.clock = clockAt(at)
	c.assume("It starts on %s at %s, and goes on through the night.", dateWords(first), clockText(at))
}
