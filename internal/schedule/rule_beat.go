package schedule

import (
	"cmp"
	"fmt"
	"time"
)

// Seconds, minutes and hours differ only in their unit.
var (
	secondsKind = beatKind("second", secondMs, 60, 30, "every", "from")
	minutesKind = beatKind("minute", minuteMs, 60, 15, "every", "from")
	hoursKind   = beatKind("hour", hourMs, 24, 1, "every", "minute", "from")
)

func beatKind(noun string, unit int64, perCycle, usual int, fields ...string) kind {
	return kind{
		name:   noun + "s",
		fields: fields,
		read: func(in *reader, r Rule) pattern {
			b := &beat{clock: in.clock, noun: noun, unit: unit, every: in.every(r.Every, perCycle-1)}
			b.even = int64(perCycle)%b.every == 0
			if unit == hourMs {
				b.minute = in.within("minute", r.Minute, 0, 59)
			}
			return b
		},
		fill: func(r *Rule) { r.Every = cmp.Or(r.Every, new(usual)) },
	}
}

// A beat fires every few seconds, minutes or hours.
type beat struct {
	clock
	noun                string
	unit, every, minute int64
	// An even beat divides its minute, hour or day and follows the clock.
	// Any other counts elapsed time from origin.
	even   bool
	origin int64
}

func (b *beat) identity() string { return fmt.Sprintf("%ss %d %d", b.noun, b.every, b.minute) }

func (b *beat) countFrom(anchor int64) {
	b.origin = anchor - floorMod(b.wall(anchor), b.unit) + b.minute*minuteMs
}

func (b *beat) next(after int64) (occurrence, bool) {
	step := b.every * b.unit
	if !b.even {
		return b.exactly(roundUp(after+1, b.origin, step)), true
	}
	for from := after + 1; ; {
		s := b.stretchAt(from)
		wall := roundUp(from+s.offset, b.minute*minuteMs, step)
		if at := wall - s.offset; at < s.end {
			return occurrence{at: at, wall: wall}, true
		}
		from = s.end
	}
}

func (b *beat) shortestGap() time.Duration { return time.Duration(b.every*b.unit) * time.Millisecond }

func (b *beat) words() string {
	if b.unit == hourMs {
		return fmt.Sprintf("%s at minute %d", everyWords(b.every, b.noun), b.minute)
	}
	return everyWords(b.every, b.noun)
}

func (b *beat) phase() (noun string, matters bool) { return b.noun, !b.even }

func (b *beat) followsClock() bool { return b.even }

func (b *beat) nextReading(from int64) (int64, bool) {
	return roundUp(from, b.minute*minuteMs, b.every*b.unit), true
}
