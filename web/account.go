package web

import (
	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/problem"
	"belfry/templates"
)

const accountPath = "/settings/account"

func (s *Server) accountRoutes() {
	s.get(accountPath, access.ManageOwnAccount, func(c echo.Context) error { return s.showAccount(c, nil) })
	s.post(accountPath+"/password", access.ManageOwnAccount, s.changePassword)
}

func (s *Server) showAccount(c echo.Context, problems problem.List) error {
	user, err := s.app.Accounts.Account(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.renderForm(c, problems, templates.PasswordFields(problems), templates.AccountPage(user, s.config.OIDC != nil, problems))
}

func (s *Server) changePassword(c echo.Context) error {
	change := account.PasswordChange{Current: c.FormValue("current"), New: c.FormValue("new"), Network: network(c)}
	session, err := s.app.Accounts.ChangePassword(c.Request().Context(), actor(c), change)
	if problems, ok := problemsIn(err); ok {
		return s.showAccount(c, problems)
	}
	if err != nil {
		return err
	}
	s.setSession(c, session)
	toast(c, "Password changed")
	return redirect(c, accountPath)
}
