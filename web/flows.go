package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
)

func (s *Server) flowListRoutes() {
	s.get("/flows", access.Read, s.listFlows)
	s.post("/flows", access.Pause, s.changeFlows)
	s.post("/pause-flows", access.Pause, s.askPauseFlows)
}

func (s *Server) listFlows(c echo.Context) error {
	ctx := c.Request().Context()
	pause, err := s.app.GlobalPause(ctx)
	if err != nil {
		return err
	}
	view := templates.FlowsView{AllPaused: pause.Until != 0, Rights: s.app.Flows.Rights(ctx, actor(c)), Query: history.FlowQuery{
		Search: field(c, "q"), Tag: strings.ToLower(field(c, "tag")), State: strings.ToLower(field(c, "state")),
		Cursor: field(c, "cursor"), TroubleFirst: true, Outcomes: true,
	}}
	page, err := s.app.History.ListFlows(ctx, actor(c), view.Query)
	status, err := listStatus(err, &view.Problems)
	if err != nil {
		return err
	}
	if page != nil {
		view.FlowPage = *page
	}
	if isHTMX(c) && field(c, "live") != "" {
		return s.refreshFlowList(c, status, view)
	}
	if isHTMX(c) {
		c.Response().Header().Set("HX-Replace-Url", view.URL())
		return s.render(c, status, templates.FlowResults(view))
	}
	if view.Tags, err = s.app.History.Tags(ctx, actor(c)); err != nil {
		return err
	}
	return s.render(c, status, templates.FlowsPage(view))
}

// refreshFlowList answers an open list's poll.
func (s *Server) refreshFlowList(c echo.Context, status int, view templates.FlowsView) error {
	// The page for no flows at all lacks the filters and buttons.
	if field(c, "live") == templates.LiveFromEmpty && len(view.Flows) > 0 {
		return refresh(c)
	}
	if shown := shownIDs(c); shown != nil {
		if err := s.app.History.HoldFlows(c.Request().Context(), actor(c), &view.FlowPage, shown); err != nil {
			return err
		}
	}
	return s.render(c, status, templates.FlowResults(view))
}
