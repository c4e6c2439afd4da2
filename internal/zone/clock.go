package zone

import (
	"fmt"
	"math"
	"time"
)

// MaxShift bounds, in seconds, how far any clock change has moved a clock. Samoa lost a whole day.
const MaxShift = 26 * 60 * 60

// A Span is a stretch of Unix seconds with one offset. End is excluded, and the next span may
// have the same offset.
type Span struct {
	Start, End int64
	// Offset is in seconds east of UTC.
	Offset int64
}

// SpanAt returns the span that holds a Unix second.
func SpanAt(unix int64, loc *time.Location) Span {
	// Half the range leaves callers room for arithmetic.
	span := Span{Start: math.MinInt64 / 2, End: math.MaxInt64 / 2}
	if loc == time.UTC {
		return span
	}
	t := time.Unix(unix, 0).In(loc)
	_, offset := t.Zone()
	span.Offset = int64(offset)
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		span.Start = start.Unix()
	}
	if !end.IsZero() {
		span.End = end.Unix()
	}
	// Past the listed transitions ZoneBounds ends every year after 365 days, leap years too.
	if span.End <= unix {
		span.End += 24 * 60 * 60
	}
	return span
}

// Wall returns what the zone's clocks read at t, as a time in UTC with those fields.
func Wall(t time.Time, loc *time.Location) time.Time {
	_, offset := t.In(loc).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Resolve returns the instant at which the zone's clocks read wall (a time in UTC with those fields).
// A reading that occurs twice is its first pass. One that a clock change jumps over is the first
// instant after the gap, and gap is true.
func Resolve(wall time.Time, loc *time.Location) (at time.Time, gap bool) {
	reading := wall.Unix()
	for span := SpanAt(reading-MaxShift, loc); ; span = SpanAt(span.End, loc) {
		switch unix := reading - span.Offset; {
		case unix < span.Start:
			return time.Unix(span.Start, 0).In(loc), true
		case unix < span.End:
			return time.Unix(unix, int64(wall.Nanosecond())).In(loc), false
		}
	}
}

// A Change is a moment at which a zone's offset changes.
type Change struct {
	At time.Time
	// Before and After are offsets in seconds east of UTC.
	Before, After int
}

// Shift is how far the clocks go forward; it is negative when they go back.
func (c Change) Shift() time.Duration { return time.Duration(c.After-c.Before) * time.Second }

// NextChange returns the first clock change later than after, if the data foresees one.
func NextChange(after time.Time, loc *time.Location) (Change, bool) {
	horizon := after.AddDate(100, 0, 0).Unix()
	for span := SpanAt(after.Unix(), loc); span.End < horizon; {
		next := SpanAt(span.End, loc)
		if next.Offset != span.Offset {
			return Change{At: time.Unix(span.End, 0).In(loc), Before: int(span.Offset), After: int(next.Offset)}, true
		}
		span = next
	}
	return Change{}, false
}

// FormatOffset writes seconds east of UTC as "UTC+05:30".
func FormatOffset(seconds int) string {
	sign := '+'
	if seconds < 0 {
		sign = '-'
		seconds = -seconds
	}
	return fmt.Sprintf("UTC%c%02d:%02d", sign, seconds/3600, seconds/60%60)
}
