package site

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
)

// Receive adds a route at which other programs reach a trigger. The secret in its path is the only credential,
// so a request may come from any site. The handler gets the body and the query as they were sent,
// and errors are answered in JSON. With a bodyLimit of 0, the handler must bound its own reading.
func (s *Site) Receive(path string, bodyLimit int64, handler echo.HandlerFunc, methods ...string) {
	for _, method := range methods {
		s.Echo.Add(method, path, handler)
		s.Allow(method, path, access.Enter).BodyLimit = bodyLimit
	}
	s.receivers[path] = true
}

// limitBody makes reading past a limit fail with an http.MaxBytesError.
func limitBody(c echo.Context, limit int64) {
	if limit > 0 {
		c.Request().Body = http.MaxBytesReader(c.Response().Writer, c.Request().Body, limit)
	}
}
