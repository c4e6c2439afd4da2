// Package calendar says which days are business days.
package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belfry/internal/problem"
)

// MaxDates is the most dates and ranges that a calendar holds.
const MaxDates = 5000

// A Definition is a calendar as it is stored.
type Definition struct {
	// Weekend holds "mon" to "sun". Nil is the country's, or else Saturday and Sunday; empty is no weekend.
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
	// Open makes them business days instead, whatever the weekend and the holidays say.
	Open bool `json:"open,omitempty"`
}

// A Weekend holds, by time.Weekday, the days on which nobody works.
type Weekend [7]bool

var usualWeekend = Weekend{time.Saturday: true, time.Sunday: true}

// A Calendar is safe for concurrent use. Its methods take a day as any time on it, in that time's own zone.
type Calendar struct {
	// weekend is nil if the calendar has none of its own, and public if it has no country.
	weekend *Weekend
	public  *table
	// spans has the longest first, so that a day within a range overrules it.
	spans []span
	years sync.Map // year → *yearDays
}

// A span is an Entry that has been checked.
type span struct {
	from, to     time.Time
	name         string
	yearly, open bool
}

func (s span) days() dayNumber { return numberOf(s.to) - numberOf(s.from) + 1 }

// New checks a definition. Its error is a problem.List.
func New(def Definition) (*Calendar, error) { return CurrentEdition().New(def) }

// New makes a calendar that goes by the edition's holidays.
func (e Edition) New(def Definition) (*Calendar, error) {
	c := &Calendar{}
	problems := c.setWeekend(def.Weekend)
	if country, ok := FindCountry(def.Country); ok {
		c.public = e.table(country)
	} else if strings.TrimSpace(def.Country) != "" {
		problems.Add("country", "%.40q is not built in; %s", def.Country, cmp.Or(Suggestion(def.Country), "use a code such as us, gb or de-by"))
	}
	if len(def.Dates) > MaxDates {
		return nil, problem.New("dates", "a calendar holds at most %d dates and ranges", MaxDates)
	}
	problems = append(problems, c.setSpans(def.Dates)...)
	if len(problems) > 0 {
		return nil, problems
	}
	return c, nil
}

func (c *Calendar) setSpans(entries []Entry) (problems problem.List) {
	opens := map[span]bool{}
	for i, entry := range entries {
		s, err := entry.span()
		days := span{from: s.from, to: s.to, yearly: s.yearly}
		if open, listed := opens[days]; err == nil && listed && open != s.open {
			err = fmt.Errorf("%s is listed both as open and as a day off", entry.From)
		}
		if err != nil {
			problems.Add(fmt.Sprintf("dates[%d]", i), "%v", err)
		}
		opens[days] = s.open
		c.spans = append(c.spans, s)
	}
	// Among spans of one length, a single year overrules every year, and the first line a later one.
	slices.Reverse(c.spans)
	weight := func(s span) dayNumber {
		if s.yearly {
			return 2*s.days() + 1
		}
		return 2 * s.days()
	}
	slices.SortStableFunc(c.spans, func(a, b span) int { return cmp.Compare(weight(b), weight(a)) })
	return problems
}

func (c *Calendar) setWeekend(names []string) (problems problem.List) {
	if names == nil {
		return nil
	}
	c.weekend = &Weekend{}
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

func (e Entry) span() (span, error) {
	var days [2]time.Time
	for i, text := range []string{e.From, cmp.Or(e.To, e.From)} {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return span{}, fmt.Errorf("%.20q is not a date; write it as 2027-12-25", text)
		}
		days[i] = day
	}
	s := span{from: days[0], to: days[1], name: e.Name, yearly: e.Yearly, open: e.Open}
	switch {
	case s.to.Before(s.from):
		return s, fmt.Errorf("the range ends on %s, before it begins on %s", e.To, e.From)
	case s.yearly && !s.to.Before(s.from.AddDate(1, 0, -1)):
		return s, fmt.Errorf("the range from %s repeats every year, so it must be shorter than a year", e.From)
	}
	return s, nil
}

var weekdaysOnly = &Calendar{}

// Default returns the calendar whose business days are Monday to Friday.
func Default() *Calendar { return weekdaysOnly }

// WeekendOn names, from Monday, the weekend days that hold on a day: the definition's own, or else its country's.
func (d Definition) WeekendOn(day time.Time) []string {
	names := []string{}
	c, err := New(Definition{Weekend: d.Weekend, Country: d.Country})
	if err != nil {
		return names
	}
	for i := range time.Weekday(7) {
		if weekday := (i + 1) % 7; c.WeekendOn(day)[weekday] {
			names = append(names, strings.ToLower(weekday.String()[:3]))
		}
	}
	return names
}
