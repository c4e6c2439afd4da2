package schedule

import (
	"fmt"
	"math/bits"
	"time"
)

var yearsKind = kind{
	name:   "years",
	fields: []string{"every", "months", "days", "nth", "day", "time", "times", "from"},
	read: func(in *reader, r Rule) pattern {
		if len(r.Months) == 0 {
			in.problems.Add("months", "choose at least one month")
		}
		y := &yearly{readFixedTime(in, r, 100), readMonthDays(in, r)}
		y.checkComes(in, y.months)
		return y
	},
	fill: func(r *Rule) {
		monthsKind.fill(r)
		if len(r.Months) == 0 {
			r.Months = []string{"jan"}
		}
	},
}

// A yearly rule names days of the chosen months, in every Nth year.
type yearly struct {
	fixedTime
	monthDays
}

func (y *yearly) identity() string { return "years " + y.sharedIdentity() + " " + y.daysIdentity() }

func (y *yearly) countFrom(anchor int64) { y.origin = monthOf(y.day(anchor)) / 12 }

func (y *yearly) next(after int64) (occurrence, bool) { return y.nextOn(after, y.nextDay) }

func (y *yearly) nextDay(from int64) (int64, bool) { return y.firstFrom(from, y.months, y.monthFrom) }

func (y *yearly) monthFrom(month int64) int64 {
	return max(month, 12*roundUp(month/12, y.origin, y.every))
}

func (y *yearly) shortestGap() time.Duration {
	return y.gapWith(fewestDaysApart(y.nextDay, firstDayOf(12*y.origin), firstDayOf(12*(y.origin+4*y.every)), 366*y.every))
}

func (y *yearly) words() string {
	days := fmt.Sprintf("the %s of %s", y.dayWords(), y.months.words())
	if dates := y.dateList(); len(dates) == 1 && dates[0] > 0 && bits.OnesCount16(uint16(y.months)) == 1 {
		days = fmt.Sprint(dates[0], " ", y.months.words())
	}
	return everyWords(y.every, "year") + " on " + days + y.timeWords()
}

func (y *yearly) phase() (noun string, matters bool) { return "year", y.every > 1 }
