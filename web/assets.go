package web

import (
	"net/http"
	"path"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/static"
	"belfry/web/site"
)

// The host's own table of types is not used, since it is often wrong or lacks these.
var assetTypes = map[string]string{
	".css":   "text/css; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".svg":   "image/svg+xml",
	".txt":   "text/plain; charset=utf-8",
	".woff2": "font/woff2",
}

func mountAssets(s *site.Site) {
	s.Get("/static/:version/:name", access.Enter, serveAsset)
}

func serveAsset(c echo.Context) error {
	name := c.Param("name")
	content, err := static.Read(name)
	if err != nil {
		return site.ErrNoSuchAddress
	}
	// During an upgrade one replica may be asked for another's version, which must not be cached as such.
	if c.Param("version") == static.Version() {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return c.Blob(http.StatusOK, assetTypes[path.Ext(name)], content)
}
