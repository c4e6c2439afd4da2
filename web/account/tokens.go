package account

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) tokenRoutes() {
	s.Get("/settings/tokens", access.ManageOwnAccount, s.showTokens)
	s.Get("/settings/tokens/new", access.ManageOwnAccount, s.askToken)
	s.Post("/settings/tokens", access.ManageOwnAccount, s.createToken)
	s.Post("/settings/tokens/:id/revoke", access.ManageOwnAccount, s.revokeToken)
}

func (s *pages) showTokens(c echo.Context) error {
	tokens, err := s.App.Accounts.Tokens(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.TokensPage(tokens))
}

func (s *pages) askToken(c echo.Context) error {
	form := templates.TokenForm{Role: string(site.Actor(c).Role.AtMost(auth.Editor)), Expires: "90d"}
	return s.Render(c, http.StatusOK, templates.TokenDialog(form))
}

func (s *pages) createToken(c echo.Context) error {
	form := templates.TokenForm{Name: site.Field(c, "name"), Role: site.Field(c, "role"), Expires: site.Field(c, "expires"), Flows: site.Field(c, "flows")}
	request := account.TokenRequest{Name: form.Name, Role: form.Role, ExpiresIn: form.Expires}
	if form.Flows != "" {
		request.Flows = strings.Fields(strings.ReplaceAll(form.Flows, ",", " "))
	}
	made, err := s.App.Accounts.CreateToken(c.Request().Context(), site.Actor(c), request)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.TokenFields(form))
	}
	if err != nil {
		return err
	}
	tokens, err := s.App.Accounts.Tokens(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.TokensUpdate(tokens),
		templates.ShownOnce("Your new token", "Send it as a bearer token, or set BELFRY_TOKEN to it.", made.Secret))
}

func (s *pages) revokeToken(c echo.Context) error {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.App.Accounts.RevokeToken(c.Request().Context(), site.Actor(c), id); err != nil {
		return err
	}
	site.Toast(c, "Token revoked")
	return site.Redirect(c, "/settings/tokens")
}
