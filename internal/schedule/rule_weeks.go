package schedule

import (
	"fmt"
	"time"
)

var weeksKind = kind{
	name:   "weeks",
	fields: []string{"every", "weekdays", "time", "times", "months", "from"},
	read: func(in *reader, r Rule) pattern {
		if len(r.Weekdays) == 0 {
			in.problems.Add("weekdays", "choose at least one weekday")
		}
		return &weekly{readFixedTime(in, r, 52), in.weekdays("weekdays", r.Weekdays)}
	},
	fill: func(r *Rule) {
		fillTime(r)
		if len(r.Weekdays) == 0 {
			r.Weekdays = []string{"mon"}
		}
	},
}

type weekly struct {
	fixedTime
	on weekdays
}

// Weeks begin on Monday, and day 0 is a Thursday.
func weekOf(day int64) int64    { return floorDiv(day+3, 7) }
func mondayOf(week int64) int64 { return week*7 - 3 }

func (w *weekly) identity() string {
	return fmt.Sprintf("weeks %s %d", w.sharedIdentity(), w.on)
}

func (w *weekly) countFrom(anchor int64) { w.origin = weekOf(w.day(anchor)) }

func (w *weekly) next(after int64) (occurrence, bool) { return w.nextOn(after, w.nextDay) }

func (w *weekly) nextDay(from int64) (int64, bool) { return w.inMonths(from, w.weekdayFrom) }

func (w *weekly) weekdayFrom(day int64) int64 {
	for ; ; day++ {
		day = max(day, mondayOf(roundUp(weekOf(day), w.origin, w.every)))
		if w.on.has(weekdayOf(day)) {
			return day
		}
	}
}

func (w *weekly) shortestGap() time.Duration {
	gap := 7 * w.every
	day := w.weekdayFrom(0)
	for range 7 {
		following := w.weekdayFrom(day + 1)
		gap = min(gap, following-day)
		day = following
	}
	return w.gapWith(gap)
}

func (w *weekly) words() string {
	return everyWords(w.every, "week") + " on " + w.on.words() + w.timeWords() + w.months.clause()
}

func (w *weekly) phase() (noun string, matters bool) { return "week", w.every > 1 }
