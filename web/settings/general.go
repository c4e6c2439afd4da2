package settings

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/calendar"
	"belfry/internal/version"
	"belfry/internal/zone"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) settingsRoutes() {
	s.Get("/settings", access.Read, s.showSettings)
	s.Post("/settings/default-zone", access.ChangeSettings, s.setDefaultZone)
	s.Get(site.ReplicasPath, access.Read, s.showReplicas)
}

func (s *pages) showSettings(c echo.Context) error {
	defaultZone, err := s.App.Settings.DefaultZone(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	view := templates.GeneralSettings{
		DefaultZone: defaultZone, Version: version.String(), ZoneData: zone.Version(), HolidayData: string(calendar.CurrentEdition()), Address: s.Origin(c),
	}
	return s.Render(c, http.StatusOK, templates.GeneralSettingsPage(view))
}

func (s *pages) setDefaultZone(c echo.Context) error {
	name := site.Field(c, "zone")
	err := s.App.Settings.SetDefaultZone(c.Request().Context(), site.Actor(c), name)
	if problems, ok := site.ProblemsIn(err); ok {
		return s.Render(c, http.StatusUnprocessableEntity, templates.DefaultZoneFields(name, problems.At("zone")))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Default time zone saved")
	return site.Redirect(c, "/settings")
}

func (s *pages) showReplicas(c echo.Context) error {
	replicas, err := s.App.Replicas(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	if site.IsHTMX(c) {
		return s.Render(c, http.StatusOK, templates.ReplicaList(replicas))
	}
	return s.Render(c, http.StatusOK, templates.ReplicasPage(replicas))
}
