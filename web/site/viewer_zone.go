package site

import (
	"cmp"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/zone"
)

const (
	browserZoneCookie = "belfry_browser_zone"
	ChosenZoneCookie  = "belfry_zone"
)

// ViewerZone is the zone in which times are shown: the one chosen, else the browser's, else UTC.
func ViewerZone(c echo.Context) *time.Location {
	return zoneOrUTC(cmp.Or(Cookie(c, ChosenZoneCookie), Cookie(c, browserZoneCookie)))
}

// BrowserZone is the zone that the viewer's browser is set to, or UTC.
func BrowserZone(c echo.Context) *time.Location { return zoneOrUTC(Cookie(c, browserZoneCookie)) }

func zoneOrUTC(name string) *time.Location {
	location, err := zone.Load(name)
	if err != nil {
		return time.UTC
	}
	return location
}
