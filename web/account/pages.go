// Package account is signing in, and the pages for users, tokens and the audit log.
package account

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.accountRoutes()
	p.auditRoutes()
	p.signInRoutes()
	p.oidcRoutes()
	p.tokenRoutes()
	p.userRoutes()
	p.viewerZoneRoutes()
}
