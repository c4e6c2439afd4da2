package schedule

import (
	"fmt"

	"belfry/internal/zone"
)

// noticeHorizon is how far ahead notices look.
const noticeHorizon = 4 * 366 * dayMs

// A follower is a pattern that may fire whenever the clock shows one of its readings: never in a
// gap, and in both passes of a repeated hour.
type follower interface {
	followsClock() bool
	// nextReading returns the first of its walls that is not below from.
	nextReading(from int64) (int64, bool)
}

// A clockChange skips or repeats the readings from low up to high.
type clockChange struct {
	at, low, high int64
	forward       bool
}

func (c clockChange) words() string {
	direction := "back"
	if c.forward {
		direction = "forward"
	}
	return fmt.Sprintf("Clocks go %s on %s", direction, wallTime(c.low).Format("Monday 2 January 2006"))
}

// clockChangeNotice finds the next clock change that affects one of the rules.
func (p *Plan) clockChangeNotice(rules []int) (Notice, bool) {
	last, _ := p.lastAllowed(p.now + noticeHorizon)
	for change, ok := zone.NextChange(p.time(p.now), p.loc); ok; change, ok = zone.NextChange(change.At, p.loc) {
		at := change.At.UnixMilli()
		if at > last+dayMs {
			break
		}
		before := at + int64(change.Before)*secondMs
		after := at + int64(change.After)*secondMs
		c := clockChange{at: at, low: min(before, after), high: max(before, after), forward: after > before}
		for _, index := range rules {
			if kind, effect := p.effect(&p.rules[index], c); effect != "" {
				return Notice{Kind: kind, Rule: index, Text: c.words() + effect, At: change.At}, true
			}
		}
	}
	return Notice{}, false
}

// effect ends the sentence about a change, or is empty if the rule does not notice it.
func (p *Plan) effect(r *rule, c clockChange) (NoticeKind, string) {
	switch pattern := r.pattern.(type) {
	case *interval:
		return NoticeClockChange, p.effectOnInterval(r, c)
	case follower:
		if pattern.followsClock() {
			return NoticeClockChange, p.effectOnFollower(r, pattern, c)
		} else if _, elapsed := pattern.(*beat); elapsed {
			return "", ""
		}
	}
	if !c.forward {
		if t, ok := p.search(r, c.at-(c.high-c.low)-1, c.at-1, running); ok {
			return NoticeClockChange, fmt.Sprintf(", so %s comes twice. It runs once, the first time.", clockWords(t.wall))
		}
		return "", ""
	}
	switch t, ok := p.search(r, c.at-1, c.at, planned); {
	case ok && t.skip == ClockChange:
		return NoticeGap, fmt.Sprintf(", so there is no %s that day. That run is skipped.", clockWords(t.wall))
	case ok && t.gap && t.skip == "":
		return NoticeGap, fmt.Sprintf(", so there is no %s that day. It runs at %s.", clockWords(t.wall), clockWords(c.high))
	case ok && t.skip == "":
		if wall, named := readingInGap(r.pattern, c); named {
			return NoticeClockChange, fmt.Sprintf(", so there is no %s that day. The run at %s stands for it.", clockWords(wall), clockWords(c.high))
		}
	}
	return "", ""
}

// A gapped pattern has several fixed times, of which a gap may swallow one just before another.
type gapped interface {
	// readingBefore returns its first reading from low on, given that it names high.
	readingBefore(low, high int64) int64
}

func readingInGap(p pattern, c clockChange) (wall int64, ok bool) {
	switch p := p.(type) {
	case follower:
		wall, ok = p.nextReading(c.low)
	case gapped:
		wall = p.readingBefore(c.low, c.high)
		ok = true
	}
	return wall, ok && wall < c.high
}

func (f *fixedTime) readingBefore(low, high int64) int64 {
	midnight := dayOf(high) * dayMs
	for _, sinceMidnight := range f.times {
		if midnight+sinceMidnight >= low {
			return midnight + sinceMidnight
		}
	}
	return high
}

func (p *Plan) effectOnFollower(r *rule, f follower, c clockChange) string {
	if p.runsThrough(r, f, c) {
		return ""
	}
	hours := fmt.Sprintf("from %s to %s", clockWords(c.low), clockWords(c.high))
	if !c.forward {
		if _, ok := p.search(r, c.at-1, c.at+c.high-c.low-1, running); ok {
			return fmt.Sprintf(", so the time %s comes twice. It runs in both.", hours)
		}
		return ""
	}
	wall, ok := f.nextReading(c.low)
	if !ok || wall >= c.high || c.at < max(p.notBefore, r.anchor()) || c.at > p.notAfter || p.target(dayOf(wall)) != dayOf(wall) {
		return ""
	}
	if skip, _ := p.skipOf(occurrence{at: c.at, wall: wall}); skip != "" || (p.window != nil && !p.window.holds(wall)) {
		return ""
	}
	return fmt.Sprintf(", so the time %s does not exist that day, and its runs do not happen.", hours)
}

// runsThrough reports whether a rule fires several times an hour on both sides of a change.
// Its pace then stays the same, and there is nothing to tell.
func (p *Plan) runsThrough(r *rule, f follower, c clockChange) bool {
	firesInHour := func(from int64) bool {
		wall, ok := f.nextReading(from)
		return ok && wall < from+hourMs && (p.window == nil || p.window.holds(wall))
	}
	return r.shortestGap().Milliseconds() < hourMs && firesInHour(c.low-hourMs) && firesInHour(c.high)
}

// effectOnInterval speaks of periods of whole days, whose time of day looks fixed but is not.
func (p *Plan) effectOnInterval(r *rule, c clockChange) string {
	period := r.shortestGap().Milliseconds()
	if period%dayMs != 0 {
		return ""
	}
	before, ran := p.last(r, c.at-1, running)
	after, runs := p.search(r, c.at-1, c.at+noticeHorizon, running)
	if !ran || !runs || timeOfDay(p.wall(before)) == timeOfDay(after.wall) {
		return ""
	}
	return fmt.Sprintf(". An interval counts elapsed time, so it then runs at %s instead of %s. A Days rule keeps its time of day.",
		clockWords(after.wall), clockWords(p.wall(before)))
}
