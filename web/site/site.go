// Package site is what every page and route shares: who is asking and whether they may, reading input, and answering.
package site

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

// Config is how a Site is reached and where it reports.
type Config struct {
	Log *slog.Logger
	// BaseURL is the scheme and host that people use. Without it, each request's own are taken.
	BaseURL string
	// TrustedProxies are believed about a client's address and scheme.
	TrustedProxies []netip.Prefix
	// OIDC is nil without single sign-on.
	OIDC *auth.OIDC
	// Worker leaves only /healthz and /metrics.
	Worker bool
}

// A Site is the HTTP handler for pages, assets and the API.
type Site struct {
	App     *app.App
	origins *http.CrossOriginProtection
	Config  Config
	Echo    *echo.Echo
	rules   map[string]*Rule
	// receivers is the paths that Receive has added.
	receivers map[string]bool
}

// New returns a Site without routes.
func New(a *app.App, config Config) (*Site, error) {
	s := &Site{App: a, origins: http.NewCrossOriginProtection(), Config: config, Echo: echo.New(), rules: map[string]*Rule{}}
	s.receivers = map[string]bool{}
	// A proxy may rewrite the Host header, which is what older browsers' Origin is compared with.
	if config.BaseURL != "" {
		if err := s.origins.AddTrustedOrigin(config.BaseURL); err != nil {
			return nil, fmt.Errorf("the base URL: %w", err)
		}
	}
	s.Echo.IPExtractor = clientAddress(config.TrustedProxies)
	s.Echo.HTTPErrorHandler = s.showError
	s.Echo.Pre(middleware.RemoveTrailingSlash())
	s.Echo.Use(
		middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: withStack}),
		s.logRequest,
		secureHeaders,
		middleware.GzipWithConfig(middleware.GzipConfig{Level: 5, MinLength: 1024, Skipper: s.staysUncompressed}),
		s.guard,
		s.actOnce,
	)
	return s, nil
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.Echo.ServeHTTP(w, r) }

// logRequest names the route and not the path, which may hold a one-time link.
func (s *Site) logRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !s.Config.Log.Enabled(c.Request().Context(), slog.LevelDebug) {
			return next(c)
		}
		start := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		s.Config.Log.Debug("request", "method", c.Request().Method, "route", c.Path(), "status", c.Response().Status,
			"took", time.Since(start), "client", c.RealIP(), "actor", Actor(c).Name)
		return nil
	}
}

// staysUncompressed is true for fonts, triggers' addresses and the API's actions. Those answers are short,
// and readying a compressor costs as much as a query.
func (s *Site) staysUncompressed(c echo.Context) bool {
	return s.receivers[c.Path()] || strings.HasSuffix(c.Request().URL.Path, ".woff2") || isAPI(c) && c.Request().Method != http.MethodGet
}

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

// Now is the time that schedules go by.
func (s *Site) Now() time.Time { return s.App.Now() }
