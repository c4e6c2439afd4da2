package account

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
	"belfry/web/site"
)

func (s *pages) signInRoutes() {
	s.Get("/sign-in", access.Enter, s.showSignIn)
	s.Post("/sign-in", access.Enter, s.signIn)
	s.Post("/sign-out", access.Enter, s.signOut)
	s.Get(account.JoinPath+":secret", access.Enter, func(c echo.Context) error { return s.showJoin(c, nil) })
	s.Post(account.JoinPath+":secret", access.Enter, s.join)
}

// localPath returns next if it stays on this server. Browsers read "//host" and "/\host" as another one.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return site.HomePath
	}
	return next
}

func (s *pages) showSignIn(c echo.Context) error {
	if err := s.Identify(c); err != nil {
		return err
	}
	if site.Actor(c).Role != "" {
		return site.Redirect(c, localPath(site.Field(c, "next")))
	}
	return s.renderSignIn(c, nil)
}

func (s *pages) renderSignIn(c echo.Context, problems problem.List) error {
	needsSetUp, err := s.App.Accounts.NeedsSetUp(c.Request().Context())
	if err != nil {
		return err
	}
	form := templates.SignInForm{
		Email: site.Field(c, "email"), Next: localPath(site.Field(c, "next")),
		SingleSignOn: s.Config.OIDC != nil, NeedsSetUp: needsSetUp, Problems: problems,
	}
	return s.RenderForm(c, problems, templates.SignInFields(form), templates.SignInPage(form))
}

func (s *pages) signIn(c echo.Context) error {
	offered := account.Credentials{Email: site.Field(c, "email"), Password: c.FormValue("password"), Network: site.Network(c)}
	session, err := s.App.Accounts.SignIn(c.Request().Context(), offered)
	if problems, ok := site.ProblemsIn(err); ok {
		s.Config.Log.Warn("sign-in refused", "client", c.RealIP(), "reason", problems[0].Message)
		return s.renderSignIn(c, problems)
	}
	if err != nil {
		return err
	}
	s.SetSession(c, session)
	return site.Redirect(c, localPath(site.Field(c, "next")))
}

func (s *pages) signOut(c echo.Context) error {
	if session := s.SecretCookie(c, site.SessionCookie); session != "" {
		if err := s.App.Accounts.SignOut(c.Request().Context(), session); err != nil {
			return err
		}
	}
	s.SetSession(c, "")
	return site.Redirect(c, "/sign-in")
}

var errSpentLink = echo.NewHTTPError(http.StatusGone,
	"This link has expired or was already used. If you have no account yet, ask an admin for a new one.")

func (s *pages) showJoin(c echo.Context, problems problem.List) error {
	invitation, err := s.App.Accounts.InvitationAt(c.Request().Context(), c.Param("secret"))
	if errors.Is(err, refusal.ErrNotFound) {
		return errSpentLink
	}
	if err != nil {
		return err
	}
	form := templates.JoinForm{
		Action: c.Request().URL.Path, Invited: invitation.Email, Role: invitation.Role,
		Email: site.Field(c, "email"), SingleSignOn: s.Config.OIDC != nil, Problems: problems,
	}
	return s.RenderForm(c, problems, templates.JoinFields(form), templates.JoinPage(form))
}

func (s *pages) join(c echo.Context) error {
	session, err := s.App.Accounts.Join(c.Request().Context(), c.Param("secret"), site.Field(c, "email"), c.FormValue("password"))
	if problems, ok := site.ProblemsIn(err); ok {
		return s.showJoin(c, problems)
	}
	if errors.Is(err, refusal.ErrNotFound) {
		return errSpentLink
	}
	if err != nil {
		return err
	}
	s.SetSession(c, session)
	return site.Redirect(c, site.HomePath)
}
