package calendar

import (
	"cmp"
	"strings"
	"time"
)

// A Day is what a calendar says of one date.
type Day struct {
	Business bool
	// Name is that of a holiday or an own date, or of a day that is open against the rule. Other days have none.
	Name string
}

// yearDays is indexed by the day of the year.
type yearDays struct {
	business [367]bool
	names    map[int]string
}

// Day describes a date. A holiday that is observed on another day closes both.
func (c *Calendar) Day(day time.Time) Day {
	if c.isPlain() {
		return Day{Business: c.IsBusinessDay(day)}
	}
	year := c.year(day.Year())
	return Day{Business: year.business[day.YearDay()], Name: year.names[day.YearDay()]}
}

// IsBusinessDay reports whether the day is open.
func (c *Calendar) IsBusinessDay(day time.Time) bool {
	if c.isPlain() {
		return !c.WeekendOn(day)[day.Weekday()]
	}
	return c.year(day.Year()).business[day.YearDay()]
}

// Holiday names the holiday or own date that closes a day.
func (c *Calendar) Holiday(day time.Time) (name string, ok bool) {
	found := c.Day(day)
	if found.Business {
		return "", false
	}
	return found.Name, found.Name != ""
}

// WeekendOn returns the weekend that holds on a day. Some countries have changed theirs.
func (c *Calendar) WeekendOn(day time.Time) Weekend {
	switch {
	case c.weekend != nil:
		return *c.weekend
	case c.public != nil:
		return c.public.weekendOn(numberOf(dateOn(day)))
	}
	return usualWeekend
}

// dateOn returns midnight in UTC of the date that a time has in its own zone.
func dateOn(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (c *Calendar) isPlain() bool { return c.public == nil && len(c.spans) == 0 }

func (c *Calendar) year(year int) *yearDays {
	days, ok := c.years.Load(year)
	if !ok {
		days, _ = c.years.LoadOrStore(year, c.workOut(year))
	}
	return days.(*yearDays)
}

func (c *Calendar) workOut(year int) *yearDays {
	days := &yearDays{names: map[int]string{}}
	for day := newYear(year); day.Year() == year; day = day.Add(24 * time.Hour) {
		days.business[day.YearDay()] = !c.WeekendOn(day)[day.Weekday()]
	}
	if c.public != nil {
		c.markPublic(days, year)
	}
	for _, s := range c.spans {
		days.mark(year, s)
		for later := max(1, year-s.to.Year()); s.yearly && later <= year-s.from.Year(); later++ {
			days.mark(year, s.yearsLater(later))
		}
	}
	return days
}

func (c *Calendar) markPublic(days *yearDays, year int) {
	for _, h := range c.public.holidaysIn(year) {
		index := h.day.date().YearDay()
		days.business[index] = false
		// A holiday that is certain makes the day certain.
		if name := days.names[index]; name == "" || isEstimate(name) {
			days.names[index] = h.name
		}
	}
	for _, workday := range c.public.workdays {
		// Those who keep another weekend than the country have nothing to make up.
		date := workday.date()
		if date.Year() == year && c.WeekendOn(date) == c.public.weekendOn(workday) {
			days.business[date.YearDay()] = true
			days.names[date.YearDay()] = "Makes up for a day off"
		}
	}
}

func isEstimate(name string) bool { return strings.HasSuffix(name, estimated+")") }

func (s span) yearsLater(years int) span {
	later := s
	later.from = s.from.AddDate(years, 0, 0)
	later.to = s.to.AddDate(years, 0, 0)
	// 29 February has rolled over into March.
	if later.to.Day() != s.to.Day() {
		later.to = later.to.AddDate(0, 0, -1)
	}
	return later
}

func (d *yearDays) mark(year int, s span) {
	if s.from.Year() > year || s.to.Year() < year {
		return
	}
	first := 1
	if s.from.Year() == year {
		first = s.from.YearDay()
	}
	last := 366
	if s.to.Year() == year {
		last = s.to.YearDay()
	}
	name := cmp.Or(s.name, "Day off")
	if s.open {
		name = cmp.Or(s.name, "Working day")
	}
	for day := first; day <= last; day++ {
		d.business[day] = s.open
		d.names[day] = name
	}
}
