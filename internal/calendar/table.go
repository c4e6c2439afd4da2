package calendar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// estimated is the word by which the data marks a holiday whose date is not yet certain.
	estimated = "estimated"
	// A holiday that had one date in most of a table's last recentYears is expected on it outside the table.
	// It need not be all, as some lists leave a holiday out when it falls on a weekend.
	recentYears = 7
)

// A table is the holidays, working days and weekends of one built-in calendar.
type table struct {
	country             Country
	firstYear, lastYear int
	// holidays and weekends are in order of date.
	holidays []holiday
	weekends []weekendChange
	// workdays are weekend days that make up for a day off.
	workdays []dayNumber
}

// A dayNumber counts days from 1 January 1970.
type dayNumber int32

func numberOf(date time.Time) dayNumber { return dayNumber(date.Unix() / secondsPerDay) }

func (n dayNumber) date() time.Time { return time.Unix(int64(n)*secondsPerDay, 0).UTC() }

func newYear(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

type holiday struct {
	day  dayNumber
	name string
}

type weekendChange struct {
	from dayNumber
	days Weekend
}

// readTable reads one calendar from the file of its country. Each line has four fields, between tabs:
//
//	years    (empty)                      *      the first and last year
//	off      the holiday's name           codes  dates
//	work     (empty)                      codes  dates
//	weekend  its days, from Sunday as 0   codes  the dates from which it holds
//
// The codes are the calendars that the line is for, or * for all. Each date is the days since the one before.
func readTable(country Country, file string) *table {
	t := &table{country: country}
	for line := range strings.Lines(file) {
		fields := strings.Split(line, "\t")
		if fields[2] == "*" || slices.Contains(strings.Fields(fields[2]), country.Code) {
			// The name is cloned so that the file need not stay in memory.
			t.add(fields[0], strings.Clone(fields[1]), strings.Fields(fields[3]))
		}
	}
	slices.SortStableFunc(t.holidays, func(a, b holiday) int { return cmp.Compare(a.day, b.day) })
	slices.SortFunc(t.weekends, func(a, b weekendChange) int { return cmp.Compare(a.from, b.from) })
	return t
}

func (t *table) add(kind, name string, numbers []string) {
	if kind == "years" {
		t.firstYear = number(numbers[0])
		t.lastYear = number(numbers[1])
		return
	}
	var day dayNumber
	for _, step := range numbers {
		day += dayNumber(number(step))
		switch kind {
		case "off":
			t.holidays = append(t.holidays, holiday{day, name})
		case "work":
			t.workdays = append(t.workdays, day)
		case "weekend":
			change := weekendChange{from: day}
			for _, digit := range name {
				change.days[digit-'0'] = true
			}
			t.weekends = append(t.weekends, change)
		}
	}
}

// number is for digits that have been checked or generated.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (t *table) weekendOn(day dayNumber) Weekend {
	weekend := usualWeekend
	for i, change := range t.weekends {
		if i == 0 || change.from <= day {
			weekend = change.days
		}
	}
	return weekend
}

// holidaysIn gives, for a year outside the table, the holidays that keep their date, as estimates.
func (t *table) holidaysIn(year int) []holiday {
	if year >= t.firstYear && year <= t.lastYear {
		return t.between(year, year+1)
	}
	counts := map[holiday]int{}
	var steady []holiday
	for _, h := range t.between(t.lastYear+1-recentYears, t.lastYear+1) {
		date := h.day.date()
		moved := holiday{numberOf(date.AddDate(year-date.Year(), 0, 0)), h.name + " (" + estimated + ")"}
		counts[moved]++
		if counts[moved] == recentYears/2+1 {
			steady = append(steady, moved)
		}
	}
	return steady
}

// between returns the holidays from the start of one year to the start of another.
func (t *table) between(from, until int) []holiday {
	start := func(year int) int {
		index, _ := slices.BinarySearchFunc(t.holidays, numberOf(newYear(year)), func(h holiday, day dayNumber) int { return cmp.Compare(h.day, day) })
		return index
	}
	return t.holidays[start(from):start(max(from, until))]
}
