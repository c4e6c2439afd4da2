package settings

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) storageRoutes() {
	s.Get(templates.StoragePath, access.Read, s.showStorage)
	s.Post(templates.StoragePath, access.ChangeSettings, s.setStorage)
}

func (s *pages) showStorage(c echo.Context) error {
	storage, err := s.App.Settings.Storage(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.StoragePage(storage))
}

func (s *pages) setStorage(c echo.Context) error {
	ctx := c.Request().Context()
	form := templates.StorageForm{Budget: site.Field(c, "budget"), DiskSize: site.Field(c, "disk_size")}
	err := s.App.Settings.SetStorage(ctx, site.Actor(c), settings.StorageRequest{Budget: &form.Budget, DiskSize: &form.DiskSize})
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		storage, err := s.App.Settings.Storage(ctx, site.Actor(c))
		if err != nil {
			return err
		}
		return s.Render(c, http.StatusUnprocessableEntity, templates.StorageFields(storage, form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Storage settings saved")
	return site.Redirect(c, templates.StoragePath)
}
