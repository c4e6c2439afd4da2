// Package cron reads cron expressions, finds their times and puts them into words.
package cron

import (
	"iter"
	"math/bits"
	"strconv"
	"time"
)

// The years in which an expression can fire.
const (
	firstYear = 1970
	lastYear  = 2199
)

const secondsPerDay = 24 * 60 * 60

// An Expr is a parsed expression. It is immutable.
type Expr struct {
	seconds, minutes, hours, months set
	days                            dayRule
	// years is nil for every year.
	years *yearSet
	fixed bool
	// uneven is the first written step that does not divide its field.
	uneven struct {
		field *field
		step  int
	}
}

// A set holds numbers from 0 to 63.
type set uint64

// between returns the numbers from low to high, both included.
func between(low, high int) set { return (1<<(high+1) - 1) &^ (1<<low - 1) }

func (s set) has(n int) bool { return s>>n&1 != 0 }
func (s set) count() int     { return bits.OnesCount64(uint64(s)) }

// first returns the lowest member, or 64.
func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

// last returns the highest member, or -1.
func (s set) last() int { return bits.Len64(uint64(s)) - 1 }

// from returns the members that are n or more.
func (s set) from(n int) set { return s >> n << n }

// below returns the members that are less than n.
func (s set) below(n int) set { return s & (1<<n - 1) }

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.first()) {
				return
			}
		}
	}
}

// A yearSet holds years, counted from firstYear.
type yearSet [4]set

func (y *yearSet) has(year int) bool {
	n := year - firstYear
	return n >= 0 && year <= lastYear && (y == nil || y[n/64].has(n%64))
}

// FixedTime reports whether the expression names times of day rather than a rhythm.
// Such a time is moved out of a clock change's gap, and runs once in a repeated hour.
func (e *Expr) FixedTime() bool { return e.fixed }

// Key is the same for different spellings of one schedule, such as "@daily" and "0 0 0 * * ?".
func (e *Expr) Key() string {
	d := e.days
	key := strconv.AppendBool(make([]byte, 0, 96), e.fixed)
	key = strconv.AppendBool(key, d.either)
	var years yearSet
	if e.years != nil {
		years = *e.years
	}
	for _, s := range [...]set{
		e.seconds, e.minutes, e.hours, e.months, d.dates, d.fromEnd, d.nearest, d.weekdays, d.nth,
		years[0], years[1], years[2], years[3],
	} {
		key = strconv.AppendUint(append(key, '.'), uint64(s), 36)
	}
	return string(key)
}

// ShortestGap returns the least time on the clock between two fires.
func (e *Expr) ShortestGap() time.Duration {
	gap, spread := e.gapWithinDay()
	if gap > secondsPerDay-spread {
		gap = min(gap, e.fewestDaysApart()*secondsPerDay-spread)
	}
	return time.Duration(gap) * time.Second
}

// gapWithinDay returns the fewest seconds between two fires of one day, and those from its first to its last.
func (e *Expr) gapWithinDay() (gap, spread int) {
	gap = 1 << 62
	for _, f := range [...]struct {
		values set
		unit   int
	}{{e.seconds, 1}, {e.minutes, 60}, {e.hours, 3600}} {
		previous := -1
		for n := range f.values.all() {
			if previous >= 0 {
				gap = min(gap, (n-previous)*f.unit-spread)
			}
			previous = n
		}
		spread += (f.values.last() - f.values.first()) * f.unit
	}
	return gap, spread
}

func (e *Expr) fewestDaysApart() int {
	fewest := (lastYear - firstYear) * 366
	previous := -1
	for year := firstYear; year <= lastYear && fewest > 1; year++ {
		// Dates and weekdays repeat after 28 years.
		if e.years == nil && year > firstYear+56 {
			break
		}
		for month := range e.months.all() {
			start, days := e.daysOf(year, month)
			for day := range days.all() {
				if previous >= 0 {
					fewest = min(fewest, int(start)+day-previous)
				}
				previous = int(start) + day
			}
		}
	}
	return fewest
}
