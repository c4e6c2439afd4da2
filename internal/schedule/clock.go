package schedule

import (
	"time"

	"belfry/internal/zone"
)

// The searches count in milliseconds. An instant is Unix time; a wall is a clock reading, counted
// as if it were in UTC; a day is a wall divided by dayMs.
const (
	secondMs int64 = 1000
	minuteMs       = 60 * secondMs
	hourMs         = 60 * minuteMs
	dayMs          = 24 * hourMs
)

// Nothing is planned outside these years, which are those of cron.
const (
	firstYear = 1970
	lastYear  = 2199
)

var endOfTime = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

// A clock converts between instants and the readings of one zone.
type clock struct{ loc *time.Location }

// A stretch is the instants from start up to end, which all have one offset.
type stretch struct{ start, end, offset int64 }

func (c clock) stretchAt(at int64) stretch {
	span := zone.SpanAt(floorDiv(at, secondMs), c.loc)
	limit := 2 * endOfTime / secondMs
	return stretch{max(span.Start, -limit) * secondMs, min(span.End, limit) * secondMs, span.Offset * secondMs}
}

func (c clock) time(at int64) time.Time { return time.UnixMilli(at).In(c.loc) }

func (c clock) wall(at int64) int64 {
	_, offset := c.time(at).Zone()
	return at + int64(offset)*secondMs
}

func (c clock) day(at int64) int64 { return dayOf(c.wall(at)) }

func (c clock) dayStart(day int64) int64 { return c.resolve(day * dayMs).at }

// resolve finds a reading's first pass, or the end of the gap that swallows it.
func (c clock) resolve(wall int64) occurrence {
	at, gap := zone.Resolve(wallTime(wall), c.loc)
	return occurrence{at: at.UnixMilli(), wall: wall, gap: gap}
}

// exactly is the occurrence at an instant.
func (c clock) exactly(at int64) occurrence { return occurrence{at: at, wall: c.wall(at)} }

func wallTime(wall int64) time.Time { return time.UnixMilli(wall).UTC() }

func dateOf(day int64) time.Time { return wallTime(day * dayMs) }

func dayOf(wall int64) int64 { return floorDiv(wall, dayMs) }

func timeOfDay(wall int64) int64 { return floorMod(wall, dayMs) }

// weekdayOf relies on 1 January 1970 being a Thursday.
func weekdayOf(day int64) time.Weekday { return time.Weekday(floorMod(day+4, 7)) }

// monthOf numbers months from January of year 0.
func monthOf(day int64) int64 {
	year, month, _ := dateOf(day).Date()
	return int64(year)*12 + int64(month) - 1
}

func firstDayOf(month int64) int64 {
	return dayOf(time.Date(int(month/12), time.Month(month%12+1), 1, 0, 0, 0, 0, time.UTC).UnixMilli())
}

// roundUp returns the first of origin + k·step that is not below n.
func roundUp(n, origin, step int64) int64 { return n + floorMod(origin-n, step) }

func floorDiv(n, d int64) int64 { return (n - floorMod(n, d)) / d }

func floorMod(n, d int64) int64 {
	n %= d
	if n < 0 {
		return n + d
	}
	return n
}

func wholeSecond(t time.Time) int64 { return t.Unix() * secondMs }

// millis keeps far-off times within the range in which the searches cannot overflow.
func millis(t time.Time) int64 {
	switch unix := t.Unix(); {
	case unix < 0:
		return -1
	case unix > endOfTime/secondMs:
		return endOfTime
	}
	return t.UnixMilli()
}
