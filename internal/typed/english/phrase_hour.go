package english

import "cmp"

// A numberRange is "5", "5 through 9" or "5 through 55 in steps of 10".
type numberRange struct{ first, last, step int }

func parseNumberRange(p *parser, number func(*parser) (int, bool)) (numberRange, bool) {
	first, ok := number(p)
	r := numberRange{first, first, 1}
	if last, found := tryAfter(p, "to|through|-", number); found {
		r.last = last
		if step, stepped := tryAfter(p, "in steps of", parseNumber); stepped {
			r.step = step
		}
	}
	return r, ok && r.step > 0
}

func parseNumber(p *parser) (int, bool) {
	t, ok := p.take(numberToken)
	return t.n, ok
}

// parseBareNumber refuses a number that begins a time, a date or a count.
func parseBareNumber(p *parser) (int, bool) {
	n, ok := parseNumber(p)
	return n, ok && !p.sees("am|pm|time|run|oclock") && !p.seesGluedNumber(":|.|/") && p.peek(0).kind != monthToken
}

func numberRanges(p *parser, number func(*parser) (int, bool)) []numberRange {
	return list(p, func(p *parser) (numberRange, bool) { return parseNumberRange(p, number) })
}

// setWithin refuses numbers that all does not hold.
func (c *clause) setWithin(all set, noun string, ranges []numberRange) (s set) {
	for _, r := range ranges {
		if r.first < 0 || !all.has(r.first) || r.last < 0 || !all.has(r.last) {
			c.refuse("names %s that does not exist", noun)
			return all
		}
		if r.first > r.last {
			s |= around(r.first, r.last, all)
		}
		s |= stepped(r.first, r.last, r.step)
	}
	return s
}

// minutesPhrase reads the times within an hour: "at minute 5", "at :15 and :45", "at half past", "on the hour".
func minutesPhrase(p *parser) phrase {
	var ranges []numberRange
	var seconds []numberRange
	mark := func(p *parser) (int, bool) { return parseMinuteMark(p, &seconds) }
	start := p.at
	phase := p.accept("starting at|from|on?", "offset by")
	switch {
	case p.accept("at|on|of|from? the? minute"):
		ranges = numberRanges(p, func(p *parser) (int, bool) {
			p.accept(":")
			return parseBareNumber(p)
		})
		if p.peek(start-p.at).word == "from" && len(ranges) == 1 && ranges[0].first == ranges[0].last {
			phase = true
		}
	case phase && p.peek(-1).word == "by":
		n, ok := parseNumber(p)
		if ok && p.accept("minute?") {
			ranges = []numberRange{{n, n, 1}}
		}
	default:
		p.accept("at|on|from")
		ranges = numberRanges(p, mark)
		if len(ranges) == 0 || p.sees("minute? past") {
			ranges = parseMinutesPast(p, ranges)
		}
	}
	if len(ranges) == 0 {
		return phrase{}
	}
	hourly := p.accept("of|past|after the|every hour") || p.peek(-2).word == "every"
	return phrase{role: saysHours, apply: func(c *clause) {
		if c.minutes != 0 && c.joiner == adjacent {
			c.refuse("contradicts the minutes already given")
		}
		c.minutes |= c.setWithin(allMinutes, "a minute", ranges)
		c.seconds |= c.setWithin(allMinutes, "a second", seconds)
		c.repeats = c.repeats || hourly
		c.minutesArePhase = phase
	}}
}

