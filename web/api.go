package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/auth"
	"belfry/templates"
	"belfry/web/api"
)

func (s *Server) apiRoutes() {
	spec := api.Mount(s.echo, api.Config{
		App: s.app, Log: s.config.Log,
		Allow: func(method, path string, role auth.Role, bodyLimit int64) {
			s.allow(method, path, role).bodyLimit = bodyLimit
		},
		Explain: func(route string, err error) (int, string) {
			status, message := explain(err)
			if status >= http.StatusInternalServerError {
				s.config.Log.Error("request failed", "route", route, "error", err)
			}
			return status, message
		},
	})
	s.get("/api", auth.Viewer, func(c echo.Context) error {
		return s.render(c, http.StatusOK, templates.APIReferencePage(apiReference(spec), s.origin(c)))
	})
}
