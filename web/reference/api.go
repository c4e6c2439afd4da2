package reference

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/templates"
	"belfry/web/api"
	"belfry/web/site"
)

func (s *pages) apiRoutes() {
	spec := api.Mount(s.Echo, api.Config{
		App: s.App, Log: s.Config.Log, Origin: s.Origin,
		Allow: func(method, path string, stated api.Rule) {
			rule := s.Allow(method, path, stated.Action)
			rule.BodyLimit = stated.BodyLimit
			rule.OnlyReads = stated.OnlyReads
			rule.Narrowing = stated.Narrowing
			rule.OwnKeys = stated.OwnKeys
		},
		Explain: func(route string, err error) (int, string) {
			status, message := site.Explain(err)
			if status >= http.StatusInternalServerError {
				s.Config.Log.Error("request failed", "route", route, "error", err)
			}
			return status, message
		},
	})
	s.Get("/api", access.Read, func(c echo.Context) error {
		return s.Render(c, http.StatusOK, templates.APIReferencePage(apiReference(spec), s.Origin(c)))
	})
}