// parseMinuteMark reads one minute that cannot be taken for anything else. The seconds of ":15:30" go to seconds.
func parseMinuteMark(p *parser, seconds *[]numberRange) (int, bool) {
	p.accept("at|on")
	switch {
	case p.accept("the? top|starting of the|every hour", "the? full hour", "the hour"):
		return 0, true
	case p.accept("the? bottom of the|every hour", "the? half -? hour", "the half"):
		return 30, true
	case p.sees("xx|hh? :") && (p.sees("xx|hh") || p.peek(-1).kind != numberToken || !p.peek(0).glued):
		p.accept("xx|hh? :")
		t, ok := p.take(numberToken)
		if s, found := p.gluedNumber(":"); found {
			*seconds = append(*seconds, numberRange{s.n, s.n, 1})
		}
		return t.n, ok && t.digits() == 2 && t.glued
	}
	if n, marked := tryAfter(p, "the", parseNumber); marked {
		return n, p.accept("-? minute mark")
	}
	n, ok := parseMinutesWord(p)
	worded := p.peek(-1).kind != numberToken
	switch {
	case !ok:
		return 0, false
	case p.accept("past|after the|every hour", "into the|every hour"):
		return n, true
	case p.accept("past"), p.accept("after"):
		return n, !comes(p, parsePlainClock) && (p.peek(-1).word == "past" || p.peek(0).kind == endToken)
	case p.accept("to|before|until the|every hour"):
		return 60 - n, n > 0
	}
	return 60 - n, worded && p.accept("to") && !comes(p, parsePlainClock)
}

// parseMinutesPast reads "0, 20 and 40 minutes past the hour" and "the 15th minute".
func parseMinutesPast(p *parser, marks []numberRange) []numberRange {
	if len(marks) > 0 {
		return marks
	}
	if p.accept("the") {
		ranges := numberRanges(p, parseOrdinal)
		if p.accept("minute") {
			return ranges
		}
		return nil
	}
	ranges := numberRanges(p, parseMinutesWord)
	if p.accept("past|after the|every hour") || p.accept("past") && !comes(p, parsePlainClock) {
		return ranges
	}
	return nil
}

// secondsPhrase reads "at second 30" and "at 30 seconds past the minute".
func secondsPhrase(p *parser) phrase {
	var ranges []numberRange
	switch {
	case p.accept("on the minute") && p.peek(0).kind != numberToken:
		ranges = []numberRange{{0, 0, 1}}
	case p.accept("starting? at|on second"):
		ranges = numberRanges(p, parseBareNumber)
	default:
		p.accept("at")
		ranges = numberRanges(p, parseNumber)
		if !p.accept("second past|after the|every minute") {
			return phrase{}
		}
	}
	if len(ranges) == 0 {
		return phrase{}
	}
	return phrase{role: saysHours, apply: func(c *clause) { c.seconds |= c.setWithin(allMinutes, "a second", ranges) }}
}

// hoursPhrase reads "during hours 1, 5 and 9 through 11" and "during every 2nd hour from 01:00 to 23:59".
func hoursPhrase(p *parser) phrase {
	if step, ok := tryAfter(p, "during|past every", parseHourStep); ok {
		within, bounded := try(p, parseWindow)
		hours := numberRange{within.from.in(unsaid) / 3600, 23, step}
		if bounded {
			hours.last = within.to.in(unsaid) / 3600
		}
		return hoursOf([]numberRange{hours})
	}
	start := p.at
	if k, ok := tryAfter(p, "during|in the", parseClock); ok && k.minute == 0 && k.meridiem != unsaid && p.accept("hour") {
		return hoursOf([]numberRange{{k.in(unsaid) / 3600, k.in(unsaid) / 3600, 1}})
	}
	p.at = start
	if !p.accept("during|past|at|in|on|of the? hour") {
		return phrase{}
	}
	return hoursOf(numberRanges(p, parseBareNumber))
}

func parseHourStep(p *parser) (int, bool) {
	step, ok := parseStep(p)
	return cmp.Or(step.n, 1), ok && step.unit == hour && step.n > 0
}

func hoursOf(ranges []numberRange) phrase {
	if len(ranges) == 0 {
		return phrase{}
	}
	return phrase{role: saysHours, apply: func(c *clause) { c.hours |= c.setWithin(allHours, "an hour", ranges) }}
}
