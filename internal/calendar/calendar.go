// Package calendar says which days are business days.
package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rickar/cal/v2"

	"belfry/internal/problem"
)

// MaxDates is the most dates and ranges that a calendar holds.
const MaxDates = 5000

// The library would otherwise count days in the host's zone, where a midnight may be missing.
func init() { cal.DefaultLoc = time.UTC }

// A Definition is a calendar as it is stored.
type Definition struct {
	// Weekend holds "mon" to "sun". Nil is Saturday and Sunday; empty is no weekend.
	Weekend []string `json:"weekend"`
	// Country is a code from Countries, or empty.
	Country string  `json:"country,omitempty"`
	Dates   []Entry `json:"dates,omitempty"`
}

// An Entry closes one day, or the days from From to To, both included. Dates are YYYY-MM-DD.
type Entry struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
	Name string `json:"name,omitempty"`
	// Yearly repeats the entry in every later year.
	Yearly bool `json:"yearly,omitempty"`
}

// A Calendar is safe for concurrent use. Its methods take a day as any time on it, in that time's own zone.
type Calendar struct {
	weekend  [7]bool
	holidays []*cal.Holiday
	closures []closure
	years    sync.Map // year → *closedDays
}

type closure struct {
	from, to time.Time
	name     string
	yearly   bool
}

// closedDays holds a year's holiday names by day of the year.
type closedDays [367]string

// New checks a definition. Its error is a problem.List.
func New(def Definition) (*Calendar, error) {
	c := &Calendar{}
	problems := c.setWeekend(def.Weekend)
	if strings.TrimSpace(def.Country) != "" {
		country, ok := findCountry(def.Country)
		if !ok {
			problems.Add("country", "%.40q is not built in; use a code such as us, gb or de-by", def.Country)
		}
		c.holidays = country.holidays
	}
	if len(def.Dates) > MaxDates {
		return nil, problem.New("dates", "a calendar holds at most %d dates and ranges", MaxDates)
	}
	for i, entry := range def.Dates {
		closed, err := entry.closure()
		if err != nil {
			problems.Add(fmt.Sprintf("dates[%d]", i), "%v", err)
		}
		c.closures = append(c.closures, closed)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return c, nil
}

func (c *Calendar) setWeekend(names []string) (problems problem.List) {
	if names == nil {
		names = []string{"sat", "sun"}
	}
	for _, name := range names {
		if day, ok := Weekday(name); ok {
			c.weekend[day] = true
		} else {
			problems.Add("weekend", "%.20q is not a weekday; use mon to sun", name)
		}
	}
	if !slices.Contains(c.weekend[:], false) {
		problems.Add("weekend", "leave at least one business day in the week")
	}
	return problems
}

// Weekday reads a short or full English name in any case.
func Weekday(name string) (time.Weekday, bool) {
	name = strings.TrimSpace(name)
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(name, day.String()[:3]) || strings.EqualFold(name, day.String()) {
			return day, true
		}
	}
	return 0, false
}

func (e Entry) closure() (closure, error) {
	var days [2]time.Time
	for i, text := range []string{e.From, cmp.Or(e.To, e.From)} {
		var err error
		if days[i], err = time.Parse(time.DateOnly, text); err != nil {
			return closure{}, fmt.Errorf("%.20q is not a date; write it as 2027-12-25", text)
		}
	}
	c := closure{from: days[0], to: days[1], name: cmp.Or(e.Name, "Day off"), yearly: e.Yearly}
	switch {
	case c.to.Before(c.from):
		return c, fmt.Errorf("the range ends on %s, before it begins on %s", e.To, e.From)
	case c.yearly && !c.to.Before(c.from.AddDate(1, 0, -1)):
		return c, fmt.Errorf("the range from %s repeats every year, so it must be shorter than a year", e.From)
	}
	return c, nil
}

func findCountry(code string) (Country, bool) {
	code = strings.ToLower(strings.TrimSpace(code))
	if code == "uk" {
		code = "gb"
	}
	i := slices.IndexFunc(countries, func(c Country) bool { return c.Code == code })
	if i < 0 {
		return Country{}, false
	}
	return countries[i], true
}

var (
	usualWeekend = [7]bool{time.Saturday: true, time.Sunday: true}
	weekdaysOnly = &Calendar{weekend: usualWeekend}
	builtins     sync.Map // code → *Calendar
)

// Default returns the calendar whose business days are Monday to Friday.
func Default() *Calendar { return weekdaysOnly }

// Builtin returns a country's calendar by its code, in any case.
func Builtin(name string) (*Calendar, bool) {
	country, ok := findCountry(name)
	if !ok {
		return nil, false
	}
	c, ok := builtins.Load(country.Code)
	if !ok {
		c, _ = builtins.LoadOrStore(country.Code, &Calendar{weekend: usualWeekend, holidays: country.holidays})
	}
	return c.(*Calendar), true
}

// IsWeekend reports whether that day of the week is never a business day.
func (c *Calendar) IsWeekend(day time.Weekday) bool { return c.weekend[day] }

// IsBusinessDay reports whether the day is neither weekend nor holiday.
func (c *Calendar) IsBusinessDay(day time.Time) bool {
	if c.weekend[day.Weekday()] {
		return false
	}
	_, closed := c.Holiday(day)
	return !closed
}

// Holiday names the holiday or own date on a day. A holiday that is observed on another day closes both.
func (c *Calendar) Holiday(day time.Time) (name string, ok bool) {
	if len(c.holidays)+len(c.closures) == 0 {
		return "", false
	}
	year := day.Year()
	days, ok := c.years.Load(year)
	if !ok {
		days, _ = c.years.LoadOrStore(year, c.closedIn(year))
	}
	name = days.(*closedDays)[day.YearDay()]
	return name, name != ""
}

func (c *Calendar) closedIn(year int) *closedDays {
	var days closedDays
	mark := func(from, to time.Time, name string) {
		if from.Year() > year || to.Year() < year {
			return
		}
		first := 1
		last := 366
		if from.Year() == year {
			first = from.YearDay()
		}
		if to.Year() == year {
			last = to.YearDay()
		}
		for day := first; day <= last; day++ {
			days[day] = cmp.Or(days[day], name)
		}
	}
	for _, own := range c.closures {
		mark(own.from, own.to, own.name)
		for later := max(1, year-own.to.Year()); own.yearly && later <= year-own.from.Year(); later++ {
			from := own.from.AddDate(later, 0, 0)
			to := own.to.AddDate(later, 0, 0)
			// 29 February has rolled over into March.
			if to.Day() != own.to.Day() {
				to = to.AddDate(0, 0, -1)
			}
			mark(from, to, own.name)
		}
	}
	for _, holiday := range c.holidays {
		actual, _ := holiday.Calc(year)
		mark(actual, actual, holiday.Name)
	}
	// New Year's Day can be observed in the year before.
	for near := year - 1; near <= year+1; near++ {
		for _, holiday := range c.holidays {
			_, observed := holiday.Calc(near)
			mark(observed, observed, holiday.Name+" (observed)")
		}
	}
	return &days
}
