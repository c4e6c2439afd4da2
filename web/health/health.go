package health

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) healthRoutes() {
	s.Get("/healthz", access.Enter, s.healthz)
	s.Get("/banners", access.Read, func(c echo.Context) error {
		return s.Render(c, http.StatusOK, templates.BannerStrip(s.Banners(c)))
	})
}

func (s *pages) healthz(c echo.Context) error {
	disk := ""
	if s.App.DiskWarning() != "" {
		disk = "the disk is full, or nearly\n"
	}
	switch health := s.App.Health(); {
	case health.Trouble != "":
		return c.String(http.StatusServiceUnavailable, "the engine "+site.Inability(health.Trouble)+"\n"+disk)
	case !health.Turning:
		return c.String(http.StatusServiceUnavailable, "the engine is starting or stopping\n")
	}
	return c.String(http.StatusOK, "ok\n"+disk)
}
