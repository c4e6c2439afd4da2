package runs

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
	"belfry/web/api"
	"belfry/web/site"
)

func (s *pages) runListRoutes() {
	s.Get("/runs", access.Read, s.listRuns)
	s.Get("/runs.csv", access.Read, func(c echo.Context) error {
		return api.SendRunsCSV(c, s.App, runQuery(c, history.AllTime), s.Config.Log)
	})
}

func runQuery(c echo.Context, defaultRange string) history.RunQuery {
	query := history.RunQuery{
		Flow: site.Field(c, "flow"), Status: strings.ToLower(site.Field(c, "status")), Source: strings.ToLower(site.Field(c, "source")),
		From: site.Field(c, "from"), To: site.Field(c, "to"), Cursor: site.Field(c, "cursor"),
		Zone: site.ViewerZone(c), Loose: true, TriggerZones: site.Field(c, "zone") == "trigger", Shown: site.ShownIDs(c),
	}
	if query.From != "" || query.To != "" {
		defaultRange = history.CustomRange
	}
	query.Range = cmp.Or(strings.ToLower(site.Field(c, "range")), defaultRange)
	if query.Range != history.CustomRange {
		query.From = ""
		query.To = ""
	}
	return query
}

func (s *pages) listRuns(c echo.Context) error {
	view := templates.RunsView{Path: "/runs", Query: runQuery(c, "24h")}
	status, err := s.fillRuns(c, &view)
	if err != nil {
		return err
	}
	if site.IsHTMX(c) {
		return s.renderRunResults(c, status, view)
	}
	return s.Render(c, status, templates.RunsPage(view))
}

func (s *pages) fillRuns(c echo.Context, view *templates.RunsView) (status int, err error) {
	ctx := c.Request().Context()
	view.Page, err = s.App.History.ListRuns(ctx, site.Actor(c), view.Query)
	if err == nil {
		view.Activity, err = s.App.History.Activity(ctx, site.Actor(c), view.Query)
	}
	return site.ListStatus(err, &view.Problems)
}

// renderRunResults answers a poll, or a change of filters, which also goes into the address.
func (s *pages) renderRunResults(c echo.Context, status int, view templates.RunsView) error {
	if c.Request().Header.Get("HX-Source") != "form#run-filters" {
		return s.Render(c, status, templates.RunResults(view))
	}
	c.Response().Header().Set("HX-Replace-Url", view.URL())
	return s.Render(c, status, templates.RunsFiltered(view))
}
