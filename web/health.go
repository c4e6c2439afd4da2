package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
)

func (s *Server) healthRoutes() {
	s.get("/healthz", access.Enter, s.healthz)
	s.get("/banners", access.Read, func(c echo.Context) error {
		return s.render(c, http.StatusOK, templates.BannerStrip(s.banners(c)))
	})
}

func (s *Server) healthz(c echo.Context) error {
	switch health := s.app.Health(); {
	case health.Trouble != "":
		return c.String(http.StatusServiceUnavailable, "the engine "+inability(health.Trouble)+"\n")
	case !health.Turning:
		return c.String(http.StatusServiceUnavailable, "the engine is starting or stopping\n")
	}
	return c.String(http.StatusOK, "ok\n")
}
