package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/auth"
	"belfry/internal/problem"
)

const (
	oidcCallbackPath = "/sign-in/oidc/callback"
	// The challenge waits in the browser, so any replica can finish the sign-in.
	challengeCookie   = "belfry_challenge"
	challengeLifetime = 15 * time.Minute
)

var errNoOIDC = echo.NewHTTPError(http.StatusNotFound, "Single sign-on is not set up on this server.")

func (s *Server) oidcRoutes() {
	s.get("/sign-in/oidc", auth.Anyone, s.beginOIDC)
	s.get(oidcCallbackPath, auth.Anyone, s.finishOIDC)
}

func (s *Server) beginOIDC(c echo.Context) error {
	if s.config.OIDC == nil {
		return errNoOIDC
	}
	challenge := auth.NewChallenge()
	address, err := s.config.OIDC.Begin(c.Request().Context(), s.origin(c)+oidcCallbackPath, challenge)
	if err != nil {
		return s.oidcFailed(c, err)
	}
	s.setSecretCookie(c, challengeCookie, string(challenge)+":"+url.PathEscape(field(c, "next")), challengeLifetime)
	return redirect(c, address)
}

func (s *Server) finishOIDC(c echo.Context) error {
	if s.config.OIDC == nil {
		return errNoOIDC
	}
	kept, next, _ := strings.Cut(s.secretCookie(c, challengeCookie), ":")
	challenge := auth.Challenge(kept)
	if challenge == "" || challenge.State() != field(c, "state") {
		return s.renderSignIn(c, problem.New("", "that sign-in took too long or began in another browser: try again"))
	}
	s.setSecretCookie(c, challengeCookie, "", 0)
	if refusal := field(c, "error"); refusal != "" {
		return s.renderSignIn(c, problem.New("", "the sign-in provider refused: %s", cmp.Or(field(c, "error_description"), refusal)))
	}
	ctx := c.Request().Context()
	identity, err := s.config.OIDC.Finish(ctx, s.origin(c)+oidcCallbackPath, challenge, field(c, "code"))
	if err != nil {
		return s.oidcFailed(c, err)
	}
	session, err := s.app.SignInAs(ctx, identity, s.config.OIDC.Admission)
	if problems, ok := problemsIn(err); ok {
		return s.renderSignIn(c, problems)
	}
	if err != nil {
		return err
	}
	s.setSession(c, session)
	return redirect(c, localPath(next))
}

func (s *Server) oidcFailed(c echo.Context, cause error) error {
	s.config.Log.Warn("single sign-on failed", "error", cause)
	return s.renderSignIn(c, problem.New("", "single sign-on did not work, and Belfry's log has the cause"))
}
