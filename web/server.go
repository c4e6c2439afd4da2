// Package web serves Belfry's pages and, through web/api, its JSON API.
package web

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

// Config is how a Server is reached and where it reports.
type Config struct {
	Log *slog.Logger
	Now func() time.Time
}

// A Server is the HTTP handler for pages, assets and the API.
type Server struct {
	config Config
	echo   *echo.Echo
	rules  map[string]*rule
}

// New returns a server with every route registered.
func New(config Config) *Server {
	s := &Server{config: config, echo: echo.New(), rules: map[string]*rule{}}
	s.echo.HTTPErrorHandler = s.showError
	s.echo.Use(
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		secureHeaders,
		middleware.GzipWithConfig(middleware.GzipConfig{Level: 5, MinLength: 1024, Skipper: isFont}),
		s.guard,
	)
	s.routes()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

func isFont(c echo.Context) bool { return strings.HasSuffix(c.Request().URL.Path, ".woff2") }

func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy",
			"default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		return next(c)
	}
}

func (s *Server) now() time.Time { return s.config.Now() }
