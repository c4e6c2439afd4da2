package english

import (
	"cmp"
	"slices"
)

// A timetable is the times of one day: for each minute, its seconds.
type timetable struct {
	seconds [24 * 60]set
	count   int
	// fractions holds the parts of a second, for the times that have them.
	fractions map[int]string
}

func (t *timetable) add(at int) {
	at %= secondsPerDay
	if !t.seconds[at/60].has(at % 60) {
		t.seconds[at/60] |= setOf(at % 60)
		t.count++
	}
}

func (t *timetable) all(yield func(int) bool) {
	for minuteOfDay, seconds := range t.seconds[:] {
		for s := range seconds.all {
			if !yield(minuteOfDay*60 + s) {
				return
			}
		}
	}
}

func (t *timetable) texts() (texts []string) {
	for at := range t.all {
		texts = append(texts, timeText(at, t.fractions[at]))
	}
	return texts
}

// A product is every combination of some hours, minutes and seconds, as cron and RRULE give times.
type product struct{ hours, minutes, seconds set }

// products covers the timetable with products that share no time.
func (t *timetable) products() (products []product) {
	for h := range 24 {
		var ofHour []product
		for m, seconds := range t.seconds[h*60 : h*60+60] {
			i := slices.IndexFunc(ofHour, func(p product) bool { return p.seconds == seconds })
			if i >= 0 {
				ofHour[i].minutes |= setOf(m)
			} else if seconds != 0 {
				ofHour = append(ofHour, product{setOf(h), setOf(m), seconds})
			}
		}
		for _, found := range ofHour {
			i := slices.IndexFunc(products, func(p product) bool { return p.minutes == found.minutes && p.seconds == found.seconds })
			if i >= 0 {
				products[i].hours |= found.hours
			} else {
				products = append(products, found)
			}
		}
	}
	return products
}

// hours is when in the day a clause may run.
type hours struct {
	windows []span
	// closed holds what its exceptions leave out.
	closed []span
}

func (c *clause) openHours() hours {
	h := hours{windows: c.windows()}
	for _, exception := range c.exceptions {
		for _, r := range exception.ranges {
			s := exception.spanOf(r)
			c.assume("It stops at %s and runs again from %s.", clockText(s.from), clockText(s.to))
			h.closed = append(h.closed, s)
		}
		for _, at := range exception.timesOf(exception.clocks) {
			h.closed = append(h.closed, span{at, at + 1})
		}
		for n := range exception.hours.all {
			h.closed = append(h.closed, span{n * 3600, (n + 1) * 3600})
		}
	}
	return h
}

func anyHolds(spans []span, at int) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.holds(at % secondsPerDay) })
}

// timetable lists the clause's times of day.
func (c *clause) timetable(h hours, b bounds) *timetable {
	t := &timetable{}
	rhythmic := c.beat.unit != noUnit || c.hours|c.minutes|c.seconds != 0
	switch {
	case rhythmic:
		c.addRhythm(t, h, b)
	case len(c.clocks) == 0 && len(h.windows) > 0:
		c.refuse(`does not say how often; add "every hour" or the like`)
	case len(c.clocks) == 0 && c.partOfDay != "":
		c.choose(1, "gives no time; add one, or choose this reading")
		t.add(usualHours[c.partOfDay] * 3600)
	case len(c.clocks) == 0:
		c.assume("No time was given, so it runs at midnight.")
		t.add(0)
	}
	if rhythmic && len(c.clocks) > 0 && !c.clocksAreExtra {
		c.refuse("gives both a rhythm and a time; write “starting at” or “and at”")
	}
	for i, at := range c.timesOf(c.clocks) {
		if !rhythmic && len(h.windows) > 0 && !anyHolds(h.windows, at) || anyHolds(h.closed, at) {
			c.refusePart(c.clocks[i].text, "is outside the hours given")
		}
		if at == secondsPerDay && c.namesDays() {
			c.refusePart(c.clocks[i].text, "is the start of the next day; write 00:00 and name that day")
		}
		if at == 0 && c.clocks[i].named && c.namesDays() && c.partOfDay == "" {
			c.assume("Midnight is the start of the day.")
		}
		t.add(at)
		if fraction := c.clocks[i].fraction; fraction != "" {
			t.fractions = withEntry(t.fractions, at, fraction)
		}
	}
	if t.count == 0 {
		c.refuse("contradicts itself: no time of day is left")
	}
	return t
}

