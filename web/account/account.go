package account

import (
	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

const accountPath = "/settings/account"

func (s *pages) accountRoutes() {
	s.Get(accountPath, access.ManageOwnAccount, func(c echo.Context) error { return s.showAccount(c, nil) })
	s.Post(accountPath+"/password", access.ManageOwnAccount, s.changePassword)
}

func (s *pages) showAccount(c echo.Context, problems problem.List) error {
	user, err := s.App.Accounts.Account(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.RenderForm(c, problems, templates.PasswordFields(problems), templates.AccountPage(user, s.Config.OIDC != nil, problems))
}

func (s *pages) changePassword(c echo.Context) error {
	change := account.PasswordChange{Current: c.FormValue("current"), New: c.FormValue("new"), Network: site.Network(c)}
	session, err := s.App.Accounts.ChangePassword(c.Request().Context(), site.Actor(c), change)
	if problems, ok := site.ProblemsIn(err); ok {
		return s.showAccount(c, problems)
	}
	if err != nil {
		return err
	}
	s.SetSession(c, session)
	site.Toast(c, "Password changed")
	return site.Redirect(c, accountPath)
}
