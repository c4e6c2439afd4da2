package runs

import (
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) timelineRoutes() { s.Get("/timeline", access.Read, s.showTimeline) }

func (s *pages) showTimeline(c echo.Context) error {
	ctx := c.Request().Context()
	view := templates.TimelineView{Query: history.TimelineQuery{
		Span: strings.ToLower(site.Field(c, "span")), From: site.Field(c, "from"), Zone: site.ViewerZone(c),
		Search: site.Field(c, "q"), Tag: strings.ToLower(site.Field(c, "tag")), Cursor: site.Field(c, "cursor"),
	}}
	var err error
	view.Timeline, err = s.App.History.Timeline(ctx, site.Actor(c), view.Query)
	status, err := site.ListStatus(err, &view.Problems)
	if err != nil {
		return err
	}
	if site.IsHTMX(c) {
		c.Response().Header().Set("HX-Replace-Url", view.URL())
		return s.Render(c, status, templates.TimelineResults(view))
	}
	if view.Tags, err = s.App.History.Tags(ctx, site.Actor(c)); err != nil {
		return err
	}
	return s.Render(c, status, templates.TimelinePage(view))
}
