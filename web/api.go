package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
	"belfry/web/api"
)

func (s *Server) apiRoutes() {
	spec := api.Mount(s.echo, api.Config{
		App: s.app, Log: s.config.Log,
		Allow: func(method, path string, action access.Action, bodyLimit int64) {
			s.allow(method, path, action).bodyLimit = bodyLimit
		},
		Explain: func(route string, err error) (int, string) {
			status, message := explain(err)
			if status >= http.StatusInternalServerError {
				s.config.Log.Error("request failed", "route", route, "error", err)
			}
			return status, message
		},
	})
	s.get("/api", access.Read, func(c echo.Context) error {
		return s.render(c, http.StatusOK, templates.APIReferencePage(apiReference(spec), s.origin(c)))
	})
}
