package settings

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
	"belfry/web/site"
)

const stepSettingsPath = "/settings/steps"

func (s *pages) stepSettingsRoutes() {
	s.Get(stepSettingsPath, access.ChangeSettings, s.showStepSettings)
	s.Post(stepSettingsPath, access.ChangeSettings, s.setCommandLimit)
}

func (s *pages) showStepSettings(c echo.Context) error {
	settings, err := s.App.Settings.StepSettings(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.StepSettingsPage(settings))
}

func (s *pages) setCommandLimit(c echo.Context) error {
	err := s.App.Settings.SetCommandLimit(c.Request().Context(), site.Actor(c), site.Field(c, "limit"))
	if problems, ok := site.ProblemsIn(err); ok {
		return s.Render(c, http.StatusUnprocessableEntity, templates.CommandLimitFields(site.Field(c, "limit"), problems.At("limit")))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Command limit saved")
	return site.Redirect(c, stepSettingsPath)
}
