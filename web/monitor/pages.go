// Package monitor is what monitors ask, /healthz and /metrics, and the banners that tell people the same.
package monitor

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.healthRoutes()
	p.metricsRoutes()
}
