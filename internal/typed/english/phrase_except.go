package english

// exceptable lists the phrases that can follow "except".
var exceptable = []func(*parser) phrase{
	holidaysPhrase, weekdaysPhrase, positionsPhrase, monthsPhrase, datesPhrase, windowsPhrase, timesPhrase, hoursPhrase, rangePhrase,
	scopedPositionsPhrase,
}

// exceptPhrase reads "except Sundays", "but not in August" and "excluding 25 December and UK holidays".
func exceptPhrase(p *parser) phrase {
	if !p.accept("but? except for|when|if? it? is|fall? a?", "but? not|never", "but", "other|apart|aside than|from", "unless it is? a?", "with the exception of", "without", "outside of?") {
		return phrase{}
	}
	var left []phrase
	for {
		start := p.at
		if len(left) > 0 && !p.accept(",? and|nor not?", ",|/") {
			break
		}
		found := p.longest(exceptable)
		// After a comma, a time or a range of dates is the schedule's own: "except Sunday, at 6am".
		ownPart := len(left) > 0 && found.role.any(saysTimeOfDay|saysLimit) && !left[0].role.any(saysTimeOfDay)
		ownPart = ownPart || len(left) > 0 && p.tokens[start].word == "," && oneOf(p.peek(start+1-p.at).word, "from|in|every|on") && found.role != left[len(left)-1].role
		if found.apply == nil || ownPart {
			p.at = start
			break
		}
		left = append(left, found)
	}
	if len(left) == 0 {
		return phrase{}
	}
	last := left[len(left)-1]
	runsOn := last.role.any(saysTimeOfDay) && p.comesPhrase(weekdaysPhrase, positionsPhrase, datesPhrase, monthsPhrase)
	runsOn = runsOn || last.role.any(saysDays) && p.comesPhrase(monthsPhrase)
	mayRunOn := last.role.any(saysDays|saysDate) && p.comesPhrase(windowsPhrase)
	found := phrase{role: saysLimit}
	if left[0].role.any(saysDays | saysTimeOfDay) {
		found.role = 0
	}
	found.apply = func(c *clause) {
		if runsOn {
			c.refuse("may or may not take in the words after it; put a comma there, or say it in two clauses")
		}
		if mayRunOn {
			c.choose(1, "may or may not take in the hours after it; if it does not, choose this reading")
		}
		for _, one := range left {
			exception := &clause{draft: c.draft, excepts: true}
			exception.apply(one)
			c.exceptions = append(c.exceptions, exception)
		}
	}
	return found
}

func (p *parser) comesPhrase(kinds ...func(*parser) phrase) bool {
	start := p.at
	found := p.longest(kinds)
	p.at = start
	return found.apply != nil
}

// scopedPositionsPhrase keeps "of the month" and "of January" with the days that they count.
func scopedPositionsPhrase(p *parser) phrase {
	days := positionsPhrase(p)
	if days.apply == nil || p.accept("of|in the|every|a? month") {
		return days
	}
	if !p.sees("of|in") {
		return phrase{}
	}
	months := monthsPhrase(p)
	if months.apply == nil {
		return phrase{}
	}
	return phrase{role: saysDate, apply: func(c *clause) {
		days.apply(c)
		months.apply(c)
	}}
}

// skipListPhrase reads a trigger's own dates and single times to skip: "; skipping 3 May 2027 and 4 May 2027 at 09:00".
func skipListPhrase(p *parser) phrase {
	if p.peek(-1).word != ";" || !p.accept("except") {
		return phrase{}
	}
	skipped := list(p, func(p *parser) (m moment, ok bool) {
		m.date, ok = parseDate(p)
		m.clock, m.hasClock = tryAfter(p, "at", parseClock)
		return m, ok && m.date.year != 0 && m.date.day != 0
	})
	if len(skipped) == 0 {
		return phrase{}
	}
	return phrase{apply: func(c *clause) {
		for _, m := range skipped {
			on := c.resolve(m.date, c.today()).first
			text := dateText(on)
			if m.hasClock {
				c.checkClocks(m.clock)
				text = stampText(on, c.timeOf(m.clock), m.clock.fraction)
			}
			c.trigger.SkipDates = append(c.trigger.SkipDates, text)
		}
	}}
}
