// Package calendars is the calendars' pages.
package calendars

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.calendarRoutes()
}
