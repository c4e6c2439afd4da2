package flows

import (
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) flowListRoutes() {
	s.Get("/flows", access.Read, s.listFlows)
	s.Post("/flows", access.Pause, s.changeFlows)
	s.Post("/pause-flows", access.Pause, s.askPauseFlows)
}

func (s *pages) listFlows(c echo.Context) error {
	ctx := c.Request().Context()
	pause, err := s.App.GlobalPause(ctx)
	if err != nil {
		return err
	}
	view := templates.FlowsView{AllPaused: pause.Until != 0, Rights: s.App.Flows.Rights(ctx, site.Actor(c)), Query: history.FlowQuery{
		Search: site.Field(c, "q"), Tag: strings.ToLower(site.Field(c, "tag")), State: strings.ToLower(site.Field(c, "state")),
		Cursor: site.Field(c, "cursor"), TroubleFirst: true, Outcomes: true,
	}}
	page, err := s.App.History.ListFlows(ctx, site.Actor(c), view.Query)
	status, err := site.ListStatus(err, &view.Problems)
	if err != nil {
		return err
	}
	if page != nil {
		view.FlowPage = *page
	}
	if site.IsHTMX(c) && site.Field(c, "live") != "" {
		return s.refreshFlowList(c, status, view)
	}
	if site.IsHTMX(c) {
		c.Response().Header().Set("HX-Replace-Url", view.URL())
		return s.Render(c, status, templates.FlowResults(view))
	}
	if view.Tags, err = s.App.History.Tags(ctx, site.Actor(c)); err != nil {
		return err
	}
	return s.Render(c, status, templates.FlowsPage(view))
}

// refreshFlowList answers an open list's poll.
func (s *pages) refreshFlowList(c echo.Context, status int, view templates.FlowsView) error {
	// The page for no flows at all lacks the filters and buttons.
	if site.Field(c, "live") == templates.LiveFromEmpty && len(view.Flows) > 0 {
		return site.Refresh(c)
	}
	if shown := site.ShownIDs(c); shown != nil {
		if err := s.App.History.HoldFlows(c.Request().Context(), site.Actor(c), &view.FlowPage, shown); err != nil {
			return err
		}
	}
	return s.Render(c, status, templates.FlowResults(view))
}
