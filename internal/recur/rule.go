// Package recur reads the recurrence rules of RFC 5545 and finds their clock readings.
//
// It knows no zones. Unlike the libraries, which walk from DTSTART and never give up, it begins
// each search where it is asked to, and ends it with the year 2199.
package recur

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Frequency is the length of a rule's period.
type Frequency int

// The frequencies, from the shortest.
const (
	Secondly Frequency = iota
	Minutely
	Hourly
	Daily
	Weekly
	Monthly
	Yearly
)

var frequencyNames = []string{"SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"}

func (f Frequency) String() string { return frequencyNames[f] }

// Noun names the period: "day" for Daily.
func (f Frequency) Noun() string {
	return [...]string{"second", "minute", "hour", "day", "week", "month", "year"}[f]
}

// A Weekday is one entry of BYDAY.
type Weekday struct {
	Day time.Weekday
	// Nth counts within the month or the year, from its end if negative. It is 0 for every such day.
	Nth int
}

var weekdayNames = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}

func (w Weekday) String() string {
	if w.Nth == 0 {
		return weekdayNames[w.Day]
	}
	return strconv.Itoa(w.Nth) + weekdayNames[w.Day]
}

// A Rule holds the parts of an RRULE. Parse leaves each list sorted and without repeats.
type Rule struct {
	Freq Frequency
	// Interval is 1 or more. String also takes 0 for 1.
	Interval int
	// Count is 0 for no limit.
	Count int
	// Until is as written: 20270301, 20270301T090000 or 20270301T090000Z.
	Until string

	Months, Weeks, YearDays, MonthDays []int
	Weekdays                           []Weekday
	Hours, Minutes, Seconds            []int
	Positions                          []int
	// WeekShift is how many days after Monday a week begins.
	WeekShift int
}

// A numberList is a part whose value is numbers.
type numberList struct {
	name      string
	values    *[]int
	low, high int
}

func (r *Rule) dayLists() []numberList {
	return []numberList{
		{"BYMONTH", &r.Months, 1, 12},
		{"BYWEEKNO", &r.Weeks, -53, 53},
		{"BYYEARDAY", &r.YearDays, -366, 366},
		{"BYMONTHDAY", &r.MonthDays, -31, 31},
	}
}

func (r *Rule) otherLists() []numberList {
	return []numberList{
		{"BYHOUR", &r.Hours, 0, 23},
		{"BYMINUTE", &r.Minutes, 0, 59},
		{"BYSECOND", &r.Seconds, 0, 59},
		{"BYSETPOS", &r.Positions, -366, 366},
	}
}

// WeekStart is WKST.
func (r Rule) WeekStart() time.Weekday { return time.Weekday((r.WeekShift + 1) % 7) }

// String writes the rule without "RRULE:". Stored identities are made of it, so its form must not change.
func (r Rule) String() string {
	parts := []string{"FREQ=" + r.Freq.String()}
	if r.Interval > 1 {
		parts = append(parts, fmt.Sprint("INTERVAL=", r.Interval))
	}
	if r.Count > 0 {
		parts = append(parts, fmt.Sprint("COUNT=", r.Count))
	}
	if r.Until != "" {
		parts = append(parts, "UNTIL="+r.Until)
	}
	for _, list := range r.dayLists() {
		parts = appendList(parts, list.name, *list.values)
	}
	parts = appendList(parts, "BYDAY", r.Weekdays)
	for _, list := range r.otherLists() {
		parts = appendList(parts, list.name, *list.values)
	}
	if r.WeekShift != 0 {
		parts = append(parts, "WKST="+weekdayNames[r.WeekStart()])
	}
	return strings.Join(parts, ";")
}

func appendList[T any](parts []string, name string, values []T) []string {
	if len(values) == 0 {
		return parts
	}
	written := make([]string, len(values))
	for i, value := range values {
		written[i] = fmt.Sprint(value)
	}
	return append(parts, name+"="+strings.Join(written, ","))
}

// namesDays reports whether the rule picks its own days, rather than taking the start's.
func (r Rule) namesDays() bool {
	return len(r.Weeks)+len(r.YearDays)+len(r.MonthDays)+len(r.Weekdays) > 0
}

// periodSeconds is for frequencies up to Daily.
func (f Frequency) periodSeconds() int64 { return [...]int64{1, 60, 3600, secondsPerDay}[f] }

// RepeatsDaily reports whether the rule's steps fall on the same times in every day.
func (r Rule) RepeatsDaily() bool {
	return r.Freq <= Daily && secondsPerDay%(int64(r.Interval)*r.Freq.periodSeconds()) == 0
}

// NeedsStart says what the rule takes from DTSTART, besides its time of day. It is "" if nothing.
func (r Rule) NeedsStart() string {
	switch {
	case r.Count > 0:
		return "COUNT counts from it"
	case r.Interval > 1 && !r.RepeatsDaily():
		return "INTERVAL counts from it"
	case r.Freq > Daily && !r.namesDays():
		return "the rule names no day of its own"
	}
	return ""
}

// From returns the rule with what it takes from a start, whose fields are a clock reading, written out.
func (r Rule) From(start time.Time) Rule {
	if !r.namesDays() {
		if r.Freq == Weekly {
			r.Weekdays = []Weekday{{Day: start.Weekday()}}
		}
		if r.Freq >= Monthly {
			r.MonthDays = []int{start.Day()}
		}
		if r.Freq == Yearly && len(r.Months) == 0 {
			r.Months = []int{int(start.Month())}
		}
	}
	if r.Freq > Hourly && len(r.Hours) == 0 {
		r.Hours = []int{start.Hour()}
	}
	if r.Freq > Minutely && len(r.Minutes) == 0 {
		r.Minutes = []int{start.Minute()}
	}
	if r.Freq > Secondly && len(r.Seconds) == 0 {
		r.Seconds = []int{start.Second()}
	}
	return r
}
