package recur

import (
	"iter"
	"math"
	"slices"
	"time"
)

// A Series is the clock readings of a rule from a start, in seconds since 1970. It never changes.
// UNTIL is left to the caller, who knows the zone.
type Series struct {
	rule  Rule
	start int64
	// last is the reading with which COUNT runs out.
	last int64
	// offsets are the seconds at which it fires within a day, or within a period that is shorter.
	offsets []int32
}

// Series binds a parsed rule to its DTSTART, whose fields are a clock reading from 1970 on.
func (r Rule) Series(start time.Time) *Series {
	s := &Series{rule: r.From(start), start: start.Unix(), last: math.MaxInt64}
	s.offsets = s.rule.offsets()
	if r.Count == 0 {
		return s
	}
	counted := 0
	for reading := range s.From(s.start) {
		counted++
		if counted == r.Count {
			s.last = reading
			break
		}
	}
	return s
}

func (r Rule) offsets() []int32 {
	within := func(values []int, unit Frequency) []int {
		if r.Freq <= unit {
			return []int{0}
		}
		return values
	}
	var offsets []int32
	for _, hour := range within(r.Hours, Hourly) {
		for _, minute := range within(r.Minutes, Minutely) {
			for _, second := range within(r.Seconds, Secondly) {
				offsets = append(offsets, int32(hour*3600+minute*60+second))
			}
		}
	}
	if r.Freq > Daily || len(r.Positions) == 0 {
		return offsets
	}
	var chosen []int32
	for _, index := range r.chosenOf(len(offsets)) {
		chosen = append(chosen, offsets[index])
	}
	return chosen
}

// chosenOf returns the indexes that BYSETPOS picks from so many readings, in order.
func (r Rule) chosenOf(count int) []int {
	var indexes []int
	for _, position := range r.Positions {
		index := position - 1
		if position < 0 {
			index = count + position
		}
		if index >= 0 && index < count {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// Last returns the reading with which COUNT runs out, if it does.
func (s *Series) Last() (int64, bool) { return s.last, s.last != math.MaxInt64 }

// Next returns the first reading that is not below from.
func (s *Series) Next(from int64) (int64, bool) {
	for reading := range s.From(from) {
		return reading, true
	}
	return 0, false
}

// From yields the readings that are not below from, in order.
func (s *Series) From(from int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		w := walk{Series: s, from: max(from, s.start), yield: yield}
		switch {
		case w.from > s.last || len(s.offsets) == 0:
		case s.rule.Freq > Daily:
			w.longPeriods()
		default:
			w.shortPeriods()
		}
	}
}

// A walk is one pass over a series. Its methods return false once it is over.
type walk struct {
	*Series
	from  int64
	yield func(int64) bool
}

func (w *walk) give(reading int64) bool {
	return reading < w.from || (reading <= w.last && w.yield(reading))
}

// giveOffsets gives the readings of the day or shorter period that begins at base.
func (w *walk) giveOffsets(base int64) bool {
	passed, _ := slices.BinarySearch(w.offsets, int32(max(w.from-base, 0)))
	for _, offset := range w.offsets[passed:] {
		if !w.give(base + int64(offset)) {
			return false
		}
	}
	return true
}

// longPeriods walks weeks, months or years.
func (w *walk) longPeriods() {
	r := &w.rule
	step := int64(r.Interval)
	firstPeriod := roundUp(r.periodOf(w.from/secondsPerDay), r.periodOf(w.start/secondsPerDay), step)
	lastPeriod := r.periodOf(endDay)
	for period := firstPeriod; period <= lastPeriod; period += step {
		if !w.giveDays(r.firstDayOfPeriod(period), r.firstDayOfPeriod(period+1)) {
			return
		}
	}
}

// giveDays gives the readings of one period.
func (w *walk) giveDays(first, end int64) bool {
	r := &w.rule
	if len(r.Positions) == 0 {
		for day := range r.days(max(first, w.from/secondsPerDay), end) {
			if !w.giveOffsets(day * secondsPerDay) {
				return false
			}
		}
		return true
	}
	// As in python-dateutil, the first week begins with the start, and the first month or year is whole.
	if r.Freq == Weekly {
		first = max(first, w.start/secondsPerDay)
	}
	days := slices.Collect(r.days(first, end))
	perDay := len(w.offsets)
	for _, index := range r.chosenOf(len(days) * perDay) {
		if !w.give(days[index/perDay]*secondsPerDay + int64(w.offsets[index%perDay])) {
			return false
		}
	}
	return true
}

// shortPeriods walks days, hours, minutes or seconds.
func (w *walk) shortPeriods() {
	r := &w.rule
	length := r.Freq.periodSeconds()
	step := int64(r.Interval) * length
	origin := w.start - w.start%length
	// A day's periods depend only on when its first begins. Remembering the days that had none
	// bounds all the stepping of a search by the seconds of one day.
	barren := map[int64]bool{}
	for day := range r.days(w.from/secondsPerDay, endDay) {
		midnight := day * secondsPerDay
		base := roundUp(max(midnight, w.from-w.from%length), origin, step)
		firstClock := base - midnight
		if firstClock >= secondsPerDay || barren[firstClock] {
			continue
		}
		found := false
		for base < midnight+secondsPerDay {
			if wait := r.closedFor(int(base - midnight)); wait > 0 {
				base = roundUp(base+int64(wait), origin, step)
				continue
			}
			found = true
			if !w.giveOffsets(base) {
				return
			}
			base += step
		}
		barren[firstClock] = !found
	}
}

// closedFor returns 0 if a period may begin at this second of a day, or else how long none may.
func (r *Rule) closedFor(clock int) int {
	switch {
	case r.Freq <= Hourly && !allows(r.Hours, clock/3600):
		return 3600 - clock%3600
	case r.Freq <= Minutely && !allows(r.Minutes, clock/60%60):
		return 60 - clock%60
	case r.Freq == Secondly && !allows(r.Seconds, clock%60):
		return 1
	}
	return 0
}

// roundUp returns the first of origin + k·step that is not below n.
func roundUp(n, origin, step int64) int64 { return n + ((origin-n)%step+step)%step }
