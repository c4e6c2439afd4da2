package web

import (
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/templates"
)

func (s *Server) flowRunsRoutes() { s.get("/flows/:slug/runs", access.Read, s.showFlowRuns) }

func (s *Server) showFlowRuns(c echo.Context) error {
	ctx := c.Request().Context()
	f, err := s.app.Flows.Flow(ctx, actor(c), c.Param("slug"))
	if err != nil {
		return err
	}
	view := templates.FlowRunsView{Flow: f, RunsView: templates.RunsView{
		Path: "/flows/" + f.Slug + "/runs", OneFlow: true, Query: runQuery(c, suitableRange(f, s.now())),
	}}
	view.Query.Flow = f.Slug
	status, err := s.fillRuns(c, &view.RunsView)
	if err != nil {
		return err
	}
	if isHTMX(c) {
		return s.renderRunResults(c, status, view.RunsView)
	}
	if view.Overruns, err = s.app.History.Overruns(ctx, actor(c), f); err != nil {
		return err
	}
	if view.Backfills, err = s.app.History.BackfillsUnderWay(ctx, actor(c), f); err != nil {
		return err
	}
	return s.renderFlowTab(c, "runs", templates.FlowRunsTab(view))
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
