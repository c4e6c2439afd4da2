package templates

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/calendars"
	"belfry/internal/calendar"
	"belfry/internal/format"
	"belfry/internal/problem"
)

// A CalendarForm is a calendar as it is typed, with what follows from that.
type CalendarForm struct {
	Name, Revision, Country, Dates string
	Weekend                        []string
	Order                          calendar.Order

	// Calendar is nil while the weekend or the country is wrong.
	Calendar *calendar.Calendar
	Entries  int
	// Question is the first date that reads both ways, whether or not Order answers it.
	Question *calendar.AmbiguousError
	Problems problem.List
	// Overtaken says that someone else saved first, and Uploaded what a file added.
	Overtaken bool
	Uploaded  string
}

// Unanswered reports whether a date cannot be read until the order of day and month is chosen.
func (f CalendarForm) Unanswered() bool { return f.Question != nil && f.Order == calendar.Unknown }

func (f CalendarForm) isNew() bool { return f.Revision == calendars.NewCalendar }

func (f CalendarForm) isWeekend(day time.Weekday) bool {
	return slices.ContainsFunc(f.Weekend, func(name string) bool {
		named, ok := calendar.Weekday(name)
		return ok && named == day
	})
}

// dateProblems lists the first few mistakes among the dates.
func (f CalendarForm) dateProblems() string {
	const shown = 3
	var lines []string
	problems := f.Problems.Within("dates")
	for _, p := range problems[:min(len(problems), shown)] {
		p.Path = ""
		lines = append(lines, capitalised(p.String())+".")
	}
	if len(problems) > shown {
		lines = append(lines, "There are mistakes on "+format.Plural(len(problems)-shown, "more line")+".")
	}
	return strings.Join(lines, " ")
}

// CalendarURL is the address of a calendar's page.
func CalendarURL(name string) string { return "/calendars/" + url.PathEscape(name) }

var calendarWeek = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday}

func calendarCountries() []Option {
	options := []Option{{"", "None"}}
	for _, country := range calendar.Countries() {
		options = append(options, Option{country.Code, country.Name})
	}
	return options
}

func calendarCountryName(code string) string {
	if country, ok := calendar.FindCountry(code); ok {
		return country.Name
	}
	return cmp.Or(code, format.None)
}

func calendarWeekendWords(definition calendar.Definition) string {
	c, err := calendar.New(calendar.Definition{Weekend: definition.Weekend})
	var names []string
	for _, day := range calendarWeek {
		if err == nil && c.WeekendOn(time.Time{})[day] {
			names = append(names, day.String()[:3])
		}
	}
	return cmp.Or(strings.Join(names, ", "), "None")
}

// A calendarClosure is consecutive days off with one name.
type calendarClosure struct {
	first, last time.Time
	name        string
}

// calendarClosures lists the holidays and own dates of the year that begins today.
func calendarClosures(c *calendar.Calendar, viewer Viewer) []calendarClosure {
	year, month, date := viewer.Now.In(viewer.Zone).Date()
	today := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	var closures []calendarClosure
	for day := today; day.Before(today.AddDate(1, 0, 0)); day = day.AddDate(0, 0, 1) {
		name, closed := c.Holiday(day)
		switch last := len(closures) - 1; {
		case !closed:
		case last >= 0 && closures[last].name == name && closures[last].last.AddDate(0, 0, 1).Equal(day):
			closures[last].last = day
		default:
			closures = append(closures, calendarClosure{day, day, name})
		}
	}
	return closures
}

func (c calendarClosure) words(now time.Time) string {
	if c.first.Equal(c.last) {
		return format.Date(c.first, now)
	}
	return format.Date(c.first, now) + " – " + format.Date(c.last, now)
}
