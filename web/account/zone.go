package account

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/zone"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) viewerZoneRoutes() {
	s.Get("/zone", access.Read, s.askViewerZone)
	s.Post("/zone", access.Read, s.chooseViewerZone)
	s.Get("/zone/names", access.Read, s.listZoneNames)
}

func (s *pages) askViewerZone(c echo.Context) error {
	form := templates.ViewerZoneForm{Chosen: site.Cookie(c, site.ChosenZoneCookie), Browser: site.BrowserZone(c).String()}
	return s.Render(c, http.StatusOK, templates.ViewerZoneDialog(form))
}

func (s *pages) chooseViewerZone(c echo.Context) error {
	form := templates.ViewerZoneForm{Chosen: site.Field(c, "zone"), Browser: site.BrowserZone(c).String()}
	if _, err := zone.Load(form.Chosen); err != nil {
		form.Error = err.Error()
		return s.Render(c, http.StatusUnprocessableEntity, templates.ViewerZoneFields(form))
	}
	c.SetCookie(&http.Cookie{
		Name: site.ChosenZoneCookie, Value: url.PathEscape(form.Chosen),
		Path: "/", MaxAge: 365 * 24 * 60 * 60, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return site.Refresh(c)
}

func (s *pages) listZoneNames(c echo.Context) error {
	var options []templates.Option
	for _, entry := range zone.Search("", s.Now()) {
		options = append(options, templates.Option{Value: entry.Name})
	}
	return s.Render(c, http.StatusOK, templates.Options(options, ""))
}
