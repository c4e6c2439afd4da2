package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/templates"
)

func (s *Server) tokenRoutes() {
	s.get("/settings/tokens", access.ManageOwnAccount, s.showTokens)
	s.get("/settings/tokens/new", access.ManageOwnAccount, s.askToken)
	s.post("/settings/tokens", access.ManageOwnAccount, s.createToken)
	s.post("/settings/tokens/:id/revoke", access.ManageOwnAccount, s.revokeToken)
}

func (s *Server) showTokens(c echo.Context) error {
	tokens, err := s.app.Accounts.Tokens(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.TokensPage(tokens))
}

func (s *Server) askToken(c echo.Context) error {
	form := templates.TokenForm{Role: string(actor(c).Role.AtMost(auth.Editor)), Expires: "90d"}
	return s.render(c, http.StatusOK, templates.TokenDialog(form))
}

func (s *Server) createToken(c echo.Context) error {
	form := templates.TokenForm{Name: field(c, "name"), Role: field(c, "role"), Expires: field(c, "expires")}
	made, err := s.tokenFrom(c, form)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.TokenFields(form))
	}
	if err != nil {
		return err
	}
	tokens, err := s.app.Accounts.Tokens(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.TokensUpdate(tokens),
		templates.ShownOnce("Your new token", "Send it as a bearer token, or set BELFRY_TOKEN to it.", made.Secret))
}

func (s *Server) tokenFrom(c echo.Context, form templates.TokenForm) (*account.NewToken, error) {
	request := account.TokenRequest{Name: form.Name, Role: form.Role}
	if form.Expires != "" {
		var err error
		if request.Lifetime, err = schedule.ParseDuration(form.Expires); err != nil {
			return nil, problem.New("expires", "%v", err)
		}
	}
	return s.app.Accounts.CreateToken(c.Request().Context(), actor(c), request)
}

func (s *Server) revokeToken(c echo.Context) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.app.Accounts.RevokeToken(c.Request().Context(), actor(c), id); err != nil {
		return err
	}
	toast(c, "Token revoked")
	return redirect(c, "/settings/tokens")
}
