package cron

import (
	"time"

	"belfry/internal/zone"
)

// A Fire is one time of an expression.
type Fire struct {
	At time.Time
	// Shifted is true if a clock change jumped over the time, so that At is the end of the gap.
	Shifted bool
	// Nominal is the clock reading that the expression named, as a time in UTC with those fields.
	Nominal time.Time
}

// endOfTime is an instant past lastYear in every zone.
var endOfTime = time.Date(lastYear+1, 1, 3, 0, 0, 0, 0, time.UTC).Unix()

func fireAt(unix, wall int64, shifted bool, loc *time.Location) Fire {
	return Fire{At: time.Unix(unix, 0).In(loc), Shifted: shifted, Nominal: time.Unix(wall, 0).UTC()}
}

// Next returns the first fire strictly later than after, or false if there is none.
//
// Within a span of one offset the clock and real time run together, so the search finds the next
// matching clock reading and moves on to a later span only if that reading lies beyond this one.
func (e *Expr) Next(after time.Time, loc *time.Location) (Fire, bool) {
	for t := max(after.Unix()+1, -zone.MaxShift); t < endOfTime; {
		span := zone.SpanAt(t, loc)
		from := t + span.Offset
		if e.fixed && t-span.Start < zone.MaxShift {
			if t == span.Start {
				if fire, ok := e.shiftedInto(span, loc); ok {
					return fire, true
				}
			}
			from = max(from, readingBefore(span, loc))
		}
		found := endOfTime + zone.MaxShift
		if wall, ok := e.nextWall(from); ok {
			found = wall - span.Offset
			if found < span.End {
				return fireAt(found, wall, false, loc), true
			}
		}
		// A change close ahead may bring back readings before from; otherwise none can match.
		if span.End-t > zone.MaxShift {
			t = max(span.End, found-zone.MaxShift)
		} else {
			t = span.End
		}
	}
	return Fire{}, false
}

// Prev returns the last fire strictly earlier than before, or false if there is none.
func (e *Expr) Prev(before time.Time, loc *time.Location) (Fire, bool) {
	for t := min(before.Add(-time.Nanosecond).Unix(), endOfTime); t >= -zone.MaxShift; {
		span := zone.SpanAt(t, loc)
		found := int64(-3 * zone.MaxShift)
		if wall, ok := e.prevWall(t + span.Offset); ok {
			found = wall - span.Offset
			if found >= span.Start && (!e.fixed || found-span.Start >= zone.MaxShift || wall >= readingBefore(span, loc)) {
				return fireAt(found, wall, false, loc), true
			}
		}
		if e.fixed && span.Start > 0 {
			if fire, ok := e.shiftedInto(span, loc); ok {
				return fire, true
			}
		}
		if t-span.Start > zone.MaxShift {
			t = min(span.Start-1, found+zone.MaxShift)
		} else {
			t = span.Start - 1
		}
	}
	return Fire{}, false
}

// readingBefore returns what the clock would have read at the span's start, had it not changed.
func readingBefore(span zone.Span, loc *time.Location) int64 {
	return span.Start + zone.SpanAt(span.Start-1, loc).Offset
}

// shiftedInto returns the fire at the span's start that stands for times in the gap before it.
func (e *Expr) shiftedInto(span zone.Span, loc *time.Location) (Fire, bool) {
	gapStart := readingBefore(span, loc)
	gapEnd := span.Start + span.Offset
	if gapStart >= gapEnd {
		return Fire{}, false
	}
	wall, ok := e.nextWall(gapStart)
	if !ok || wall >= gapEnd {
		return Fire{}, false
	}
	if own, ok := e.nextWall(gapEnd); ok && own == gapEnd {
		return fireAt(span.Start, own, false, loc), true
	}
	return fireAt(span.Start, wall, true, loc), true
}

// nextWall returns the first matching clock reading at or after wall, in seconds since 1970.
func (e *Expr) nextWall(wall int64) (int64, bool) {
	wall = max(wall, 0)
	clock, ok := e.clockFrom(int(wall % secondsPerDay))
	year, m, day := time.Unix(wall, 0).UTC().Date()
	for month := int(m); year <= lastYear; day, ok = 0, false {
		start, days := e.daysOf(year, month)
		if !ok || !days.has(day) {
			day = days.from(day + 1).first()
			clock = onClock(e.hours.first(), e.minutes.first(), e.seconds.first())
		}
		if day <= 31 {
			return (start+int64(day)-1)*secondsPerDay + int64(clock), true
		}
		month = e.months.from(month + 1).first()
		if month > 12 {
			year = year + 1
			month = e.months.first()
		}
	}
	return 0, false
}

// prevWall returns the last matching clock reading at or before wall.
func (e *Expr) prevWall(wall int64) (int64, bool) {
	if wall < 0 {
		return 0, false
	}
	clock, ok := e.clockUntil(int(wall % secondsPerDay))
	year, m, day := time.Unix(wall, 0).UTC().Date()
	for month := int(m); year >= firstYear; day, ok = 32, false {
		start, days := e.daysOf(year, month)
		if !ok || !days.has(day) {
			day = days.below(day).last()
			clock = onClock(e.hours.last(), e.minutes.last(), e.seconds.last())
		}
		if day >= 1 {
			return (start+int64(day)-1)*secondsPerDay + int64(clock), true
		}
		month = e.months.below(month).last()
		if month < 1 {
			year = year - 1
			month = e.months.last()
		}
	}
	return 0, false
}

func onClock(hour, minute, second int) int { return hour*3600 + minute*60 + second }

// clockFrom returns the first matching second of a day at or after clock.
func (e *Expr) clockFrom(clock int) (int, bool) {
	hour := clock / 3600
	minute := clock / 60 % 60
	if e.hours.has(hour) {
		if seconds := e.seconds.from(clock % 60); seconds != 0 && e.minutes.has(minute) {
			return onClock(hour, minute, seconds.first()), true
		}
		if minutes := e.minutes.from(minute + 1); minutes != 0 {
			return onClock(hour, minutes.first(), e.seconds.first()), true
		}
	}
	hours := e.hours.from(hour + 1)
	return onClock(hours.first(), e.minutes.first(), e.seconds.first()), hours != 0
}

// clockUntil returns the last matching second of a day at or before clock.
func (e *Expr) clockUntil(clock int) (int, bool) {
	hour := clock / 3600
	minute := clock / 60 % 60
	if e.hours.has(hour) {
		if seconds := e.seconds.below(clock%60 + 1); seconds != 0 && e.minutes.has(minute) {
			return onClock(hour, minute, seconds.last()), true
		}
		if minutes := e.minutes.below(minute); minutes != 0 {
			return onClock(hour, minutes.last(), e.seconds.last()), true
		}
	}
	hours := e.hours.below(hour)
	return onClock(hours.last(), e.minutes.last(), e.seconds.last()), hours != 0
}
