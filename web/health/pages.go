// Package health serves /healthz and /metrics, and the banners that tell people the same.
package health

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.healthRoutes()
	p.metricsRoutes()
}
