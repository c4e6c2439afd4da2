// Package flows is the pages for many flows at once: the list, importing, and publishing or pausing together.
package flows

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.importRoutes()
	p.flowListRoutes()
	p.pauseAllRoutes()
}
