package runs

import (
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/templates"
	"belfry/web/editor"
	"belfry/web/site"
)

func (s *pages) flowRunsRoutes() { s.Get("/flows/:slug/runs", access.Read, s.showFlowRuns) }

func (s *pages) showFlowRuns(c echo.Context) error {
	ctx := c.Request().Context()
	f, err := s.App.Flows.Flow(ctx, site.Actor(c), c.Param("slug"))
	if err != nil {
		return err
	}
	view := templates.FlowRunsView{Flow: f, RunsView: templates.RunsView{
		Path: "/flows/" + f.Slug + "/runs", OneFlow: true, Query: runQuery(c, suitableRange(f, s.Now())),
	}}
	view.Query.Flow = f.Slug
	status, err := s.fillRuns(c, &view.RunsView)
	if err != nil {
		return err
	}
	if site.IsHTMX(c) {
		return s.renderRunResults(c, status, view.RunsView)
	}
	if view.Overruns, err = s.App.History.Overruns(ctx, site.Actor(c), f); err != nil {
		return err
	}
	if view.Backfills, err = s.App.History.BackfillsUnderWay(ctx, site.Actor(c), f); err != nil {
		return err
	}
	return editor.RenderFlowTab(s.Site, c, "runs", templates.FlowRunsTab(view))
}

// suitableRange is a day for a flow that fires at least hourly, and a month for any other.
func suitableRange(f authoring.Flow, now time.Time) string {
	for _, trigger := range f.Triggers {
		if trigger.NextAt != 0 && trigger.NextAt.Time().Sub(now) <= time.Hour && now.Sub(trigger.LastFireAt.Time()) <= time.Hour {
			return "24h"
		}
	}
	return "30d"
}
