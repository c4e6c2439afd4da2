package calendars

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/calendars"
	"belfry/templates"
	"belfry/web/site"
)

// searchCalendars answers the picker of a trigger.
func (s *pages) searchCalendars(c echo.Context) error {
	found, err := s.App.Calendars.Search(c.Request().Context(), site.Actor(c), site.Field(c, "q"))
	if err != nil {
		return err
	}
	return s.renderOptions(c, found, templates.NoCalendar)
}

// searchCountries answers the picker of a calendar's public holidays.
func (s *pages) searchCountries(c echo.Context) error {
	return s.renderOptions(c, calendars.SearchBuiltIn(site.Field(c, "q")), templates.NoCountry)
}

// renderOptions offers the empty choice, under the given name, until something is typed.
func (s *pages) renderOptions(c echo.Context, found calendars.Choices, none string) error {
	if site.Field(c, "q") == "" {
		found.Listed = slices.Insert(found.Listed, 0, calendars.Choice{Name: none})
	}
	return s.Render(c, http.StatusOK, templates.CalendarOptions(found))
}

func (s *pages) listBuiltIn(c echo.Context) error {
	return s.Render(c, http.StatusOK, templates.BuiltInCalendars(calendars.SearchBuiltIn(site.Field(c, "q"))))
}
