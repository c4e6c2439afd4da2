package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/templates"
)

func (s *Server) flowListRoutes() {
	s.get("/flows", auth.Viewer, s.listFlows)
	s.post("/flows", auth.Editor, s.changeFlows)
}

func (s *Server) listFlows(c echo.Context) error {
	ctx := c.Request().Context()
	pause, err := s.app.GlobalPause(ctx)
	if err != nil {
		return err
	}
	view := templates.FlowsView{AllPaused: pause.Until != 0, Query: app.FlowQuery{
		Search: field(c, "q"), Tag: strings.ToLower(field(c, "tag")), State: strings.ToLower(field(c, "state")),
		Cursor: field(c, "cursor"), TroubleFirst: true, Outcomes: true,
	}}
	if shown := shownIDs(c); shown != nil {
		if view.Flows, err = s.app.RefreshFlows(ctx, actor(c), shown); err != nil {
			return err
		}
		return s.render(c, http.StatusOK, templates.FlowsTable(view))
	}
	page, err := s.app.ListFlows(ctx, actor(c), view.Query)
	status, err := listStatus(err, &view.Problems)
	if err != nil {
		return err
	}
	if page != nil {
		view.FlowPage = *page
	}
	if isHTMX(c) {
		c.Response().Header().Set("HX-Replace-Url", view.URL())
		return s.render(c, status, templates.FlowResults(view))
	}
	if view.Tags, err = s.app.Tags(ctx, actor(c)); err != nil {
		return err
	}
	return s.render(c, status, templates.FlowsPage(view))
}

// listStatus keeps what is wrong with a list's filters for the page to show, and passes other errors on.
func listStatus(err error, problems *problem.List) (int, error) {
	if found, ok := problemsIn(err); ok {
		*problems = found
		return http.StatusUnprocessableEntity, nil
	}
	return http.StatusOK, err
}

// shownIDs returns the rows that a list asks to have refreshed in place.
func shownIDs(c echo.Context) (ids []int64) {
	if !isHTMX(c) {
		return nil
	}
	for text := range strings.SplitSeq(field(c, "shown"), ",") {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
