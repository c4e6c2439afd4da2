package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/refusal"
	"belfry/internal/problem"
	"belfry/templates"
)

func (s *Server) signInRoutes() {
	s.get("/sign-in", access.Enter, s.showSignIn)
	s.post("/sign-in", access.Enter, s.signIn)
	s.post("/sign-out", access.Enter, s.signOut)
	s.get(account.JoinPath+":secret", access.Enter, func(c echo.Context) error { return s.showJoin(c, nil) })
	s.post(account.JoinPath+":secret", access.Enter, s.join)
}

// localPath returns next if it stays on this server. Browsers read "//host" and "/\host" as another one.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return homePath
	}
	return next
}

func (s *Server) showSignIn(c echo.Context) error {
	if err := s.identify(c); err != nil {
		return err
	}
	if actor(c).Role != "" {
		return redirect(c, localPath(field(c, "next")))
	}
	return s.renderSignIn(c, nil)
}

func (s *Server) renderSignIn(c echo.Context, problems problem.List) error {
	needsSetUp, err := s.app.Accounts.NeedsSetUp(c.Request().Context())
	if err != nil {
		return err
	}
	form := templates.SignInForm{
		Email: field(c, "email"), Next: localPath(field(c, "next")),
		SingleSignOn: s.config.OIDC != nil, NeedsSetUp: needsSetUp, Problems: problems,
	}
	return s.renderForm(c, problems, templates.SignInFields(form), templates.SignInPage(form))
}

func (s *Server) signIn(c echo.Context) error {
	offered := account.Credentials{Email: field(c, "email"), Password: c.FormValue("password"), Network: network(c)}
	session, err := s.app.Accounts.SignIn(c.Request().Context(), offered)
	if problems, ok := problemsIn(err); ok {
		s.config.Log.Warn("sign-in refused", "client", c.RealIP(), "reason", problems[0].Message)
		return s.renderSignIn(c, problems)
	}
	if err != nil {
		return err
	}
	s.setSession(c, session)
	return redirect(c, localPath(field(c, "next")))
}

func (s *Server) signOut(c echo.Context) error {
	if session := s.secretCookie(c, sessionCookie); session != "" {
		if err := s.app.Accounts.SignOut(c.Request().Context(), session); err != nil {
			return err
		}
	}
	s.setSession(c, "")
	return redirect(c, "/sign-in")
}

var errSpentLink = echo.NewHTTPError(http.StatusGone,
	"This link has expired or was already used. If you have no account yet, ask an admin for a new one.")

func (s *Server) showJoin(c echo.Context, problems problem.List) error {
	invitation, err := s.app.Accounts.InvitationAt(c.Request().Context(), c.Param("secret"))
	if errors.Is(err, refusal.ErrNotFound) {
		return errSpentLink
	}
	if err != nil {
		return err
	}
	form := templates.JoinForm{
		Action: c.Request().URL.Path, Invited: invitation.Email, Role: invitation.Role,
		Email: field(c, "email"), SingleSignOn: s.config.OIDC != nil, Problems: problems,
	}
	return s.renderForm(c, problems, templates.JoinFields(form), templates.JoinPage(form))
}

func (s *Server) join(c echo.Context) error {
	session, err := s.app.Accounts.Join(c.Request().Context(), c.Param("secret"), field(c, "email"), c.FormValue("password"))
	if problems, ok := problemsIn(err); ok {
		return s.showJoin(c, problems)
	}
	if errors.Is(err, refusal.ErrNotFound) {
		return errSpentLink
	}
	if err != nil {
		return err
	}
	s.setSession(c, session)
	return redirect(c, homePath)
}
