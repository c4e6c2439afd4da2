package web

import (
	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
)

func (s *Server) routes() {
	s.get("/", access.Enter, func(c echo.Context) error { return redirect(c, homePath) })
	s.assetRoutes()
	s.healthRoutes()
	s.viewerZoneRoutes()
	s.pauseAllRoutes()

	// Authoring a flow.
	s.flowRoutes()

	// Triggers.
	s.triggerRoutes()

	// Flows and runs at a glance.
	s.flowListRoutes()
	s.runListRoutes()
	s.runRoutes()
	s.flowRunsRoutes()
	s.backfillRoutes()
	s.metricsRoutes()

	// Calendars and the timeline.
	s.calendarRoutes()
	s.timelineRoutes()

	// Secrets, channels and alerts.
	s.secretRoutes()
	s.channelRoutes()
	s.alertRoutes()
	s.stepSettingsRoutes()

	// Import and the API.
	s.importRoutes()
	s.apiRoutes()

	// Accounts and settings.
	s.signInRoutes()
	s.oidcRoutes()
	s.accountRoutes()
	s.tokenRoutes()
	s.userRoutes()
	s.auditRoutes()
	s.settingsRoutes()
}