func withEntry(entries map[int]string, key int, value string) map[int]string {
	if entries == nil {
		entries = map[int]string{}
	}
	entries[key] = value
	return entries
}

// addRhythm steps through each window. Minutes and seconds that were given either fill a step or filter it.
func (c *clause) addRhythm(t *timetable, h hours, b bounds) {
	step := c.rhythmStep()
	if step.size() > secondsPerDay {
		c.refuse("has a step longer than a day, which cannot be kept to those days or hours")
		return
	}
	offsets, grain := c.withinStep(step)
	windows := h.windows
	if len(windows) == 0 {
		windows = []span{{0, secondsPerDay}}
	}
	for _, w := range windows {
		origin := w.from
		switch {
		case len(h.windows) > 0:
		case b.phased && secondsPerDay%step.size() == 0:
			origin = b.startsAt % step.size()
		case step.unit == hour && c.hours != 0:
			origin = c.hours.first() * 3600
		case secondsPerDay%step.size() != 0:
			c.assume("The count starts again at midnight each day.")
		}
		for tick := origin - origin%grain; tick < w.to; tick += step.size() {
			for _, offset := range offsets {
				if at := tick + offset; at >= w.from && at < w.to && c.allows(at) && !anyHolds(h.closed, at) {
					t.add(at)
				}
			}
		}
		if w.to > secondsPerDay+1 && c.namesDays() {
			c.assume("The hours after midnight are those of the days named, not of the days after them.")
		}
	}
}

func (c *clause) allows(at int) bool {
	return cmp.Or(c.hours, allHours).has(at/3600%24) && cmp.Or(c.minutes, allMinutes).has(at/60%60)
}

// rhythmStep is the beat, once any that starts again in each hour or minute has become a set of minutes or seconds.
func (c *clause) rhythmStep() amount {
	switch {
	case c.beat.unit == second && c.seconds != 0:
		c.seconds = c.steppedWithin(c.seconds, false)
		return amount{1, minute}
	case c.beat.unit == minute && c.minutes != 0:
		c.minutes = c.steppedWithin(c.minutes, c.minutesArePhase)
		return amount{1, hour}
	case c.beat.unit != noUnit:
		return c.beat
	case c.minutes == 0 && c.seconds != 0:
		return amount{1, minute}
	}
	return amount{1, hour}
}

// steppedWithin applies the beat to "starting at minute 1", "at :10" or "from :05 to :35".
func (c *clause) steppedWithin(given set, isStart bool) set {
	first := given.first()
	onBeat := stepped(first, 59, c.beat.n)
	switch {
	case c.beat.n >= 60:
	case given.count() == 1 && (isStart || 60%c.beat.n != 0):
		return onBeat
	case given.count() == 1 && c.beat.n > 1:
		return stepped(first%c.beat.n, 59, c.beat.n)
	case given == stepped(first, first+given.count()-1, 1) || given&onBeat == given:
		return given & onBeat
	}
	c.refuse("gives times that are not %s apart", c.beat)
	return given
}

// withinStep gives the times within one step, and the unit to which its start is rounded down.
func (c *clause) withinStep(step amount) (offsets []int, grain int) {
	switch {
	case step.unit == hour && c.minutes != 0:
		for m := range c.minutes.all {
			for s := range cmp.Or(c.seconds, 1).all {
				offsets = append(offsets, m*60+s)
			}
		}
		return offsets, 3600
	case c.seconds != 0:
		return slices.Collect(c.seconds.all), 60
	}
	return []int{0}, 1
}
