package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var intervalKind = kind{
	name:   "interval",
	fields: []string{"period", "start", "measure"},
	read: func(in *reader, r Rule) pattern {
		count, u, err := parsePeriod(r.Period)
		if !in.check("period", err) {
			return nil
		}
		i := &interval{clock: in.clock, period: count * u.size.Milliseconds(), count: count, noun: u.names[0]}
		if start, ok := in.stamp("start", r.Start); ok {
			i.start = new(start)
		}
		i.fromStarted = in.choice("measure", r.Measure, "planned", "started") == "started"
		return i
	},
	fill: func(r *Rule) { r.Period = cmp.Or(r.Period, "1h") },
}

// An interval fires each time its period has elapsed.
type interval struct {
	clock
	period int64
	// count and noun are the period as it was written.
	count int64
	noun  string
	start *stamp
	// fromStarted makes the engine move the anchor each time it acts.
	fromStarted bool
	first       int64
}

func (i *interval) identity() string {
	text := fmt.Sprintf("interval %d %t", i.period, i.fromStarted)
	if i.start != nil {
		text += " " + i.start.identity()
	}
	return text
}

func (i *interval) countFrom(anchor int64) {
	i.first = anchor + i.period
	if i.start != nil && (!i.fromStarted || anchor < i.start.at) {
		i.first = i.start.at
	}
}

// countsFromAnchor reports whether the first time is a period after the anchor rather than start.
func (i *interval) countsFromAnchor() bool { return i.start == nil || i.first != i.start.at }

func (i *interval) next(after int64) (occurrence, bool) {
	return i.exactly(roundUp(max(after+1, i.first), i.first, i.period)), true
}

func (i *interval) shortestGap() time.Duration { return time.Duration(i.period) * time.Millisecond }

func (i *interval) words() string {
	text := everyWords(i.count, i.noun)
	// Calendar months and years are not what M and y count.
	if i.noun == "month" || i.noun == "year" {
		text = everyWords(i.period/dayMs, "day")
	}
	switch {
	case i.start != nil && i.soundsLikeClock() && i.period > hourMs:
		text += " of elapsed time, starting on " + momentWords(i.start.wall)
	case i.start != nil:
		text += ", starting on " + momentWords(i.start.wall)
	case i.soundsLikeClock() && !i.fromStarted:
		text += ", counted from publishing"
	}
	if i.fromStarted {
		text += ", counted from when the last run started"
	}
	return text
}

// soundsLikeClock is true of periods such as 15 minutes and 2 days, whose bare words name times on the clock.
func (i *interval) soundsLikeClock() bool {
	switch {
	case i.period%hourMs == 0:
		return i.period%dayMs == 0 || dayMs%i.period == 0
	case i.period%minuteMs == 0:
		return hourMs%i.period == 0
	}
	return minuteMs%i.period == 0
}

// A PeriodError refuses the period of an interval.
type PeriodError struct {
	Message string
	// Fix is the spelling that works, if there is one.
	Fix string
}

func (e *PeriodError) Error() string {
	if e.Fix != "" {
		return e.Message + "; write " + e.Fix
	}
	return e.Message
}

// ParsePeriod reads an interval's period: a whole number and one unit of s, m, h, d, w, M or y.
// Its error is a *PeriodError.
func ParsePeriod(text string) (count int64, symbol string, err error) {
	count, u, err := parsePeriod(text)
	return count, u.symbol, err
}

var periodPattern = regexp.MustCompile(`^(\d+) ?([A-Za-z]+)$`)

func parsePeriod(s string) (int64, unit, error) {
	text := squeeze(s)
	refuse := func(fix, format string, args ...any) (int64, unit, error) {
		return 0, unit{}, &PeriodError{Message: fmt.Sprintf(format, args...), Fix: fix}
	}
	if parts := periodPattern.FindStringSubmatch(text); parts != nil {
		count, err := strconv.ParseInt(parts[1], 10, 64)
		switch u, known := findUnit(parts[2]); {
		case !known || u.size < time.Second:
			return refuse(respell(text), "%.40q is not a unit of a period, which are s, m, h, d, w, M (30 days) and y", parts[2])
		case err != nil || count > int64(maxDuration/u.size):
			return refuse("", "a period can be at most 100 years")
		case count == 0:
			return refuse("", "a period must be longer than zero")
		default:
			return count, u, nil
		}
	}
	if u, known := findUnit(text); known && u.size >= time.Second {
		return refuse("1"+u.symbol, "%q needs a number", text)
	}
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		return refuse(respell(rest), "a period cannot be negative")
	}
	if fix := respell(text); fix != "" {
		return refuse(fix, "a period is a whole number and one unit")
	}
	return refuse("", "a period is a whole number and one unit, such as 45m, 12h or 2w")
}

// respell writes a duration as a period, or gives "" if it cannot be one.
func respell(text string) string {
	d, err := ParseDuration(text)
	if err != nil || d == 0 || d%time.Second != 0 {
		return ""
	}
	return periodText(d)
}

func periodText(d time.Duration) string {
	u := wholeUnit(d)
	return fmt.Sprintf("%d%s", d/u.size, u.symbol)
}
