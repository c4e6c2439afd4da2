package calendars

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/calendars"
	"belfry/internal/app/refusal"
	"belfry/internal/calendar"
	"belfry/internal/format"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) calendarRoutes() {
	s.Get("/calendars", access.Read, s.listCalendars)
	s.Get("/calendars/:name", access.Read, s.showCalendar)
	s.Get("/calendar-choices", access.Read, s.searchCalendars)
	s.Get("/country-choices", access.Read, s.searchCountries)
	s.Get("/built-in-calendars", access.Read, s.listBuiltIn)
	s.Post("/calendars/:name/delete", access.EditCalendars, s.deleteCalendar)
	s.Get("/new-calendar", access.EditCalendars, s.newCalendar)
	s.Post("/calendars", access.EditCalendars, s.saveCalendar)
	s.Post("/calendar-check", access.EditCalendars, s.checkCalendar).OnlyReads = site.Always
	s.Post("/calendar-upload", access.EditCalendars, s.addCalendarFile).OnlyReads = site.Always
}

func (s *pages) listCalendars(c echo.Context) error {
	listed, err := s.App.Calendars.Calendars(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.CalendarsPage(listed, calendars.SearchBuiltIn("")))
}

func calendarParam(c echo.Context) string {
	name, _ := url.PathUnescape(c.Param("name")) // a broken one names no calendar
	return name
}

func (s *pages) showCalendar(c echo.Context) error {
	found, err := s.App.Calendars.Calendar(c.Request().Context(), site.Actor(c), calendarParam(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.CalendarPage(found, s.formOfCalendar(found)))
}

func (s *pages) newCalendar(c echo.Context) error {
	blank := calendars.Calendar{Definition: calendar.Definition{Country: site.Field(c, "country")}}
	return s.Render(c, http.StatusOK, templates.CalendarPage(blank, s.formOfCalendar(blank)))
}

func (s *pages) formOfCalendar(c calendars.Calendar) templates.CalendarForm {
	form := templates.CalendarForm{
		Name: c.Name, Revision: c.Revision, Weekend: c.Definition.Weekend, Country: c.Definition.Country,
		Dates: calendar.FormatDates(c.Definition.Dates),
	}
	if form.Weekend == nil {
		form.Weekend = s.weekendOf(form.Country)
	}
	s.readCalendarForm(&form)
	return form
}

func (s *pages) postedCalendar(c echo.Context) templates.CalendarForm {
	form := templates.CalendarForm{
		Name: site.Field(c, "name"), Revision: site.Field(c, "revision"), Country: site.Field(c, "country"), Dates: c.FormValue("dates"),
		// With no day ticked there is no weekend, which nil would not say.
		Weekend: append([]string{}, c.Request().Form["weekend"]...),
	}
	if order := calendar.Order(site.Field(c, "order")); order == calendar.DayFirst || order == calendar.MonthFirst {
		form.Order = order
	}
	// A weekend that nobody has changed follows the country.
	tickedFor := site.Field(c, "weekend_for")
	form.CountryChanged = c.Request().Form.Has("weekend_for") && tickedFor != form.Country
	if form.CountryChanged && slices.Equal(form.Weekend, s.weekendOf(tickedFor)) {
		form.Weekend = s.weekendOf(form.Country)
	}
	return form
}

func (s *pages) weekendOf(country string) []string {
	return calendar.Definition{Country: country}.WeekendOn(s.Now())
}

// readCalendarForm fills in what follows from the typed fields, and returns them as a definition.
func (s *pages) readCalendarForm(form *templates.CalendarForm) calendar.Definition {
	dates, err := calendar.ReadDates(form.Dates, calendar.Unknown)
	if question, ambiguous := errors.AsType[*calendar.AmbiguousError](err); ambiguous {
		form.Question = question
		err = nil
		if form.Order != calendar.Unknown {
			dates, err = calendar.ReadDates(form.Dates, form.Order)
		}
	}
	form.Problems, _ = site.ProblemsIn(err)
	definition := calendar.Definition{Weekend: form.Weekend, Country: form.Country, Dates: dates}
	if form.Country != "" && slices.Equal(form.Weekend, s.weekendOf(form.Country)) {
		// Left out, it stays the country's if that changes.
		definition.Weekend = nil
	}
	form.Calendar, err = calendar.New(definition)
	invalid, _ := site.ProblemsIn(err)
	form.Problems = append(form.Problems, invalid...)
	form.Entries = len(dates)
	return definition
}

func (s *pages) checkCalendar(c echo.Context) error {
	form := s.postedCalendar(c)
	s.readCalendarForm(&form)
	return s.Render(c, http.StatusOK, templates.CalendarChecked(form))
}

func (s *pages) saveCalendar(c echo.Context) error {
	ctx := c.Request().Context()
	form := s.postedCalendar(c)
	definition := s.readCalendarForm(&form)
	if form.Unanswered() {
		form.Problems.Add("order", "Say how to read this date before saving.")
	}
	if form.Problems != nil {
		return s.Render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	saved, err := s.App.Calendars.SaveCalendar(ctx, site.Actor(c), form.Name, definition, form.Revision)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	if errors.Is(err, refusal.ErrConflict) {
		theirs, err := s.App.Calendars.Calendar(ctx, site.Actor(c), form.Name)
		if err != nil {
			return err
		}
		form.Revision = theirs.Revision
		form.Overtaken = true
		return s.Render(c, http.StatusConflict, templates.CalendarEditor(form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Saved %s", saved.Name)
	return site.Redirect(c, templates.CalendarURL(saved.Name))
}

// addCalendarFile adds an ICS file's days to the typed dates, where they can be checked before saving.
func (s *pages) addCalendarFile(c echo.Context) error {
	form := s.postedCalendar(c)
	file, header, err := c.Request().FormFile("ics")
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "Choose an .ics file to upload.")
	}
	defer func() { _ = file.Close() }()
	read, err := calendar.ReadICS(file, s.Now())
	if err != nil {
		s.readCalendarForm(&form)
		problems, _ := site.ProblemsIn(err)
		form.Problems = append(form.Problems, problems...)
		return s.Render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	typed, _ := calendar.ReadDates(form.Dates, form.Order) // mistakes there are shown below
	entries := slices.DeleteFunc(read.Entries, func(e calendar.Entry) bool { return slices.Contains(typed, e) })
	if form.Dates != "" && !strings.HasSuffix(form.Dates, "\n") {
		form.Dates += "\n"
	}
	form.Dates += calendar.FormatDates(entries)
	form.Uploaded = fmt.Sprintf("Added %s from %s. Nothing changes until you save.", format.Plural(len(entries), "line"), header.Filename)
	form.UploadNotes = read.Notes
	s.readCalendarForm(&form)
	return s.Render(c, http.StatusOK, templates.CalendarUploaded(form))
}

func (s *pages) deleteCalendar(c echo.Context) error {
	if err := s.App.Calendars.DeleteCalendar(c.Request().Context(), site.Actor(c), calendarParam(c)); err != nil {
		return err
	}
	site.Toast(c, "Deleted %s", calendarParam(c))
	return site.Redirect(c, "/calendars")
}
