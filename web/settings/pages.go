// Package settings is the pages on which admins set up secrets, channels, alerts and defaults.
package settings

import "belfry/web/site"

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	p.alertRoutes()
	p.channelRoutes()
	p.connectionRoutes()
	p.settingsRoutes()
	p.freezeRoutes()
	p.secretRoutes()
	p.stepSettingsRoutes()
	p.storageRoutes()
}
