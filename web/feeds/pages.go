// Package feeds serves planned runs to calendar programs, and has the page on which feeds are made and revoked.
package feeds

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

type pages struct{ *site.Site }

// Mount adds the package's routes to a site.
func Mount(s *site.Site) {
	p := &pages{s}
	s.Get(account.FeedPrefix+":file", access.Enter, p.serveFeed)
	s.Get("/settings/feeds", access.ManageOwnAccount, p.showFeeds)
	s.Get("/settings/feeds/new", access.ManageOwnAccount, p.askFeed)
	s.Post("/settings/feeds", access.ManageOwnAccount, p.createFeed)
	s.Post("/settings/feeds/:id/revoke", access.ManageOwnAccount, p.revokeFeed)
}

func (s *pages) serveFeed(c echo.Context) error {
	ctx := c.Request().Context()
	scope, maker, err := s.App.Accounts.OpenFeed(ctx, strings.TrimSuffix(c.Param("file"), account.FeedSuffix))
	if err != nil {
		return err
	}
	agenda, err := s.App.History.Agenda(ctx, maker, scope.Flow, scope.Tag)
	if err != nil {
		return err
	}
	c.Response().Header().Set("X-Robots-Tag", "noindex")
	return c.Blob(http.StatusOK, "text/calendar; charset=utf-8", []byte(iCalendar(agenda, scope, s.Origin(c), s.Now())))
}

func (s *pages) showFeeds(c echo.Context) error {
	feeds, err := s.App.Accounts.Feeds(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.FeedsPage(feeds))
}

// formOf reads the dialog's fields, or those with which a link opens it.
func formOf(c echo.Context) templates.FeedForm {
	form := templates.FeedForm{Shows: c.FormValue("shows"), Flow: strings.TrimSpace(c.FormValue("flow")), Tag: strings.TrimSpace(c.FormValue("tag"))}
	switch {
	case form.Shows != "":
	case form.Flow != "":
		form.Shows = "flow"
	case form.Tag != "":
		form.Shows = "tag"
	default:
		form.Shows = "all"
	}
	return form
}

func (s *pages) askFeed(c echo.Context) error {
	return s.Render(c, http.StatusOK, templates.FeedDialog(formOf(c)))
}

func scopeOf(form templates.FeedForm) (account.FeedScope, error) {
	switch {
	case form.Shows == "all":
		return account.FeedScope{}, nil
	case form.Shows == "flow" && form.Flow != "":
		return account.FeedScope{Flow: form.Flow}, nil
	case form.Shows == "tag" && form.Tag != "":
		return account.FeedScope{Tag: form.Tag}, nil
	case form.Shows == "tag":
		return account.FeedScope{}, problem.New("tag", "name a tag")
	}
	return account.FeedScope{}, problem.New("flow", "name a flow")
}

func (s *pages) createFeed(c echo.Context) error {
	ctx := c.Request().Context()
	form := formOf(c)
	var made *account.NewFeed
	scope, err := scopeOf(form)
	if err == nil {
		made, err = s.App.Accounts.CreateFeed(ctx, site.Actor(c), scope)
	}
	if problems, invalid := site.ProblemsIn(err); invalid {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.FeedFields(form))
	}
	if err != nil {
		return err
	}
	feeds, err := s.App.Accounts.Feeds(ctx, site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.FeedMade(feeds, s.Origin(c)+made.Path))
}

func (s *pages) revokeFeed(c echo.Context) error {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.App.Accounts.RevokeFeed(c.Request().Context(), site.Actor(c), id); err != nil {
		return err
	}
	site.Toast(c, "Feed revoked")
	return site.Redirect(c, "/settings/feeds")
}
