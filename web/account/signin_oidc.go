package account

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/web/site"
)

const (
	oidcCallbackPath = "/sign-in/oidc/callback"
	// The errand waits in the browser, so any replica can finish the sign-in.
	errandCookie   = "belfry_challenge"
	errandLifetime = 15 * time.Minute
)

var errNoOIDC = echo.NewHTTPError(http.StatusNotFound, "Single sign-on is not set up on this server.")

// An errand is why a browser was sent to the provider: to sign in, accept an invitation or connect an account.
type errand struct {
	challenge auth.Challenge
	next      string
	// invitation is the secret of the link that it came by, or "".
	invitation string
	// connect is the ID of the user who asked to connect their account, or 0.
	connect int64
}

func (e errand) encode() string {
	return url.PathEscape(url.Values{
		"challenge": {string(e.challenge)}, "next": {e.next}, "invitation": {e.invitation}, "connect": {strconv.FormatInt(e.connect, 10)},
	}.Encode())
}

// decodeErrand gives one without a challenge for what it cannot read.
func decodeErrand(text string) errand {
	values, _ := url.ParseQuery(text)
	connect, _ := strconv.ParseInt(values.Get("connect"), 10, 64)
	return errand{challenge: auth.Challenge(values.Get("challenge")), next: values.Get("next"), invitation: values.Get("invitation"), connect: connect}
}

func (s *pages) oidcRoutes() {
	s.Get("/sign-in/oidc", access.Enter, func(c echo.Context) error { return s.beginOIDC(c, errand{next: site.Field(c, "next")}) })
	s.Get(account.JoinPath+":secret/oidc", access.Enter, func(c echo.Context) error { return s.beginOIDC(c, errand{invitation: c.Param("secret")}) })
	// As a POST, no other site can begin it.
	s.Post("/sign-in/oidc/connect", access.ManageOwnAccount, s.beginConnecting)
	s.Get(oidcCallbackPath, access.Enter, s.finishOIDC)
}

func (s *pages) beginConnecting(c echo.Context) error {
	if err := account.MayConnect(site.Actor(c)); err != nil {
		return err
	}
	return s.beginOIDC(c, errand{next: accountPath, connect: site.Actor(c).UserID})
}

func (s *pages) beginOIDC(c echo.Context, e errand) error {
	if s.Config.OIDC == nil {
		return errNoOIDC
	}
	e.challenge = auth.NewChallenge()
	address, err := s.Config.OIDC.Begin(c.Request().Context(), s.Origin(c)+oidcCallbackPath, e.challenge)
	if err != nil {
		return s.oidcFailed(c, e, err)
	}
	s.SetSecretCookie(c, errandCookie, e.encode(), errandLifetime)
	return site.Redirect(c, address)
}

func (s *pages) finishOIDC(c echo.Context) error {
	if s.Config.OIDC == nil {
		return errNoOIDC
	}
	e := decodeErrand(s.SecretCookie(c, errandCookie))
	if e.challenge == "" || e.challenge.State() != site.Field(c, "state") {
		return s.oidcRefused(c, errand{}, problem.New("", "that sign-in took too long or began in another browser: try again"))
	}
	s.SetSecretCookie(c, errandCookie, "", 0)
	if refusal := site.Field(c, "error"); refusal != "" {
		return s.oidcRefused(c, e, problem.New("", "the sign-in provider refused: %s", cmp.Or(site.Field(c, "error_description"), refusal)))
	}
	identity, err := s.Config.OIDC.Finish(c.Request().Context(), s.Origin(c)+oidcCallbackPath, e.challenge, site.Field(c, "code"))
	if err != nil {
		return s.oidcFailed(c, e, err)
	}
	if e.connect != 0 {
		err = s.connect(c, e, identity)
	} else {
		err = s.enter(c, e, identity)
	}
	if problems, ok := site.ProblemsIn(err); ok {
		return s.oidcRefused(c, e, problems, "identity", identity.ID, "email", identity.Email, "verified", identity.Verified)
	}
	if err != nil {
		return err
	}
	return site.Redirect(c, localPath(e.next))
}

func (s *pages) enter(c echo.Context, e errand, identity auth.Identity) (err error) {
	var session string
	if e.invitation != "" {
		session, err = s.App.Accounts.JoinAs(c.Request().Context(), e.invitation, identity)
	} else {
		session, err = s.App.Accounts.SignInAs(c.Request().Context(), identity, s.Config.OIDC.Admission)
	}
	if err == nil {
		s.SetSession(c, session)
	}
	return err
}

func (s *pages) connect(c echo.Context, e errand, identity auth.Identity) error {
	if err := s.Identify(c); err != nil {
		return err
	}
	if site.Actor(c).UserID != e.connect {
		return problem.New("", "you were signed out on the way: sign in, and connect single sign-on again")
	}
	if err := s.App.Accounts.Connect(c.Request().Context(), site.Actor(c), identity); err != nil {
		return err
	}
	site.Toast(c, "Single sign-on is connected")
	return nil
}

func (s *pages) oidcFailed(c echo.Context, e errand, cause error) error {
	return s.oidcRefused(c, e, problem.New("", "single sign-on did not work, and Belfry's log has the cause"), "error", cause)
}

// oidcRefused logs a refusal with its details, and shows it.
func (s *pages) oidcRefused(c echo.Context, e errand, problems problem.List, details ...any) error {
	s.Config.Log.With(details...).Warn("single sign-on refused", "client", c.RealIP(), "reason", problems[0].Message)
	if e.connect != 0 {
		// Someone who is signed in has no use for the sign-in form.
		if err := s.Identify(c); err != nil {
			return err
		}
		return problems
	}
	return s.renderSignIn(c, problems)
}
