package schedule

import "time"

// maxDays is ten years.
const maxDays = 3660

var daysKind = kind{
	name:   "days",
	fields: []string{"every", "time", "times", "months", "from"},
	read: func(in *reader, r Rule) pattern {
		return &daily{readFixedTime(in, r, maxDays)}
	},
	fill: fillTime,
}

type daily struct{ fixedTime }

func (d *daily) identity() string { return "days " + d.sharedIdentity() }

func (d *daily) countFrom(anchor int64) { d.origin = d.day(anchor) }

func (d *daily) next(after int64) (occurrence, bool) { return d.nextOn(after, d.nextDay) }

func (d *daily) nextDay(from int64) (int64, bool) {
	return d.inMonths(from, func(day int64) int64 { return roundUp(day, d.origin, d.every) })
}

func (d *daily) shortestGap() time.Duration { return d.gapWith(d.every) }

func (d *daily) words() string { return everyWords(d.every, "day") + d.timeWords() + d.months.clause() }

func (d *daily) phase() (noun string, matters bool) { return "day", d.every > 1 }
