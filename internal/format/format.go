// Package format words times, durations and counts for people.
package format

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// None stands where there is no value.
const None = "–"

const day = 24 * time.Hour

// Count reads as "3,104".
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Plural reads as "1 run" or "3,104 runs", for nouns that take an s.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Joined reads as "a, b and c", for the conjunction "and".
func Joined(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// Duration reads as "84 ms", "3.1 s", "1 min 32 s", "2 h 5 min" or "3 d 4 h". It rounds towards zero.
func Duration(d time.Duration) string {
	switch {
	case d <= -time.Millisecond:
		return "−" + Duration(d.Abs())
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return strconv.FormatFloat(float64(d.Milliseconds()/100)/10, 'f', -1, 64) + " s"
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return twoUnits(d, time.Minute, "min", time.Second, "s")
	case d < day:
		return twoUnits(d, time.Hour, "h", time.Minute, "min")
	}
	return twoUnits(d, day, "d", time.Hour, "h")
}

func twoUnits(d, large time.Duration, largeName string, small time.Duration, smallName string) string {
	text := fmt.Sprintf("%d %s", d/large, largeName)
	if rest := d % large / small; rest > 0 {
		text += fmt.Sprintf(" %d %s", rest, smallName)
	}
	return text
}

// Relative reads as "in 18 h", "now" or "4 days ago".
func Relative(t, now time.Time) string {
	if t.IsZero() {
		return None
	}
	var span string
	switch d := t.Sub(now).Abs().Round(time.Second); {
	case d == 0:
		return "now"
	case d < time.Minute:
		span = fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		span = fmt.Sprintf("%d min", d/time.Minute)
	case d < day:
		span = fmt.Sprintf("%d h", d/time.Hour)
	case d < 61*day:
		span = Plural(int(d/day), "day")
	case d < 730*day:
		span = Plural(int(d/(730*time.Hour)), "month")
	default:
		// Sub saturates at 292 years.
		span = Plural(max(t.Unix()-now.Unix(), now.Unix()-t.Unix())/int64(365*day/time.Second), "year")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}

// Clock reads as "08:15", or "08:15:30" where there are seconds, in t's own zone.
func Clock(t time.Time) string {
	switch {
	case t.IsZero():
		return None
	case t.Second() != 0:
		return t.Format("15:04:05")
	}
	return t.Format("15:04")
}

// Date reads as "Wed 10 Mar" in t's own zone, with the year unless it is now's.
func Date(t, now time.Time) string {
	switch {
	case t.IsZero():
		return None
	case t.Year() != now.In(t.Location()).Year():
		return t.Format("Mon 2 Jan 2006")
	}
	return t.Format("Mon 2 Jan")
}

// DateTime reads as "Wed 10 Mar, 08:15" in t's own zone.
func DateTime(t, now time.Time) string {
	if t.IsZero() {
		return None
	}
	return Date(t, now) + ", " + Clock(t)
}

// Exact reads as "Wed 10 Mar 2027, 08:15:00.003 Europe/London (UTC+00:00)".
func Exact(t time.Time) string {
	if t.IsZero() {
		return None
	}
	text := t.Format("Mon 2 Jan 2006, 15:04:05.000 ") + t.Location().String()
	if strings.HasSuffix(text, " UTC") {
		return text
	}
	return text + t.Format(" (UTC-07:00)")
}
