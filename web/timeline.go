package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
)

func (s *Server) timelineRoutes() { s.get("/timeline", access.Read, s.showTimeline) }

func (s *Server) showTimeline(c echo.Context) error {
	ctx := c.Request().Context()
	view := templates.TimelineView{Query: history.TimelineQuery{
		Span: strings.ToLower(field(c, "span")), From: field(c, "from"), Zone: viewerZone(c),
		Search: field(c, "q"), Tag: strings.ToLower(field(c, "tag")), Cursor: field(c, "cursor"),
	}}
	var err error
	view.Timeline, err = s.app.History.Timeline(ctx, actor(c), view.Query)
	status, err := listStatus(err, &view.Problems)
	if err != nil {
		return err
	}
	if isHTMX(c) {
		c.Response().Header().Set("HX-Replace-Url", view.URL())
		return s.render(c, status, templates.TimelineResults(view))
	}
	if view.Tags, err = s.app.History.Tags(ctx, actor(c)); err != nil {
		return err
	}
	return s.render(c, status, templates.TimelinePage(view))
}
