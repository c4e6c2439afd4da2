package schedule

import "time"

var monthsKind = kind{
	name:   "months",
	fields: []string{"every", "days", "nth", "day", "time", "times", "months", "from"},
	read: func(in *reader, r Rule) pattern {
		m := &monthly{readFixedTime(in, r, 60), readMonthDays(in, r)}
		m.checkComes(in, m.months)
		return m
	},
	fill: func(r *Rule) {
		fillTime(r)
		if len(r.Days) == 0 && r.Nth == 0 {
			r.Days = []int{1}
		}
	},
}

type monthly struct {
	fixedTime
	monthDays
}

func (m *monthly) identity() string { return "months " + m.sharedIdentity() + " " + m.daysIdentity() }

func (m *monthly) countFrom(anchor int64) { m.origin = monthOf(m.day(anchor)) }

func (m *monthly) next(after int64) (occurrence, bool) { return m.nextOn(after, m.nextDay) }

func (m *monthly) nextDay(from int64) (int64, bool) { return m.firstFrom(from, m.months, m.monthFrom) }

func (m *monthly) monthFrom(month int64) int64 { return roundUp(month, m.origin, m.every) }

// shortestGap looks at four years of periods, which hold every length of month.
func (m *monthly) shortestGap() time.Duration {
	longest := 31 * m.every
	if m.months != everyMonth {
		longest *= 12
	}
	return m.gapWith(fewestDaysApart(m.nextDay, firstDayOf(m.origin), firstDayOf(m.origin+48*m.every), longest))
}

func (m *monthly) words() string {
	return everyWords(m.every, "month") + " on the " + m.dayWords() + m.timeWords() + m.months.clause()
}

func (m *monthly) phase() (noun string, matters bool) { return "month", m.every > 1 }
