package english

import (
	"math/bits"
	"strconv"
	"strings"
)

// A set holds numbers from 0 to 63, such as minutes, weekdays or months.
type set uint64

const (
	allWeekdays    set = 1<<7 - 1
	mondayToFriday set = 0b0111110
	weekendDays        = allWeekdays &^ mondayToFriday
	allMonths      set = 1<<13 - 2
	allDates       set = 1<<32 - 2
	allHours       set = 1<<24 - 1
	allMinutes     set = 1<<60 - 1
)

func setOf(numbers ...int) (s set) {
	for _, n := range numbers {
		s |= 1 << n
	}
	return s
}

// stepped is first, first+step and so on up to last.
func stepped(first, last, step int) (s set) {
	for n := first; n <= last; n += step {
		s |= 1 << n
	}
	return s
}

// around is the run from first to last within all. It wraps, as Friday to Monday does.
func around(first, last int, all set) set {
	if first <= last {
		return stepped(first, last, 1)
	}
	return all &^ stepped(last+1, first-1, 1)
}

func (s set) has(n int) bool { return s&(1<<n) != 0 }

func (s set) count() int { return bits.OnesCount64(uint64(s)) }

func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s set) all(yield func(int) bool) {
	for rest := s; rest != 0; rest &= rest - 1 {
		if !yield(rest.first()) {
			return
		}
	}
}

// cronField writes the set as a field of cron whose values are all.
func (s set) cronField(all set) string {
	if s == all {
		return "*"
	}
	last := bits.Len64(uint64(all)) - 1
	step := (s & (s - 1)).first() - s.first()
	if s.count() > 2 && step > 1 && s == stepped(all.first(), last, step) {
		return "*/" + strconv.Itoa(step)
	}
	return strings.Join(s.cronItems(strconv.Itoa), ",")
}

// cronItems names the numbers, and runs of three or more by their ends.
func (s set) cronItems(name func(int) string) (items []string) {
	for s != 0 {
		first := s.first()
		last := first + (^(s >> first)).first() - 1
		if last-first < 2 {
			last = first
			items = append(items, name(first))
		} else {
			items = append(items, name(first)+"-"+name(last))
		}
		s &^= stepped(first, last, 1)
	}
	return items
}
