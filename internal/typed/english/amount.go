package english

import (
	"time"

	"belfry/internal/format"
)

type unit int

const (
	noUnit unit = iota
	second
	minute
	hour
	day
	week
	month
	quarter
	year
)

const secondsPerDay = 24 * 60 * 60

// units gives each unit's size: in seconds up to a week, and in months from there on.
var units = [...]struct {
	name string
	size int
}{{}, {"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", secondsPerDay}, {"week", 7 * secondsPerDay}, {"month", 1}, {"quarter", 3}, {"year", 12}}

// An amount is a length of time, such as 90 minutes.
type amount struct {
	n    int
	unit unit
}

func (a amount) size() int { return a.n * units[a.unit].size }

func (a amount) String() string { return format.Plural(a.n, units[a.unit].name) }

// after goes by the calendar for days and longer. A month from 31 January is the last of February.
func (a amount) after(t time.Time) time.Time {
	switch {
	case a.unit < day:
		return t.Add(time.Duration(a.size()) * time.Second)
	case a.unit < month:
		return t.AddDate(0, 0, a.size()/secondsPerDay)
	}
	later := t.AddDate(0, a.size(), 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// tooLong reports whether the amount passes 100 years.
func (a amount) tooLong() bool {
	if a.unit < month {
		return a.size() > 36500*secondsPerDay
	}
	return a.size() > 1200
}

// inUnits writes size/parts in the largest unit, from largest down, of which it is a whole number.
func inUnits(size, parts int, largest unit) (amount, bool) {
	for u := largest; u >= second && (u >= month) == (largest >= month); u-- {
		if size%(parts*units[u].size) == 0 && (u != quarter || u == largest) {
			return amount{size / parts / units[u].size, u}, true
		}
	}
	return amount{}, false
}

var unitLetters = map[string]unit{"s": second, "m": minute, "h": hour, "H": hour, "d": day, "D": day, "w": week, "mo": month, "y": year}

// parseUnit reads a unit as an amount, as a fortnight is two weeks.
func parseUnit(p *parser) (amount, bool) {
	t := p.peek(0)
	if p.accept("fortnight") {
		return amount{2, week}, true
	}
	for u := second; u <= year; u++ {
		if t.word == units[u].name || p.peek(-1).digits() > 0 && unitLetters[p.text[t.start:t.end]] == u {
			p.at++
			return amount{1, u}, true
		}
	}
	return amount{}, false
}

// hundredths is the precision of a fraction.
const hundredths = 100

// parseQuantity reads "2", "1.5", "a", "half a" or "two and a half", in hundredths.
func parseQuantity(p *parser) (int, bool) {
	switch {
	case p.accept("a? half -? a?", "1 / 2", "½"):
		return hundredths / 2, true
	case p.sees("a? quarter -? of? a? hour"):
		p.accept("a? quarter -? of? a?")
		return hundredths / 4, true
	case p.accept("three quarter of a"):
		return 3 * hundredths / 4, true
	case p.accept("a"):
		return hundredths, true
	}
	whole, ok := p.take(numberToken)
	quantity := whole.n * hundredths
	if fraction, found := p.gluedNumber("."); found {
		if fraction.digits() == 1 {
			fraction.n *= 10
		}
		return quantity + fraction.n, ok && fraction.digits() <= 2
	}
	if p.accept("and a half", "1 / 2", "½") {
		quantity += hundredths / 2
	}
	p.accept("-")
	return quantity, ok
}

func parseSimpleAmount(p *parser) (amount, bool) {
	quantity, ok := parseQuantity(p)
	if !ok {
		return amount{}, false
	}
	return scaledUnit(p, quantity)
}

func scaledUnit(p *parser, quantity int) (amount, bool) {
	one, ok := parseUnit(p)
	if !ok {
		return amount{}, false
	}
	if p.accept("and a half") {
		quantity += hundredths / 2
	}
	return inUnits(quantity*one.size(), hundredths, one.unit)
}

// parseAmount reads "20 minutes", "an hour and a half" or "1h30m".
func parseAmount(p *parser) (amount, bool) {
	total, ok := parseSimpleAmount(p)
	if !ok {
		return amount{}, false
	}
	return withSmallerParts(p, total), true
}

func withSmallerParts(p *parser, total amount) amount {
	for {
		start := p.at
		part, ok := tryAfter(p, ",|and?", parseSimpleAmount)
		// In "every hour, 15 minutes past", the minutes are not part of the step.
		isOwnPhrase := p.sees("past|before", "after the|every? hour|noon|midnight", "a day|week")
		if !ok || isOwnPhrase || part.unit >= total.unit || (part.unit < month) != (total.unit < month) {
			p.at = start
			return total
		}
		total, _ = inUnits(total.size()+part.size(), 1, part.unit)
	}
}
