package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/version"
	"belfry/internal/zone"
	"belfry/templates"
)

func (s *Server) settingsRoutes() {
	s.get("/settings", access.Read, s.showSettings)
	s.post("/settings/default-zone", access.ChangeSettings, s.setDefaultZone)
	s.get(replicasPath, access.Read, s.showReplicas)
}

func (s *Server) showSettings(c echo.Context) error {
	defaultZone, err := s.app.Settings.DefaultZone(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	view := templates.GeneralSettings{DefaultZone: defaultZone, Version: version.String(), ZoneData: zone.Version(), Address: s.origin(c)}
	return s.render(c, http.StatusOK, templates.GeneralSettingsPage(view))
}

func (s *Server) setDefaultZone(c echo.Context) error {
	name := field(c, "zone")
	err := s.app.Settings.SetDefaultZone(c.Request().Context(), actor(c), name)
	if problems, ok := problemsIn(err); ok {
		return s.render(c, http.StatusUnprocessableEntity, templates.DefaultZoneFields(name, problems.At("zone")))
	}
	if err != nil {
		return err
	}
	toast(c, "Default time zone saved")
	return redirect(c, "/settings")
}

func (s *Server) showReplicas(c echo.Context) error {
	replicas, err := s.app.Replicas(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	if isHTMX(c) {
		return s.render(c, http.StatusOK, templates.ReplicaList(replicas))
	}
	return s.render(c, http.StatusOK, templates.ReplicasPage(replicas))
}
