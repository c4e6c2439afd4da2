package web

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
	"belfry/web/api"
)

func (s *Server) runListRoutes() {
	s.get("/runs", access.Read, s.listRuns)
	s.get("/runs.csv", access.Read, func(c echo.Context) error {
		return api.SendRunsCSV(c, s.app, runQuery(c, history.AllTime), s.config.Log)
	})
}

func runQuery(c echo.Context, defaultRange string) history.RunQuery {
	query := history.RunQuery{
		Flow: field(c, "flow"), Status: strings.ToLower(field(c, "status")), Source: strings.ToLower(field(c, "source")),
		From: field(c, "from"), To: field(c, "to"), Cursor: field(c, "cursor"),
		Zone: viewerZone(c), Loose: true, TriggerZones: field(c, "zone") == "trigger", Shown: shownIDs(c),
	}
	if query.From != "" || query.To != "" {
		defaultRange = history.CustomRange
	}
	if query.Range = cmp.Or(strings.ToLower(field(c, "range")), defaultRange); query.Range != history.CustomRange {
		query.From, query.To = "", ""
	}
	return query
}

func (s *Server) listRuns(c echo.Context) error {
	view := templates.RunsView{Path: "/runs", Query: runQuery(c, "24h")}
	status, err := s.fillRuns(c, &view)
	if err != nil {
		return err
	}
	if isHTMX(c) {
		return s.renderRunResults(c, status, view)
	}
	return s.render(c, status, templates.RunsPage(view))
}

func (s *Server) fillRuns(c echo.Context, view *templates.RunsView) (status int, err error) {
	ctx := c.Request().Context()
	if view.Page, err = s.app.History.ListRuns(ctx, actor(c), view.Query); err == nil {
		view.Activity, err = s.app.History.Activity(ctx, actor(c), view.Query)
	}
	return listStatus(err, &view.Problems)
}

// renderRunResults answers a poll, or a change of filters, which also goes into the address.
func (s *Server) renderRunResults(c echo.Context, status int, view templates.RunsView) error {
	if c.Request().Header.Get("HX-Source") != "form#run-filters" {
		return s.render(c, status, templates.RunResults(view))
	}
	c.Response().Header().Set("HX-Replace-Url", view.URL())
	return s.render(c, status, templates.RunsFiltered(view))
}
