// Package web serves Belfry's pages and, through web/api, its JSON API.
package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"belfry/internal/app"
	"belfry/internal/auth"
)

// Config is how a Server is reached and where it reports.
type Config struct {
	Log *slog.Logger
	// BaseURL is the scheme and host that people use. Without it, each request's own are taken.
	BaseURL string
	// TrustedProxies are believed about a client's address and scheme.
	TrustedProxies []netip.Prefix
	// OIDC is nil without single sign-on.
	OIDC *auth.OIDC
	// Worker leaves only the routes that monitors use.
	Worker bool
}

// A Server is the HTTP handler for pages, assets and the API.
type Server struct {
	app     *app.App
	origins *http.CrossOriginProtection
	config  Config
	echo    *echo.Echo
	rules   map[string]*rule
}

// New returns a server with every route registered.
func New(a *app.App, config Config) (*Server, error) {
	s := &Server{app: a, origins: http.NewCrossOriginProtection(), config: config, echo: echo.New(), rules: map[string]*rule{}}
	// A proxy may rewrite the Host header, which is what older browsers' Origin is compared with.
	if config.BaseURL != "" {
		if err := s.origins.AddTrustedOrigin(config.BaseURL); err != nil {
			return nil, fmt.Errorf("the base URL: %w", err)
		}
	}
	s.echo.IPExtractor = clientAddress(config.TrustedProxies)
	s.echo.HTTPErrorHandler = s.showError
	s.echo.Pre(middleware.RemoveTrailingSlash())
	s.echo.Use(
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		s.logRequest,
		secureHeaders,
		middleware.GzipWithConfig(middleware.GzipConfig{Level: 5, MinLength: 1024, Skipper: isFont}),
		s.guard,
		s.actOnce,
	)
	s.routes()
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

// logRequest names the route and not the path, which may hold a one-time link.
func (s *Server) logRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !s.config.Log.Enabled(c.Request().Context(), slog.LevelDebug) {
			return next(c)
		}
		start := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		s.config.Log.Debug("request", "method", c.Request().Method, "route", c.Path(), "status", c.Response().Status,
			"took", time.Since(start), "client", c.RealIP(), "actor", actor(c).Name)
		return nil
	}
}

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

func (s *Server) now() time.Time { return s.app.Now() }
