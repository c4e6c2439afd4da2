package schedule

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// months is a set, in which bit 0 is January.
type months uint16

const everyMonth months = 1<<12 - 1

// has takes a month as monthOf numbers them.
func (m months) has(month int64) bool { return m&(1<<(month%12)) != 0 }

// Month reads a short or full English name in any case, or a number from 1 to 12.
func Month(name string) (time.Month, bool) {
	name = fold(name)
	for month := time.January; month <= time.December; month++ {
		full := strings.ToLower(month.String())
		if name == full || name == full[:3] || name == strconv.Itoa(int(month)) {
			return month, true
		}
	}
	return time.September, name == "sept"
}

// MonthValue is how a document names a month: "jan".
func MonthValue(month time.Month) string { return strings.ToLower(month.String()[:3]) }

// months gives every month for an empty list.
func (r *reader) months(path string, names []string) months {
	var set months
	for i, name := range names {
		month, ok := Month(name)
		if !ok {
			r.problems.Add(fmt.Sprintf("%s[%d]", path, i), "%.40q is not a month; use jan, feb, mar and so on", name)
			return everyMonth
		}
		set |= 1 << (month - 1)
	}
	if set == 0 {
		return everyMonth
	}
	return set
}

// monthsNumbered gives every month for an empty list.
func monthsNumbered(numbers []int) months {
	if len(numbers) == 0 {
		return everyMonth
	}
	var set months
	for _, n := range numbers {
		set |= 1 << (n - 1)
	}
	return set
}

// numbers lists the months from 1 for January.
func (m months) numbers() (numbers []int) {
	for month := range 12 {
		if m.has(int64(month)) {
			numbers = append(numbers, month+1)
		}
	}
	return numbers
}

// words reads as "January and April" or "March to October".
func (m months) words() string {
	var names []string
	for _, n := range m.numbers() {
		names = append(names, time.Month(n).String())
	}
	if len(names) > 3 && m.isOneRun() {
		return names[0] + " to " + names[len(names)-1]
	}
	// A run through New Year leaves out one run.
	if others := everyMonth &^ m; len(names) > 3 && others.isOneRun() {
		left := others.numbers()
		return time.Month(left[len(left)-1]+1).String() + " to " + time.Month(left[0]-1).String()
	}
	return listed(names)
}

func (m months) isOneRun() bool {
	return bits.Len16(uint16(m))-bits.TrailingZeros16(uint16(m)) == bits.OnesCount16(uint16(m))
}

// clause ends a rule's words.
func (m months) clause() string {
	if m == everyMonth {
		return ""
	}
	return ", only in " + m.words()
}
