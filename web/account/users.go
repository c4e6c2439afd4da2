package account

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) userRoutes() {
	s.Get("/settings/users", access.ManageUsers, s.showUsers)
	s.Post("/settings/users/:id/role", access.ManageUsers, s.setRole)
	s.Post("/settings/users/:id/remove", access.ManageUsers, s.removeUser)
	s.Post("/settings/users/reset-password", access.ManageUsers, s.resetPassword)
	s.Get("/settings/invitations/new", access.ManageUsers, s.askInvitation)
	s.Post("/settings/invitations", access.ManageUsers, s.invite)
	s.Post("/settings/invitations/:id/withdraw", access.ManageUsers, s.withdrawInvitation)
}

func (s *pages) usersAndInvitations(c echo.Context) ([]*account.User, []*account.Invitation, error) {
	users, err := s.App.Accounts.Users(c.Request().Context(), site.Actor(c))
	if err != nil {
		return nil, nil, err
	}
	invitations, err := s.App.Accounts.Invitations(c.Request().Context(), site.Actor(c))
	return users, invitations, err
}

func (s *pages) showUsers(c echo.Context) error {
	users, invitations, err := s.usersAndInvitations(c)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.UsersPage(users, invitations))
}

func (s *pages) setRole(c echo.Context) error {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.App.Accounts.SetRole(c.Request().Context(), site.Actor(c), id, site.Field(c, "role")); err != nil {
		return err
	}
	site.Toast(c, "Role changed")
	if id == site.Actor(c).UserID {
		return site.Redirect(c, "/settings/account")
	}
	return site.Redirect(c, "/settings/users")
}

func (s *pages) removeUser(c echo.Context) error {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.App.Accounts.RemoveUser(c.Request().Context(), site.Actor(c), id); err != nil {
		return err
	}
	site.Toast(c, "User removed")
	return site.Redirect(c, "/settings/users")
}

func (s *pages) resetPassword(c echo.Context) error {
	email := site.Field(c, "email")
	password, err := s.App.Accounts.ResetPassword(c.Request().Context(), site.Actor(c), email)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK,
		templates.ShownOnce("New password", "Give this to "+email+", who can change it after signing in.", password))
}

func (s *pages) askInvitation(c echo.Context) error {
	return s.Render(c, http.StatusOK, templates.InviteDialog(templates.InviteForm{Role: string(auth.Editor)}))
}

func (s *pages) invite(c echo.Context) error {
	form := templates.InviteForm{Email: site.Field(c, "email"), Role: site.Field(c, "role")}
	made, err := s.App.Accounts.Invite(c.Request().Context(), site.Actor(c), form.Email, form.Role)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.InviteFields(form))
	}
	if err != nil {
		return err
	}
	users, invitations, err := s.usersAndInvitations(c)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.UsersUpdate(users, invitations),
		templates.ShownOnce("Invitation link", "Send this link to "+made.Email+". It makes one account, within 7 days.", s.Origin(c)+made.Path))
}

func (s *pages) withdrawInvitation(c echo.Context) error {
	id, err := site.PathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.App.Accounts.WithdrawInvitation(c.Request().Context(), site.Actor(c), id); err != nil {
		return err
	}
	site.Toast(c, "Invitation withdrawn")
	return site.Redirect(c, "/settings/users")
}
