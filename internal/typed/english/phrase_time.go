package english

import "slices"

// timesPhrase reads "at 9", "9:30pm" and "at 8am, noon and 4:30pm".
func timesPhrase(p *parser) phrase {
	announced := p.accept("at exactly|precisely|both?", "t")
	every := !announced && p.accept("every")
	// A number alone is a time after a day, as in "Mondays 9 and 17", but not before anything.
	afterDays := p.peek(-1).kind == weekdayToken || oneOf(p.peek(-1).word, "daily|day|weekday|weekend|workday|tomorrow|today|tonight")
	clocks := list(p, parseListedClock)
	if len(clocks) == 0 {
		return phrase{}
	}
	last := clocks[len(clocks)-1]
	isNumber := last.bare && p.peek(-1).word != "oclock" || p.peek(-1).digits() > 2 && p.peek(-1).word[0] != '0'
	if isNumber && !announced && !afterDays || every && (clocks[0].offset != 0 || last.meridiem == unsaid && p.peek(-2).word != ":") {
		return phrase{}
	}
	return phrase{role: saysTimes, apply: func(c *clause) {
		c.repeats = c.repeats || every
		c.addClocks(clocks)
	}}
}

// parseListedClock leaves alone a time that begins a range.
func parseListedClock(p *parser) (clock, bool) {
	if comes(p, parseNumericDate) || !oneOf(p.peek(-1).word, "at|t") && comes(p, parseWindow) {
		return clock{}, false
	}
	return parseClock(p)
}

func (c *clause) addClocks(clocks []clock) {
	if len(c.clocks) > 0 && c.joiner == adjacent {
		c.refuse(`is a second time for the same days; join the two with "and"`)
	}
	if c.beat.unit == hour && c.joiner != and && !slices.ContainsFunc(clocks, func(k clock) bool { return !k.couldBeMinute(c.beat) }) {
		for _, k := range clocks {
			c.minutes |= setOf(k.hour)
			c.assume("%s is taken as minutes past the hour.", quoted(k.text))
		}
		return
	}
	c.checkClocks(clocks...)
	c.clocks = append(c.clocks, clocks...)
	c.clocksAreExtra = c.clocksAreExtra || c.joiner == and && c.beat.unit != noUnit
}

// couldBeMinute is true of the 15 in "hourly at 15".
func (k clock) couldBeMinute(beat amount) bool {
	return k.bare && k.offset == 0 && k.hour < 60 && (k.hour > 24 || beat.n == 1 && k.hour%5 == 0)
}

func (c *clause) checkClocks(clocks ...clock) {
	for _, k := range clocks {
		if !k.valid() {
			c.refusePart(k.text, "is not a time of day")
		}
	}
}

// A clockRange is a part of the day as it was written.
type clockRange struct {
	from, to clock
	// excludesEnd is set for "until".
	excludesEnd bool
}

// windowsPhrase reads "from 9 to 5", "between 10pm and 3am" and "9-12 and 14-17".
func windowsPhrase(p *parser) phrase {
	p.accept("at")
	ranges := list(p, parseWindow)
	if len(ranges) == 0 {
		return phrase{}
	}
	return phrase{role: saysHours, apply: func(c *clause) { c.addRanges(ranges...) }}
}

func parseWindow(p *parser) (clockRange, bool) {
	mark := rangeMark
	if p.accept("between the? hour? of?", "during the hour of") {
		mark += "|and"
	} else {
		p.accept("from", "during")
	}
	if comes(p, parseNumericDate) {
		return clockRange{}, false
	}
	from, ok := parseClock(p)
	if !ok || !p.accept("up? "+mark) {
		return clockRange{}, false
	}
	excludesEnd := p.peek(-1).word == "until"
	if comes(p, parseNumericDate) {
		return clockRange{}, false
	}
	to, ok := parseClock(p)
	if p.accept("(? exclusive )?") {
		excludesEnd = true
	} else if p.accept("(? inclusive )?") {
		excludesEnd = false
	}
	return clockRange{from, to, excludesEnd}, ok
}

func (c *clause) addRanges(ranges ...clockRange) {
	if len(c.ranges) > 0 && c.joiner == adjacent {
		c.refuse(`is a second part of the day; join the two with "and"`)
	}
	for _, r := range ranges {
		c.checkClocks(r.from, r.to)
	}
	c.ranges = append(c.ranges, ranges...)
}

// officeHoursPhrase reads "during business hours", which differ from place to place.
func officeHoursPhrase(p *parser) phrase {
	if !p.accept("during|in|within? normal|regular? business|office|working|work hour") {
		return phrase{}
	}
	return phrase{role: saysHours, apply: func(c *clause) { c.officeHours = c.part }}
}

// partOfDayPhrase reads "morning" and "at night", which settle am or pm.
func partOfDayPhrase(p *parser) phrase {
	var found phrase
	every := p.accept("every")
	step := amount{1, day}
	if every && p.accept("other") {
		step.n = 2
	}
	if !every {
		p.accept("in|during the", "at")
	}
	if !p.accept("morning|afternoon|evening|night|overnight") {
		return found
	}
	part := p.peek(-1)
	if every {
		found.role = saysPeriod
	}
	found.apply = func(c *clause) {
		if c.partOfDay != "" && c.partOfDay != part.word {
			c.refuse("needs a time of its own, as in “at 8am and 6pm”")
		}
		c.partOfDay = part.word
		if part.word == "overnight" {
			c.partOfDay = "night"
		}
		c.repeats = c.repeats || part.plural
		if every {
			c.setStep(step)
		}
	}
	return found
}
