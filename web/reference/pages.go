// Package reference mounts the JSON API, and serves its reference page.
package reference

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.apiRoutes()
}
