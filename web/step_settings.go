package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
)

const stepSettingsPath = "/settings/steps"

func (s *Server) stepSettingsRoutes() {
	s.get(stepSettingsPath, access.ChangeSettings, s.showStepSettings)
	s.post(stepSettingsPath, access.ChangeSettings, s.setCommandLimit)
}

func (s *Server) showStepSettings(c echo.Context) error {
	settings, err := s.app.Settings.StepSettings(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.StepSettingsPage(settings))
}

func (s *Server) setCommandLimit(c echo.Context) error {
	err := s.app.Settings.SetCommandLimit(c.Request().Context(), actor(c), field(c, "limit"))
	if problems, ok := problemsIn(err); ok {
		return s.render(c, http.StatusUnprocessableEntity, templates.CommandLimitFields(field(c, "limit"), problems.At("limit")))
	}
	if err != nil {
		return err
	}
	toast(c, "Command limit saved")
	return redirect(c, stepSettingsPath)
}
