package schedule

import (
	"math/bits"
	"time"
)

// weekdays is a set, with one bit for each time.Weekday.
type weekdays uint8

const everyWeekday weekdays = 1<<7 - 1

func (w weekdays) has(day time.Weekday) bool { return w&(1<<day) != 0 }

// words reads as "Monday and Wednesday" or "Monday to Friday".
func (w weekdays) words() string { return listed(w.names()) }

// names gives a run of four or more as one name.
func (w weekdays) names() []string {
	var names []string
	var positions uint8
	for i := range 7 {
		if day := time.Weekday((i + 1) % 7); w.has(day) {
			names = append(names, day.String())
			positions |= 1 << i
		}
	}
	if len(names) > 3 && bits.Len8(positions)-bits.TrailingZeros8(positions) == len(names) {
		return []string{names[0] + " to " + names[len(names)-1]}
	}
	return names
}
