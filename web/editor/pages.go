// Package editor is a flow's page: the canvas, the panels, the YAML and versions tabs, and New flow.
package editor

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.flowRoutes()
	p.triggerRoutes()
}
