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
	// UploadNotes says what was left out of that file.
	UploadNotes []string
	// CountryChanged says that the weekend was ticked for another country than Country.
	CountryChanged bool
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

// What the pickers call the empty choice.
const (
	NoCalendar = "Monday to Friday"
	NoCountry  = "None"
)

func calendarChoicesURL(withStored bool) string {
	if withStored {
		return "/calendar-choices"
	}
	return "/country-choices"
}

// chosenCalendar names a trigger's calendar, or is "".
func chosenCalendar(v TriggerView) string {
	typed := v.Form.value("calendar")
	if typed == "" || slices.Contains(v.Calendars, v.Trigger.CalendarName()) {
		return typed
	}
	return calendarCountryName(typed)
}

func calendarCountryName(code string) string {
	if country, ok := calendar.FindCountry(code); ok {
		return country.Name
	}
	return cmp.Or(code, NoCountry)
}

func calendarWeekendWords(definition calendar.Definition, now time.Time) string {
	var names []string
	for _, name := range definition.WeekendOn(now) {
		names = append(names, capitalised(name))
	}
	return cmp.Or(strings.Join(names, ", "), "None")
}

// calendarYear is the first and last day of the year that begins today.
func calendarYear(viewer Viewer) (first, last time.Time) {
	year, month, date := viewer.Now.In(viewer.Zone).Date()
	today := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	return today, today.AddDate(1, 0, -1)
}

// calendarCaveats is for the year that begins today. One that says that the data ends comes first.
func calendarCaveats(definition calendar.Definition, viewer Viewer) []calendar.Caveat {
	c, err := calendar.New(definition)
	if err != nil {
		return nil
	}
	return c.Caveats(calendarYear(viewer))
}

// A calendarStretch is consecutive days with one name.
type calendarStretch struct {
	first, last time.Time
	calendar.Day
}

// calendarStretches lists the holidays, own dates and extra working days of the year that begins today.
func calendarStretches(c *calendar.Calendar, viewer Viewer) []calendarStretch {
	first, last := calendarYear(viewer)
	var stretches []calendarStretch
	for date := first; !date.After(last); date = date.AddDate(0, 0, 1) {
		day := c.Day(date)
		switch latest := len(stretches) - 1; {
		case day.Name == "":
		case latest >= 0 && stretches[latest].Day == day && stretches[latest].last.AddDate(0, 0, 1).Equal(date):
			stretches[latest].last = date
		default:
			stretches = append(stretches, calendarStretch{date, date, day})
		}
	}
	return stretches
}

func (s calendarStretch) words(now time.Time) string {
	if s.first.Equal(s.last) {
		return format.Date(s.first, now)
	}
	return format.Date(s.first, now) + " – " + format.Date(s.last, now)
}
