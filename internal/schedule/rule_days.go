package schedule

import (
	"cmp"
	"fmt"
	"time"
)

const usualTime = "09:00"

var daysKind = kind{
	name:   "days",
	fields: []string{"every", "time", "from"},
	read: func(in *reader, r Rule) pattern {
		return &daily{readFixedTime(in, r, 31)}
	},
	fill: func(r *Rule) { r.Time = cmp.Or(r.Time, usualTime) },
}

// A fixedTime is what days, weeks and months share: one time of day, in every Nth period.
type fixedTime struct {
	clock
	every, sinceMidnight int64
	// origin is period 0, as a number of days, weeks or months.
	origin int64
}

func readFixedTime(in *reader, r Rule, limit int) fixedTime {
	return fixedTime{clock: in.clock, every: in.every(r.Every, limit), sinceMidnight: in.timeOfDay("time", r.Time)}
}

// nextOn finds the time on the days that nextDay picks; nextDay may return the day it is given.
func (f *fixedTime) nextOn(after int64, nextDay func(day int64) (int64, bool)) (occurrence, bool) {
	wall := f.wall(after)
	day := dayOf(wall)
	if timeOfDay(wall) >= f.sinceMidnight {
		day++
	}
	for ; ; day++ {
		var ok bool
		day, ok = nextDay(day)
		if !ok {
			return occurrence{}, false
		}
		// In the second pass of a repeated hour, a later reading can be an earlier instant.
		if o := f.resolve(day*dayMs + f.sinceMidnight); o.at > after {
			return o, true
		}
	}
}

type daily struct{ fixedTime }

func (d *daily) identity() string { return fmt.Sprintf("days %d %d", d.every, d.sinceMidnight) }

func (d *daily) countFrom(anchor int64) { d.origin = d.day(anchor) }

func (d *daily) next(after int64) (occurrence, bool) {
	return d.nextOn(after, func(day int64) (int64, bool) { return roundUp(day, d.origin, d.every), true })
}

func (d *daily) shortestGap() time.Duration { return time.Duration(d.every) * dayLength }

func (d *daily) words() string {
	return everyWords(d.every, "day") + " at " + clockWords(d.sinceMidnight)
}

func (d *daily) phase() (noun string, matters bool) { return "day", d.every > 1 }
