package web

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
)

func (s *Server) calendarRoutes() {
	s.get("/calendars", access.Read, s.listCalendars)
	s.get("/calendars/:name", access.Read, s.showCalendar)
	s.post("/calendars/:name/delete", access.EditCalendars, s.deleteCalendar)
	s.get("/new-calendar", access.EditCalendars, s.newCalendar)
	s.post("/calendars", access.EditCalendars, s.saveCalendar)
	s.post("/calendar-check", access.EditCalendars, s.checkCalendar)
	s.post("/calendar-upload", access.EditCalendars, s.addCalendarFile)
}

func (s *Server) listCalendars(c echo.Context) error {
	calendars, err := s.app.Calendars.Calendars(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.CalendarsPage(calendars))
}

func calendarParam(c echo.Context) string {
	name, _ := url.PathUnescape(c.Param("name")) // a broken one names no calendar
	return name
}

func (s *Server) showCalendar(c echo.Context) error {
	found, err := s.app.Calendars.Calendar(c.Request().Context(), actor(c), calendarParam(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.CalendarPage(found, formOfCalendar(found)))
}

func (s *Server) newCalendar(c echo.Context) error {
	blank := calendars.Calendar{Definition: calendar.Definition{Country: field(c, "country")}}
	return s.render(c, http.StatusOK, templates.CalendarPage(blank, formOfCalendar(blank)))
}

func formOfCalendar(c calendars.Calendar) templates.CalendarForm {
	form := templates.CalendarForm{
		Name: c.Name, Revision: c.Revision, Weekend: c.Definition.Weekend, Country: c.Definition.Country,
		Dates: calendar.FormatDates(c.Definition.Dates),
	}
	if form.Weekend == nil {
		form.Weekend = []string{"sat", "sun"}
	}
	readCalendarForm(&form)
	return form
}

func postedCalendar(c echo.Context) templates.CalendarForm {
	form := templates.CalendarForm{
		Name: field(c, "name"), Revision: field(c, "revision"), Country: field(c, "country"), Dates: c.FormValue("dates"),
		// With no day ticked there is no weekend, which nil would not say.
		Weekend: append([]string{}, c.Request().Form["weekend"]...),
	}
	if order := calendar.Order(field(c, "order")); order == calendar.DayFirst || order == calendar.MonthFirst {
		form.Order = order
	}
	return form
}

// readCalendarForm fills in what follows from the typed fields, and returns them as a definition.
func readCalendarForm(form *templates.CalendarForm) calendar.Definition {
	dates, err := calendar.ReadDates(form.Dates, calendar.Unknown)
	if question, ambiguous := errors.AsType[*calendar.AmbiguousError](err); ambiguous {
		if form.Question, err = question, nil; form.Order != calendar.Unknown {
			dates, err = calendar.ReadDates(form.Dates, form.Order)
		}
	}
	form.Problems, _ = problemsIn(err)
	definition := calendar.Definition{Weekend: form.Weekend, Country: form.Country, Dates: dates}
	form.Calendar, err = calendar.New(definition)
	invalid, _ := problemsIn(err)
	form.Problems, form.Entries = append(form.Problems, invalid...), len(dates)
	return definition
}

func (s *Server) checkCalendar(c echo.Context) error {
	form := postedCalendar(c)
	readCalendarForm(&form)
	return s.render(c, http.StatusOK, templates.CalendarChecked(form))
}

func (s *Server) saveCalendar(c echo.Context) error {
	ctx, form := c.Request().Context(), postedCalendar(c)
	definition := readCalendarForm(&form)
	if form.Unanswered() {
		form.Problems.Add("order", "Say how to read this date before saving.")
	}
	if form.Problems != nil {
		return s.render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	saved, err := s.app.Calendars.SaveCalendar(ctx, actor(c), form.Name, definition, form.Revision)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	if errors.Is(err, refusal.ErrConflict) {
		theirs, err := s.app.Calendars.Calendar(ctx, actor(c), form.Name)
		if err != nil {
			return err
		}
		form.Revision, form.Overtaken = theirs.Revision, true
		return s.render(c, http.StatusConflict, templates.CalendarEditor(form))
	}
	if err != nil {
		return err
	}
	toast(c, "Saved %s", saved.Name)
	return redirect(c, templates.CalendarURL(saved.Name))
}

// addCalendarFile adds an ICS file's days to the typed dates, where they can be checked before saving.
func (s *Server) addCalendarFile(c echo.Context) error {
	form := postedCalendar(c)
	file, header, err := c.Request().FormFile("ics")
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "Choose an .ics file to upload.")
	}
	defer func() { _ = file.Close() }()
	entries, err := calendar.ReadICS(file)
	if err != nil {
		readCalendarForm(&form)
		problems, _ := problemsIn(err)
		form.Problems = append(form.Problems, problems...)
		return s.render(c, http.StatusUnprocessableEntity, templates.CalendarEditor(form))
	}
	typed, _ := calendar.ReadDates(form.Dates, form.Order) // mistakes there are shown below
	entries = slices.DeleteFunc(entries, func(e calendar.Entry) bool { return slices.Contains(typed, e) })
	if form.Dates != "" && !strings.HasSuffix(form.Dates, "\n") {
		form.Dates += "\n"
	}
	form.Dates += calendar.FormatDates(entries)
	form.Uploaded = fmt.Sprintf("Added %s from %s. Nothing changes until you save.", format.Plural(len(entries), "line"), header.Filename)
	readCalendarForm(&form)
	return s.render(c, http.StatusOK, templates.CalendarUploaded(form))
}

func (s *Server) deleteCalendar(c echo.Context) error {
	if err := s.app.Calendars.DeleteCalendar(c.Request().Context(), actor(c), calendarParam(c)); err != nil {
		return err
	}
	toast(c, "Deleted %s", calendarParam(c))
	return redirect(c, "/calendars")
}
