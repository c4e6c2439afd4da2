package flows

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/editor"
	"belfry/web/site"
)

func (s *pages) publishSeveralRoutes() {
	s.Post("/publish/review", access.EditFlow, s.reviewSelected).OnlyReads = site.Always
	s.Get("/publish", access.EditFlow, s.showDrafts)
	s.Post("/publish", access.EditFlow, s.publishDrafts)
	s.Get("/import/:id", access.EditFlow, s.showImported)
}

// reviewSelected gives the review of what is selected in the Flows list an address of its own.
func (s *pages) reviewSelected(c echo.Context) error {
	slugs, err := selectedFlows(c)
	if err != nil {
		return err
	}
	return site.Redirect(c, "/publish?"+url.Values{"flow": slugs}.Encode())
}

func (s *pages) showDrafts(c echo.Context) error {
	view := templates.DraftsView{Title: "Review and publish", Changed: site.Field(c, "changed") != "", NextPage: nextImportPage(c)}
	return s.renderDrafts(c, view, slices.Compact(c.QueryParams()["flow"]))
}

func (s *pages) showImported(c echo.Context) error {
	after, _ := strconv.ParseInt(site.Field(c, "after"), 10, 64) // Anything else is the first page.
	slugs, next, err := s.App.Flows.ImportedSlugs(c.Request().Context(), site.Actor(c), c.Param("id"), after)
	if err != nil {
		return err
	}
	view := templates.DraftsView{Title: "Imported flows", Imported: true, NextPage: templates.ImportPosition{ID: c.Param("id"), After: next}}
	return s.renderDrafts(c, view, slugs)
}

func (s *pages) renderDrafts(c echo.Context, view templates.DraftsView, slugs []string) error {
	drafts, err := s.App.Flows.ReviewDrafts(c.Request().Context(), site.Actor(c), slugs)
	if err != nil {
		return err
	}
	for _, draft := range drafts {
		row := templates.DraftRow{
			DraftReview: draft,
			Value:       fmt.Sprintf("%s %d %d", draft.Slug, draft.ID, draft.Revision),
			// Someone else's draft may be unfinished, so it takes a tick of its own.
			Ticked: draft.Ready() && (draft.SavedBy == site.Actor(c).Name || view.Imported && draft.Revision == 1),
		}
		for i := range draft.Draft.Steps {
			step := &draft.Draft.Steps[i]
			row.Steps = append(row.Steps, templates.DraftStep{Step: *step, Detail: editor.StepDetail(step)})
		}
		view.Rows = append(view.Rows, row)
	}
	return s.Render(c, http.StatusOK, templates.DraftsPage(view))
}

func (s *pages) publishDrafts(c echo.Context) error {
	var drafts []authoring.ReviewedDraft
	for _, value := range c.Request().Form["flow"] {
		var draft authoring.ReviewedDraft
		if _, err := fmt.Sscan(value, &draft.Slug, &draft.ID, &draft.Revision); err != nil {
			return problem.New("flow", "Flows are published from their review. Select them in the Flows list.")
		}
		drafts = append(drafts, draft)
	}
	left, err := s.App.Flows.PublishReviewed(c.Request().Context(), site.Actor(c), drafts)
	if err != nil {
		return err
	}
	site.Toast(c, "Published %s", format.Plural(len(drafts)-len(left), "flow"))
	next := nextImportPage(c)
	switch {
	case left != nil:
		query := url.Values{"flow": left, "changed": {"yes"}, "import": {next.ID}, "after": {fmt.Sprint(next.After)}}
		return site.Redirect(c, "/publish?"+query.Encode())
	case next.After != 0:
		return site.Redirect(c, next.URL())
	}
	return site.Redirect(c, "/flows")
}

func nextImportPage(c echo.Context) templates.ImportPosition {
	after, _ := strconv.ParseInt(site.Field(c, "after"), 10, 64) // Without it there is no next page.
	return templates.ImportPosition{ID: site.Field(c, "import"), After: after}
}
