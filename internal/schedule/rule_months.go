package schedule

import (
	"cmp"
	"fmt"
	"math/bits"
	"time"

	"github.com/dustin/go-humanize"

	"belfry/internal/calendar"
)

// monthsSearched bounds the search for a month that has the day; some rules never meet one.
const monthsSearched = 120

var monthsKind = kind{
	name:   "months",
	fields: []string{"every", "days", "nth", "day", "time", "from"},
	read:   readMonthly,
	fill: func(r *Rule) {
		r.Time = cmp.Or(r.Time, usualTime)
		if len(r.Days) == 0 && r.Nth == 0 {
			r.Days = []int{1}
		}
	},
}

// A monthly rule names either dates, or the nth weekday or business day.
type monthly struct {
	fixedTime
	// Bit n of dates is the nth day; of datesFromEnd, the nth from the end.
	dates, datesFromEnd uint32
	nth                 int64
	weekday             time.Weekday
	business            bool
	calendar            *calendar.Calendar
}

func readMonthly(in *reader, r Rule) pattern {
	m := &monthly{fixedTime: readFixedTime(in, r, 60), calendar: in.calendar}
	switch byPosition := r.Nth != 0 || !blank(r.Day); {
	case byPosition && len(r.Days) > 0:
		in.problems.Add("days", "give either days, or nth and day, not both")
	case byPosition:
		m.readPosition(in, r)
	case len(r.Days) == 0:
		in.problems.Add("days", "choose at least one day of the month, or give nth and day")
	}
	for i, date := range r.Days {
		switch {
		case date == 0 || date > 31 || date < -31:
			in.problems.Add(fmt.Sprintf("days[%d]", i), "%d is not a day of the month; use 1 to 31, or -1 for the last", date)
		case date > 0:
			m.dates |= 1 << date
		default:
			m.datesFromEnd |= 1 << -date
		}
	}
	return m
}

func (m *monthly) readPosition(in *reader, r Rule) {
	limit := 5
	if day := fold(squeeze(r.Day)); day == "business" || day == "business day" {
		m.business = true
		limit = 23
	} else if weekday, ok := calendar.Weekday(day); ok {
		m.weekday = weekday
	} else {
		in.problems.Add("day", `must be a weekday (mon to sun) or "business"`)
	}
	if r.Nth == 0 || r.Nth > limit || r.Nth < -limit {
		in.problems.Add("nth", "must be from 1 to %d, or from -1 to -%[1]d to count from the end of the month", limit)
	}
	m.nth = int64(r.Nth)
}

func (m *monthly) identity() string {
	return fmt.Sprintf("months %d %d %d %d %d %d %t",
		m.every, m.sinceMidnight, m.dates, m.datesFromEnd, m.nth, m.weekday, m.business)
}

func (m *monthly) countFrom(anchor int64) { m.origin = monthOf(m.day(anchor)) }

func (m *monthly) next(after int64) (occurrence, bool) { return m.nextOn(after, m.nextDay) }

func (m *monthly) nextDay(from int64) (int64, bool) {
	month := roundUp(monthOf(from), m.origin, m.every)
	for range monthsSearched {
		first := firstDayOf(month)
		passed := max(from-first, 0)
		if rest := m.daysIn(month) >> passed; rest != 0 {
			return first + passed + int64(bits.TrailingZeros64(rest)), true
		}
		month += m.every
	}
	return 0, false
}

// daysIn returns the days on which the rule fires in a month; bit 0 is the 1st.
func (m *monthly) daysIn(month int64) uint64 {
	first := firstDayOf(month)
	length := firstDayOf(month+1) - first
	if m.nth == 0 {
		fromEnd := uint64(bits.Reverse32(m.datesFromEnd)) >> (31 - length)
		return (uint64(m.dates>>1) | fromEnd) & (1<<length - 1)
	}
	i := int64(0)
	step := int64(1)
	left := m.nth
	if m.nth < 0 {
		i = length - 1
		step = -1
		left = -m.nth
	}
	for ; i >= 0 && i < length; i += step {
		if m.counts(first + i) {
			left--
			if left == 0 {
				return 1 << i
			}
		}
	}
	return 0
}

func (m *monthly) counts(day int64) bool {
	if m.business {
		return m.calendar.IsBusinessDay(dateOf(day))
	}
	return weekdayOf(day) == m.weekday
}

// shortestGap looks at four years of periods, which hold every length of month.
func (m *monthly) shortestGap() time.Duration {
	gap := 31 * m.every
	day, ok := m.nextDay(firstDayOf(m.origin))
	for end := firstDayOf(m.origin + 48*m.every); ok && day < end && gap > 1; {
		previous := day
		day, ok = m.nextDay(day + 1)
		if ok {
			gap = min(gap, day-previous)
		}
	}
	return time.Duration(gap) * dayLength
}

func (m *monthly) words() string {
	return fmt.Sprintf("%s on the %s at %s", everyWords(m.every, "month"), m.dayWords(), clockWords(m.sinceMidnight))
}

func (m *monthly) dayWords() string {
	switch {
	case m.business:
		return positionWords(int(m.nth)) + " business day"
	case m.nth != 0:
		return positionWords(int(m.nth)) + " " + m.weekday.String()
	}
	var names []string
	for date := 1; date <= 31; date++ {
		if m.dates&(1<<date) != 0 {
			names = append(names, positionWords(date))
		}
	}
	for date := 31; date >= 1; date-- {
		if m.datesFromEnd&(1<<date) != 0 {
			names = append(names, positionWords(-date)+" day")
		}
	}
	return listed(names)
}

// positionWords reads as "15th", "last" or "2nd-last".
func positionWords(n int) string {
	switch {
	case n > 0:
		return humanize.Ordinal(n)
	case n == -1:
		return "last"
	}
	return humanize.Ordinal(-n) + "-last"
}

func (m *monthly) phase() (noun string, matters bool) { return "month", m.every > 1 }
