package web

import (
	"cmp"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/zone"
)

const (
	browserZoneCookie = "belfry_browser_zone"
	chosenZoneCookie  = "belfry_zone"
)

// viewerZone is the zone in which times are shown: the one chosen, else the browser's, else UTC.
func viewerZone(c echo.Context) *time.Location {
	return zoneOrUTC(cmp.Or(cookie(c, chosenZoneCookie), cookie(c, browserZoneCookie)))
}

// browserZone is the zone that the viewer's browser is set to, or UTC.
func browserZone(c echo.Context) *time.Location { return zoneOrUTC(cookie(c, browserZoneCookie)) }

func zoneOrUTC(name string) *time.Location {
	location, err := zone.Load(name)
	if err != nil {
		return time.UTC
	}
	return location
}
