package web

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"belfry/internal/problem"
	"belfry/templates"
)

// render answers with a page or fragments. It buffers them, so a failure never leaves half a page.
func (s *Server) render(c echo.Context, status int, components ...templ.Component) error {
	buffer := templ.GetBuffer()
	defer templ.ReleaseBuffer(buffer)
	ctx := templates.WithViewer(c.Request().Context(), s.viewer(c))
	if err := templ.Join(components...).Render(ctx, buffer); err != nil {
		return fmt.Errorf("render: %w", err)
	}
	return c.HTMLBlob(status, buffer.Bytes())
}

func (s *Server) viewer(c echo.Context) templates.Viewer {
	return templates.Viewer{
		Actor: actor(c), Zone: viewerZone(c), Now: s.now(), Path: c.Request().URL.Path,
		Rights:  s.app.Flows.Rights(c.Request().Context(), actor(c)),
		Banners: func() templates.Banners { return s.banners(c) },
	}
}

// renderForm answers htmx with the form alone and others with its page, as a 422 if there are problems.
func (s *Server) renderForm(c echo.Context, problems problem.List, form, page templ.Component) error {
	status := http.StatusOK
	if len(problems) > 0 {
		status = http.StatusUnprocessableEntity
	}
	if isHTMX(c) {
		return s.render(c, status, form)
	}
	return s.render(c, status, page)
}

func isHTMX(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

// redirect sends the whole window to path, from htmx or a plain request.
func redirect(c echo.Context, path string) error {
	if !isHTMX(c) {
		return c.Redirect(http.StatusSeeOther, path)
	}
	c.Response().Header().Set("HX-Redirect", path)
	return c.NoContent(http.StatusNoContent)
}

// refresh reloads the page from which an htmx request came.
func refresh(c echo.Context) error {
	c.Response().Header().Set("HX-Refresh", "true")
	return c.NoContent(http.StatusNoContent)
}

// toast shows a short message once the answer, or the page that it redirects to, has arrived.
func toast(c echo.Context, format string, args ...any) {
	c.SetCookie(&http.Cookie{
		Name: "belfry_toast", Value: url.PathEscape(fmt.Sprintf(format, args...)),
		Path: "/", MaxAge: 30, SameSite: http.SameSiteLaxMode,
	})
}

// cookie returns the percent-decoded value of a cookie, or "".
func cookie(c echo.Context, name string) string {
	found, err := c.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.PathUnescape(found.Value)
	return value
}
