package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const usualTime = "09:00"

// MaxTimes is the most times of day that one rule may have.
const MaxTimes = 100

// A fixedTime is what days, weeks, months and years share: times of day, in every Nth period.
type fixedTime struct {
	clock
	every int64
	// times are since midnight, in order. There is at least one.
	times  []int64
	months months
	// origin is period 0, as a number of days, weeks, months or years.
	origin int64
}

// A dayPicker returns the first of a rule's days that is not before the one given.
type dayPicker func(day int64) (int64, bool)

func readFixedTime(in *reader, r Rule, limit int) fixedTime {
	return fixedTime{clock: in.clock, every: in.every(r.Every, limit), times: readTimes(in, r), months: in.months("months", r.Months)}
}

func readTimes(in *reader, r Rule) []int64 {
	switch {
	case len(r.Times) == 0:
		return []int64{in.timeOfDay("time", r.Time)}
	case !blank(r.Time):
		in.problems.Add("times", "give either time or times, not both")
	case len(r.Times) > MaxTimes:
		in.problems.Add("times", "a rule can have at most %d times of day; for more, use minutes with a window", MaxTimes)
		return []int64{0}
	}
	times := make([]int64, len(r.Times))
	for i, text := range r.Times {
		path := fmt.Sprintf("times[%d]", i)
		if blank(text) {
			in.problems.Add(path, "give a time of day, like 09:00")
		}
		times[i] = in.timeOfDay(path, text)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

func fillTime(r *Rule) {
	if r.Time == "" && len(r.Times) == 0 {
		r.Time = usualTime
	}
}

// sharedIdentity adds nothing to the first time for a rule with one time and all months, whose form is older.
func (f *fixedTime) sharedIdentity() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d %d", f.every, f.times[0])
	for _, later := range f.times[1:] {
		fmt.Fprintf(&text, ",%d", later)
	}
	if f.months != everyMonth {
		fmt.Fprintf(&text, " in %d", f.months)
	}
	return text.String()
}

// nextOn finds the next time on the days that nextDay picks.
func (f *fixedTime) nextOn(after int64, nextDay dayPicker) (occurrence, bool) {
	return f.nextFixed(after, func(from int64) (int64, bool) {
		day := dayOf(from)
		passed, _ := slices.BinarySearch(f.times, timeOfDay(from))
		if passed == len(f.times) {
			day++
		}
		day, ok := nextDay(day)
		if day != dayOf(from) {
			passed = 0
		}
		if !ok {
			return 0, false
		}
		return day*dayMs + f.times[passed], true
	})
}

// inMonths returns the first of the days that step names, from day on, that lies in a chosen month.
func (f *fixedTime) inMonths(day int64, step func(day int64) int64) (int64, bool) {
	day = step(day)
	for f.months != everyMonth && !f.months.has(monthOf(day)) {
		if day*dayMs >= endOfTime {
			return 0, false
		}
		day = step(firstDayOf(monthOf(day) + 1))
	}
	return day, true
}

// gapWith is the shortest gap of a rule whose days are at least so many apart.
func (f *fixedTime) gapWith(days int64) time.Duration {
	gap := days*dayMs - (f.times[len(f.times)-1] - f.times[0])
	for i := 1; i < len(f.times); i++ {
		gap = min(gap, f.times[i]-f.times[i-1])
	}
	return time.Duration(gap) * time.Millisecond
}

func (f *fixedTime) runsPerDay(w *window) (count int64) {
	for _, sinceMidnight := range f.times {
		if w.spans(sinceMidnight) {
			count++
		}
	}
	return count
}

// timeWords reads as " at 07:00 and 13:00".
func (f *fixedTime) timeWords() string {
	names := make([]string, len(f.times))
	for i, sinceMidnight := range f.times {
		names[i] = clockWords(sinceMidnight)
	}
	return " at " + listed(names)
}
