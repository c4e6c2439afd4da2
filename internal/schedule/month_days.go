package schedule

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/dustin/go-humanize"

	"belfry/internal/calendar"
)

// monthsSearched bounds the search for a month that has the day; some rules never meet one.
const monthsSearched = 120

// monthDays is what months and years share: either dates, or the nth weekday or business day.
type monthDays struct {
	// Bit n of dates is the nth day; of datesFromEnd, the nth from the end.
	dates, datesFromEnd uint32
	nth                 int64
	weekday             time.Weekday
	business            bool
	calendar            *calendar.Calendar
}

func readMonthDays(in *reader, r Rule) monthDays {
	m := monthDays{calendar: in.calendar}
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

func (m *monthDays) readPosition(in *reader, r Rule) {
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

// checkComes refuses dates that none of the chosen months has, such as 30 February.
func (m *monthDays) checkComes(in *reader, chosen months) {
	if m.nth != 0 || in.problems != nil {
		return
	}
	const leapYear = 2000
	for _, n := range chosen.numbers() {
		if m.daysIn(leapYear*12+int64(n)-1) != 0 {
			return
		}
	}
	in.problems.Add("days", "the %s never comes in %s; the last day is -1", m.dayWords(), chosen.words())
}

func (m *monthDays) daysIdentity() string {
	return fmt.Sprintf("%d %d %d %d %t", m.dates, m.datesFromEnd, m.nth, m.weekday, m.business)
}

// firstFrom returns the first of the days, from a day on, in the chosen months among those that
// monthFrom steps through.
func (m *monthDays) firstFrom(from int64, chosen months, monthFrom func(month int64) int64) (int64, bool) {
	searched := 0
	for month := monthFrom(monthOf(from)); searched < monthsSearched && month/12 <= lastYear+1; month = monthFrom(month + 1) {
		if !chosen.has(month) {
			continue
		}
		first := firstDayOf(month)
		passed := max(from-first, 0)
		if rest := m.daysIn(month) >> passed; rest != 0 {
			return first + passed + int64(bits.TrailingZeros64(rest)), true
		}
		searched++
	}
	return 0, false
}

// daysIn returns the days on which the rule fires in a month; bit 0 is the 1st.
func (m *monthDays) daysIn(month int64) uint64 {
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

func (m *monthDays) counts(day int64) bool {
	if m.business {
		return m.calendar.IsBusinessDay(dateOf(day))
	}
	return weekdayOf(day) == m.weekday
}

// fewestDaysApart compares each day from first up to end with the one that follows it.
func fewestDaysApart(nextDay dayPicker, first, end, longest int64) int64 {
	gap := longest
	day, ok := nextDay(first)
	for ok && day < end && gap > 1 {
		previous := day
		day, ok = nextDay(day + 1)
		if ok {
			gap = min(gap, day-previous)
		}
	}
	return gap
}

// dateList is in order, so those that count from the end come first.
func (m *monthDays) dateList() (dates []int) {
	for date := 31; date >= 1; date-- {
		if m.datesFromEnd&(1<<date) != 0 {
			dates = append(dates, -date)
		}
	}
	for date := 1; date <= 31; date++ {
		if m.dates&(1<<date) != 0 {
			dates = append(dates, date)
		}
	}
	return dates
}

func (m *monthDays) dayWords() string {
	switch {
	case m.business:
		return positionWords(int(m.nth)) + " business day"
	case m.nth != 0:
		return positionWords(int(m.nth)) + " " + m.weekday.String()
	}
	return listed(datesWords(m.dateList()))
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

// A businessCounter is a pattern that may name the nth business day of a month.
type businessCounter interface{ countsBusinessDays() bool }

func (m *monthDays) countsBusinessDays() bool { return m.business }

func countsBusinessDays(p pattern) bool {
	counter, ok := p.(businessCounter)
	return ok && counter.countsBusinessDays()
}

// shortestRange is the fewest dates in a row that read as "2nd to 6th".
const shortestRange = 5

// datesWords is positionsWords for days of the month, with long runs as ranges.
func datesWords(sorted []int) (words []string) {
	var fromEnd []int
	for len(sorted) > 0 {
		run := 1
		for run < len(sorted) && sorted[run] == sorted[0]+run {
			run++
		}
		switch {
		case sorted[0] < 0:
			fromEnd = append(fromEnd, sorted[:run]...)
		case run >= shortestRange:
			words = append(words, positionWords(sorted[0])+" to "+positionWords(sorted[run-1]))
		default:
			words = append(words, positionsWords(sorted[:run], "")...)
		}
		sorted = sorted[run:]
	}
	return append(words, positionsWords(fromEnd, " day")...)
}
