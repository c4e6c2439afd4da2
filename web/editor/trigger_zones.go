package editor

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/zone"
	"belfry/templates"
	"belfry/web/site"
)

const zonesListed = 60

func (s *pages) triggerRoutes() {
	s.Get("/zones", access.Read, s.searchZones)
	s.chainRoutes()
	s.Post("/flows/:slug/reading", access.EditFlow, s.readForTrigger).OnlyReads = site.Always
	s.Post("/new-flow/reading", access.EditFlow, s.readForNewFlow).OnlyReads = site.Always
}

// searchZones answers the timezone picker. Before anything is typed, the browser's zone and UTC come first.
func (s *pages) searchZones(c echo.Context) error {
	query := site.Field(c, "q")
	choices := templates.ZoneChoices{Entries: zone.Search(query, s.Now())}
	// A browser may use an older name, such as Asia/Calcutta, which a search for it resolves.
	if own := zone.Search(site.BrowserZone(c).String(), s.Now()); len(own) > 0 {
		choices.Browser = own[0].Name
	}
	if query == "" {
		place := func(e zone.Entry) int { return -slices.Index([]string{"UTC", choices.Browser}, e.Name) }
		slices.SortStableFunc(choices.Entries, func(a, b zone.Entry) int { return place(a) - place(b) })
	}
	choices.Left = max(len(choices.Entries)-zonesListed, 0)
	choices.Entries = choices.Entries[:len(choices.Entries)-choices.Left]
	return s.Render(c, http.StatusOK, templates.ZoneOptions(choices))
}
