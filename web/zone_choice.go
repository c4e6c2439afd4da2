package web

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/zone"
	"belfry/templates"
)

func (s *Server) viewerZoneRoutes() {
	s.get("/zone", access.Read, s.askViewerZone)
	s.post("/zone", access.Read, s.chooseViewerZone)
	s.get("/zone/names", access.Read, s.listZoneNames)
}

func (s *Server) askViewerZone(c echo.Context) error {
	form := templates.ViewerZoneForm{Chosen: cookie(c, chosenZoneCookie), Browser: browserZone(c).String()}
	return s.render(c, http.StatusOK, templates.ViewerZoneDialog(form))
}

func (s *Server) chooseViewerZone(c echo.Context) error {
	form := templates.ViewerZoneForm{Chosen: field(c, "zone"), Browser: browserZone(c).String()}
	if _, err := zone.Load(form.Chosen); err != nil {
		form.Error = err.Error()
		return s.render(c, http.StatusUnprocessableEntity, templates.ViewerZoneFields(form))
	}
	c.SetCookie(&http.Cookie{
		Name: chosenZoneCookie, Value: url.PathEscape(form.Chosen),
		Path: "/", MaxAge: 365 * 24 * 60 * 60, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return refresh(c)
}

func (s *Server) listZoneNames(c echo.Context) error {
	var options []templates.Option
	for _, entry := range zone.Search("", s.now()) {
		options = append(options, templates.Option{Value: entry.Name})
	}
	return s.render(c, http.StatusOK, templates.Options(options, ""))
}
