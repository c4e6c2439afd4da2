package recur

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxLength   = 4096
	maxInterval = 100_000_000
	// MaxCount bounds the one walk from the start, which finds where COUNT runs out.
	MaxCount = 100_000
)

// Parse reads the parts of an RRULE, in any case and order, and refuses what RFC 5545 forbids.
func Parse(text string) (Rule, error) {
	if len(text) > maxLength {
		return Rule{}, fmt.Errorf("a rule can be at most %d characters long", maxLength)
	}
	text = strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "RRULE:")
	if strings.Contains(text, "DTSTART") {
		return Rule{}, errors.New("DTSTART is not a part of the rule; give it as the start")
	}
	r := Rule{Interval: 1}
	seen := map[string]bool{}
	for part := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		name, value, found := strings.Cut(part, "=")
		name = strings.TrimSpace(name)
		if !found {
			return Rule{}, fmt.Errorf("%.30q is not a part of a rule, which is written like FREQ=WEEKLY;BYDAY=MO", name)
		}
		if seen[name] {
			return Rule{}, fmt.Errorf("%s is given twice", name)
		}
		seen[name] = true
		if err := r.readPart(name, strings.TrimSpace(value)); err != nil {
			return Rule{}, err
		}
	}
	if !seen["FREQ"] {
		return Rule{}, errors.New("a rule needs FREQ, as in FREQ=WEEKLY;BYDAY=MO")
	}
	return r, r.check()
}

func (r *Rule) readPart(name, value string) (err error) {
	for _, list := range append(r.dayLists(), r.otherLists()...) {
		if list.name == name {
			return list.read(value)
		}
	}
	switch name {
	case "FREQ":
		r.Freq = Frequency(slices.Index(frequencyNames, value))
		if r.Freq < 0 {
			err = fmt.Errorf("FREQ cannot be %.20q; use one of %s", value, strings.Join(frequencyNames, ", "))
		}
	case "INTERVAL":
		r.Interval, err = readNumber(name, value, 1, maxInterval)
	case "COUNT":
		r.Count, err = readNumber(name, value, 1, MaxCount)
	case "UNTIL":
		r.Until = value
		if _, ok := r.End(); !ok {
			err = fmt.Errorf("UNTIL cannot be %.20q; write a date like 20270301 or a time like 20270301T090000Z", value)
		}
	case "BYDAY":
		r.Weekdays, err = readWeekdays(value)
	case "WKST":
		day := slices.Index(weekdayNames, value)
		r.WeekShift = (day + 6) % 7
		if day < 0 {
			err = fmt.Errorf("WKST cannot be %.20q; use MO, TU, WE, TH, FR, SA or SU", value)
		}
	case "RSCALE":
		if value != "GREGORIAN" {
			err = fmt.Errorf("RSCALE cannot be %.20q; Belfry knows only the Gregorian calendar", value)
		}
	case "SKIP":
		if value != "OMIT" {
			err = fmt.Errorf("SKIP cannot be %.20q; a date that does not exist is always left out", value)
		}
	default:
		err = fmt.Errorf("%.30q is not a part of a rule in RFC 5545", name)
	}
	return err
}

// readNumber refuses 0 where negative numbers count from the end.
func readNumber(name, text string, low, high int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case err == nil && n >= low && n <= high && (n != 0 || low == 0):
		return n, nil
	case low < 0:
		return 0, fmt.Errorf("%s cannot be %.20q; use 1 to %d, or -1 to %d to count from the end", name, text, high, low)
	}
	return 0, fmt.Errorf("%s cannot be %.20q; use %d to %d", name, text, low, high)
}

func (l numberList) read(value string) error {
	var numbers []int
	for item := range strings.SplitSeq(value, ",") {
		n, err := readNumber(l.name, item, l.low, l.high)
		if err != nil {
			return err
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	*l.values = slices.Compact(numbers)
	return nil
}

func readWeekdays(value string) ([]Weekday, error) {
	var days []Weekday
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		nameAt := max(len(item)-2, 0)
		index := slices.Index(weekdayNames, item[nameAt:])
		if index < 0 {
			return nil, fmt.Errorf("BYDAY cannot be %.20q; use MO, TU, WE, TH, FR, SA or SU, or 2TU for the second Tuesday", item)
		}
		day := Weekday{Day: time.Weekday(index)}
		if nameAt > 0 {
			var err error
			day.Nth, err = readNumber("the number in BYDAY", item[:nameAt], -53, 53)
			if err != nil {
				return nil, err
			}
		}
		days = append(days, day)
	}
	slices.SortFunc(days, func(a, b Weekday) int { return cmp.Or(a.Nth-b.Nth, int(a.Day+6)%7-int(b.Day+6)%7) })
	return slices.Compact(days), nil
}

func (r Rule) check() error {
	numbered := slices.ContainsFunc(r.Weekdays, func(w Weekday) bool { return w.Nth != 0 })
	switch {
	case r.Count > 0 && r.Until != "":
		return errors.New("a rule can have COUNT or UNTIL, but not both")
	case len(r.Weeks) > 0 && r.Freq != Yearly:
		return errors.New("BYWEEKNO needs FREQ=YEARLY")
	case len(r.YearDays) > 0 && r.Freq >= Daily && r.Freq != Yearly:
		return fmt.Errorf("BYYEARDAY cannot be used with FREQ=%s", r.Freq)
	case len(r.MonthDays) > 0 && r.Freq == Weekly:
		return errors.New("BYMONTHDAY cannot be used with FREQ=WEEKLY")
	case numbered && r.Freq < Monthly:
		return errors.New("a number in BYDAY needs FREQ=MONTHLY or FREQ=YEARLY")
	case numbered && len(r.Weeks) > 0:
		return errors.New("a number in BYDAY cannot be used with BYWEEKNO")
	case len(r.Positions) > 0 && !r.namesDays() && len(r.Months)+len(r.Hours)+len(r.Minutes)+len(r.Seconds) == 0:
		return errors.New("BYSETPOS needs another BY part to choose from")
	}
	return nil
}

// An End is a rule's UNTIL, which is included.
type End struct {
	// At has the written fields, in UTC.
	At time.Time
	// InUTC is false for a clock reading or a date.
	InUTC    bool
	DateOnly bool
}

// End returns false for a rule without UNTIL.
func (r Rule) End() (End, bool) {
	if at, err := time.Parse("20060102", r.Until); err == nil {
		return End{At: at, DateOnly: true}, true
	}
	reading, inUTC := strings.CutSuffix(r.Until, "Z")
	at, err := time.Parse("20060102T150405", reading)
	return End{At: at, InUTC: inUTC}, err == nil && at.Nanosecond() == 0
}
