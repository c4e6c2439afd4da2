package site

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"belfry/internal/problem"
	"belfry/templates"
)

// Render answers with a page or fragments. It buffers them, so a failure never leaves half a page.
func (s *Site) Render(c echo.Context, status int, components ...templ.Component) error {
	buffer := templ.GetBuffer()
	defer templ.ReleaseBuffer(buffer)
	ctx := templates.WithViewer(c.Request().Context(), s.viewer(c))
	if err := templ.Join(components...).Render(ctx, buffer); err != nil {
		return fmt.Errorf("render: %w", err)
	}
	return c.HTMLBlob(status, buffer.Bytes())
}

func (s *Site) viewer(c echo.Context) templates.Viewer {
	return templates.Viewer{
		Actor: Actor(c), Zone: ViewerZone(c), Now: s.Now(), Path: c.Request().URL.Path,
		Rights:  s.App.Flows.Rights(c.Request().Context(), Actor(c)),
		Banners: func() templates.Banners { return s.Banners(c) },
	}
}

// RenderForm answers htmx with the form alone and others with its page, as a 422 if there are problems.
func (s *Site) RenderForm(c echo.Context, problems problem.List, form, page templ.Component) error {
	status := http.StatusOK
	if len(problems) > 0 {
		status = http.StatusUnprocessableEntity
	}
	if IsHTMX(c) {
		return s.Render(c, status, form)
	}
	return s.Render(c, status, page)
}

// IsHTMX reports whether the request wants a fragment.
func IsHTMX(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

// Redirect sends the whole window to path, from htmx or a plain request.
func Redirect(c echo.Context, path string) error {
	if !IsHTMX(c) {
		return c.Redirect(http.StatusSeeOther, path)
	}
	c.Response().Header().Set("HX-Redirect", path)
	return c.NoContent(http.StatusNoContent)
}

// Refresh reloads the page from which an htmx request came.
func Refresh(c echo.Context) error {
	c.Response().Header().Set("HX-Refresh", "true")
	return c.NoContent(http.StatusNoContent)
}

// Toast shows a short message once the answer, or the page that it redirects to, has arrived.
func Toast(c echo.Context, format string, args ...any) {
	c.SetCookie(&http.Cookie{
		Name: "belfry_toast", Value: url.PathEscape(fmt.Sprintf(format, args...)),
		Path: "/", MaxAge: 30, SameSite: http.SameSiteLaxMode,
	})
}

// Cookie returns the percent-decoded value of a cookie, or "".
func Cookie(c echo.Context, name string) string {
	found, err := c.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.PathUnescape(found.Value)
	return value
}
