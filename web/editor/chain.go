package editor

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/format"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) chainRoutes() {
	s.Get("/flows/:slug/chain", access.Read, s.showChain)
	s.Get("/flows/:slug/others", access.Read, s.searchFlows)
}

// showChain answers a banner that refreshes itself. One whose flow has been deleted goes without a word.
func (s *pages) showChain(c echo.Context) error {
	chain, err := s.App.History.Chain(c.Request().Context(), site.Actor(c), c.Param("slug"))
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ChainBanner(c.Param("slug"), chain))
}

// searchFlows answers the picker of flows to follow. It leaves out the one that is being edited.
func (s *pages) searchFlows(c echo.Context) error {
	page, err := s.App.History.ListFlows(c.Request().Context(), site.Actor(c), history.FlowQuery{Search: site.Field(c, "q")})
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(page.Flows, func(f history.ListedFlow) bool { return f.Slug == c.Param("slug") })
	return s.Render(c, http.StatusOK, templates.FlowOptions(others, page.NextCursor != ""))
}

// followersWarning goes on from what deleting the flow does, and is "" if nothing follows it.
func (r *flowRequest) followersWarning() (string, error) {
	chain, err := r.App.History.Chain(r.ctx, r.who, r.flow.Slug)
	var names []string
	for _, follower := range chain.Followers {
		names = append(names, follower.Name)
	}
	if len(names) == 0 {
		return "", err
	}
	return " It is followed by " + format.Joined(names, "and") + ", which will wait for it in vain.", err
}
