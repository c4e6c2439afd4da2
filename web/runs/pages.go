// Package runs is the pages of what ran and will run: the runs list, one run, backfills and the timeline.
package runs

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.backfillRoutes()
	p.flowRunsRoutes()
	p.runFormRoutes()
	p.runListRoutes()
	p.runRoutes()
	p.timelineRoutes()
}
