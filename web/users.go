package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/store"
	"belfry/templates"
)

func (s *Server) userRoutes() {
	s.get("/settings/users", access.ManageUsers, s.showUsers)
	s.post("/settings/users/:id/role", access.ManageUsers, s.setRole)
	s.post("/settings/users/:id/remove", access.ManageUsers, s.removeUser)
	s.post("/settings/users/reset-password", access.ManageUsers, s.resetPassword)
	s.get("/settings/invitations/new", access.ManageUsers, s.askInvitation)
	s.post("/settings/invitations", access.ManageUsers, s.invite)
	s.post("/settings/invitations/:id/withdraw", access.ManageUsers, s.withdrawInvitation)
}

func (s *Server) usersAndInvitations(c echo.Context) ([]*store.User, []*store.Invitation, error) {
	users, err := s.app.Accounts.Users(c.Request().Context(), actor(c))
	if err != nil {
		return nil, nil, err
	}
	invitations, err := s.app.Accounts.Invitations(c.Request().Context(), actor(c))
	return users, invitations, err
}

func (s *Server) showUsers(c echo.Context) error {
	users, invitations, err := s.usersAndInvitations(c)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.UsersPage(users, invitations))
}

func (s *Server) setRole(c echo.Context) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.app.Accounts.SetRole(c.Request().Context(), actor(c), id, field(c, "role")); err != nil {
		return err
	}
	toast(c, "Role changed")
	if id == actor(c).UserID {
		return redirect(c, "/settings/account")
	}
	return redirect(c, "/settings/users")
}

func (s *Server) removeUser(c echo.Context) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.app.Accounts.RemoveUser(c.Request().Context(), actor(c), id); err != nil {
		return err
	}
	toast(c, "User removed")
	return redirect(c, "/settings/users")
}

func (s *Server) resetPassword(c echo.Context) error {
	email := field(c, "email")
	password, err := s.app.Accounts.ResetPassword(c.Request().Context(), actor(c), email)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK,
		templates.ShownOnce("New password", "Give this to "+email+", who can change it after signing in.", password))
}

func (s *Server) askInvitation(c echo.Context) error {
	return s.render(c, http.StatusOK, templates.InviteDialog(templates.InviteForm{Role: string(auth.Editor)}))
}

func (s *Server) invite(c echo.Context) error {
	form := templates.InviteForm{Email: field(c, "email"), Role: field(c, "role")}
	made, err := s.app.Accounts.Invite(c.Request().Context(), actor(c), form.Email, form.Role)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.InviteFields(form))
	}
	if err != nil {
		return err
	}
	users, invitations, err := s.usersAndInvitations(c)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.UsersUpdate(users, invitations),
		templates.ShownOnce("Invitation link", "Send this link to "+made.Email+". It makes one account, within 7 days.", s.origin(c)+made.Path))
}

func (s *Server) withdrawInvitation(c echo.Context) error {
	id, err := pathNumber(c, "id")
	if err != nil {
		return err
	}
	if err := s.app.Accounts.WithdrawInvitation(c.Request().Context(), actor(c), id); err != nil {
		return err
	}
	toast(c, "Invitation withdrawn")
	return redirect(c, "/settings/users")
}
