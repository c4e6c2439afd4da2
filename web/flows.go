package web

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/templates"
)

func (s *Server) flowListRoutes() {
	s.get("/flows", auth.Viewer, s.listFlows)
	s.post("/flows", auth.Editor, s.pauseOrResumeFlows)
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

func (s *Server) pauseOrResumeFlows(c echo.Context) error {
	slugs, pause := c.Request().Form["flow"], field(c, "action") == "pause"
	switch {
	case !pause && field(c, "action") != "resume":
		return problem.New("action", "Choose pause or resume.")
	case len(slugs) == 0 || len(slugs) > app.PageSize:
		return problem.New("flow", "Select from 1 to %d flows.", app.PageSize)
	}
	changed := 0
	for _, slug := range slugs {
		done, err := s.setFlowPaused(c, slug, pause)
		if err != nil && !errors.Is(err, app.ErrNotFound) {
			return err
		}
		if done {
			changed++
		}
	}
	message := "Resumed " + format.Plural(changed, "flow")
	if pause {
		message = "Paused " + format.Plural(changed, "flow")
	}
	if rest := len(slugs) - changed; rest > 0 {
		message += "; " + format.Count(rest) + " needed no change"
	}
	toast(c, "%s", message)
	if !isHTMX(c) {
		return redirect(c, "/flows")
	}
	return refresh(c)
}

// setFlowPaused leaves a flow that is already paused with its own note and end.
func (s *Server) setFlowPaused(c echo.Context, slug string, pause bool) (changed bool, err error) {
	ctx := c.Request().Context()
	f, err := s.app.Flow(ctx, actor(c), slug)
	switch {
	case err != nil || pause == (f.Pause.Until != 0):
		return false, err
	case pause:
		err = s.app.Pause(ctx, actor(c), slug, "", app.PauseRequest{})
	default:
		err = s.app.Resume(ctx, actor(c), slug, "")
	}
	return err == nil, err
}
