package english

import "fmt"

type meridiem int

const (
	unsaid meridiem = iota
	am
	pm
)

// A clock is a time of day as it was written.
type clock struct {
	hour, minute, second int
	// fraction is the digits after the seconds' point.
	fraction string
	meridiem meridiem
	// offset is the seconds that "quarter to" or "ten past" adds.
	offset int
	// padded is set for "07:00", which is on the 24-hour clock; bare for "7", with no minutes either.
	padded, bare bool
	// named is set for noon and midnight.
	named bool
	text  string
}

// open reports whether the clock could be morning or evening.
func (k clock) open() bool { return k.meridiem == unsaid && !k.padded && k.hour >= 1 && k.hour <= 12 }

func (k clock) valid() bool {
	switch {
	case k.minute > 59 || k.second > 59:
		return false
	case k.meridiem == am:
		return k.hour <= 12
	case k.meridiem == pm:
		return k.hour >= 1 && k.hour <= 23
	}
	return k.hour < 24 || k.hour == 24 && k.minute+k.second == 0
}

// in gives the seconds since midnight, with this meridiem if the clock has none of its own.
func (k clock) in(assumed meridiem) int {
	if k.meridiem != unsaid {
		assumed = k.meridiem
	} else if !k.open() {
		assumed = unsaid
	}
	h := k.hour
	switch assumed {
	case am:
		h %= 12
	case pm:
		h = h%12 + 12
	}
	at := h*3600 + k.minute*60 + k.second + k.offset
	if at < 0 {
		return at + secondsPerDay
	}
	return at
}

// firstAfter reads an open clock as whichever of its two times comes first after another.
func (k clock) firstAfter(earlier int) int {
	if k.in(am) <= earlier && k.in(pm) > earlier {
		return k.in(pm)
	}
	return k.in(am)
}

// lastBefore reads an open clock as whichever of its two times comes last before another.
func (k clock) lastBefore(later int) int {
	if k.in(am) < later && k.in(pm) >= later {
		return k.in(am)
	}
	return k.in(pm)
}

func clockText(at int) string {
	text := fmt.Sprintf("%02d:%02d", at/3600%24, at/60%60)
	if at%60 != 0 {
		text += fmt.Sprintf(":%02d", at%60)
	}
	return text
}

// parseClock reads a time of day. It may be a bare hour, which callers take only where a time is expected.
func parseClock(p *parser) (clock, bool) {
	start := p.at
	k, ok := try(p, parseSpokenClock)
	if !ok {
		k, ok = parsePlainClock(p)
	}
	k.text = p.since(start)
	return k, ok
}

// parseSpokenClock reads "half past nine" and "ten to 6pm". With digits, "10 to 6" is a range.
func parseSpokenClock(p *parser) (clock, bool) {
	afterAt := p.peek(-1).word == "at"
	minutes, ok := parseMinutesWord(p)
	switch {
	case !ok:
		return clock{}, false
	case p.accept("past|after"):
	case p.sees("to|before") && (p.peek(-1).kind != numberToken || afterAt && p.peek(-1).spelled):
		p.at++
		minutes = -minutes
	default:
		return clock{}, false
	}
	k, ok := parsePlainClock(p)
	k.offset = minutes * 60
	return k, ok && k.minute == 0 && minutes < 60 && minutes > -60
}

// parseMinutesWord reads what stands before "past" or "to".
func parseMinutesWord(p *parser) (int, bool) {
	switch {
	case p.accept("half -?"):
		return 30, true
	case p.accept("a? quarter -?"):
		return 15, true
	}
	t, ok := p.take(numberToken)
	p.accept("minute")
	return t.n, ok
}

func parsePlainClock(p *parser) (clock, bool) {
	switch {
	case p.accept("12|twelve? oclock? noon", "12 : 00 noon"):
		return clock{hour: 12, meridiem: pm, named: true}, true
	case p.accept("12|twelve? oclock? midnight", "12 : 00 midnight"):
		return clock{hour: 12, meridiem: am, named: true}, true
	}
	k, ok := parseClockDigits(p)
	if !ok {
		return clock{}, false
	}
	switch {
	case p.accept("oclock"):
		k.bare = true
	case (k.padded || !k.bare || k.hour > 12) && p.peek(0).end-p.peek(0).start <= len("hours") && p.accept("hour"),
		p.peek(0).glued && p.accept("h"):
		k.padded = true
		k.bare = false
	}
	switch {
	case p.accept("am"), p.peek(0).glued && p.accept("a"):
		k.meridiem = am
	case p.accept("pm"), p.peek(0).glued && p.accept("p"):
		k.meridiem = pm
	case p.accept("in the morning"):
		k.meridiem = am
	case p.accept("in the afternoon|evening"):
		k.meridiem = pm
	}
	k.bare = k.bare && k.meridiem == unsaid
	return k, !k.bare || p.peek(-1).word == "oclock" || !p.seesCounted()
}

// seesCounted reports whether the number just read counts something, and so is no hour.
func (p *parser) seesCounted() bool {
	if p.peek(0).kind == monthToken || p.sees("time|x|run|past|workday", "of", "half") || p.seesGluedNumber("/|:|.") {
		return true
	}
	return comes(p, parseUnit)
}

func parseClockDigits(p *parser) (clock, bool) {
	t, ok := p.take(numberToken)
	k := clock{hour: t.n, padded: t.digits() == 2 && t.word[0] == '0'}
	switch {
	case !ok || t.digits() > 4:
		return clock{}, false
	case t.digits() > 2:
		// 0930, or 930pm.
		return clock{hour: t.n / 100, minute: t.n % 100, padded: t.digits() == 4}, !p.seesGluedNumber("-|/|.") || p.peek(1).digits() == 4
	case t.spelled && p.peek(0).kind == numberToken && p.peek(0).spelled && p.peek(0).n >= 10,
		t.spelled && p.peek(1).kind == numberToken && p.peek(1).spelled && (p.accept("oh|o") || p.peek(1).n > 12 && p.accept("-")):
		k.minute = p.next().n
		return k, true
	case p.peek(1).digits() != 2 || !p.seesGluedNumber(":|.|h"):
		k.bare = true
		return k, true
	}
	k.padded = k.padded || p.peek(0).word == "h"
	p.at++
	k.minute = p.next().n
	if seconds, found := p.gluedNumber(":"); found {
		k.second = seconds.n
		fraction, _ := p.gluedNumber(".")
		k.fraction = fraction.word
		return k, seconds.digits() == 2 && fraction.digits() <= 3
	}
	return k, !p.seesGluedNumber(".")
}
