package web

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

func (s *Server) oidcRoutes() {
	s.get("/sign-in/oidc", access.Enter, func(c echo.Context) error { return s.beginOIDC(c, errand{next: field(c, "next")}) })
	s.get(account.JoinPath+":secret/oidc", access.Enter, func(c echo.Context) error { return s.beginOIDC(c, errand{invitation: c.Param("secret")}) })
	// As a POST, no other site can begin it.
	s.post("/sign-in/oidc/connect", access.ManageOwnAccount, s.beginConnecting)
	s.get(oidcCallbackPath, access.Enter, s.finishOIDC)
}

func (s *Server) beginConnecting(c echo.Context) error {
	if err := account.MayConnect(actor(c)); err != nil {
		return err
	}
	return s.beginOIDC(c, errand{next: accountPath, connect: actor(c).UserID})
}

func (s *Server) beginOIDC(c echo.Context, e errand) error {
	if s.config.OIDC == nil {
		return errNoOIDC
	}
	e.challenge = auth.NewChallenge()
	address, err := s.config.OIDC.Begin(c.Request().Context(), s.origin(c)+oidcCallbackPath, e.challenge)
	if err != nil {
		return s.oidcFailed(c, e, err)
	}
	s.setSecretCookie(c, errandCookie, e.encode(), errandLifetime)
	return redirect(c, address)
}

func (s *Server) finishOIDC(c echo.Context) error {
	if s.config.OIDC == nil {
		return errNoOIDC
	}
	e := decodeErrand(s.secretCookie(c, errandCookie))
	if e.challenge == "" || e.challenge.State() != field(c, "state") {
		return s.oidcRefused(c, errand{}, problem.New("", "that sign-in took too long or began in another browser: try again"))
	}
	s.setSecretCookie(c, errandCookie, "", 0)
	if refusal := field(c, "error"); refusal != "" {
		return s.oidcRefused(c, e, problem.New("", "the sign-in provider refused: %s", cmp.Or(field(c, "error_description"), refusal)))
	}
	identity, err := s.config.OIDC.Finish(c.Request().Context(), s.origin(c)+oidcCallbackPath, e.challenge, field(c, "code"))
	if err != nil {
		return s.oidcFailed(c, e, err)
	}
	if e.connect != 0 {
		err = s.connect(c, e, identity)
	} else {
		err = s.enter(c, e, identity)
	}
	if problems, ok := problemsIn(err); ok {
		return s.oidcRefused(c, e, problems, "identity", identity.ID, "email", identity.Email, "verified", identity.Verified)
	}
	if err != nil {
		return err
	}
	return redirect(c, localPath(e.next))
}

func (s *Server) enter(c echo.Context, e errand, identity auth.Identity) (err error) {
	var session string
	if e.invitation != "" {
		session, err = s.app.Accounts.JoinAs(c.Request().Context(), e.invitation, identity)
	} else {
		session, err = s.app.Accounts.SignInAs(c.Request().Context(), identity, s.config.OIDC.Admission)
	}
	if err == nil {
		s.setSession(c, session)
	}
	return err
}

func (s *Server) connect(c echo.Context, e errand, identity auth.Identity) error {
	if err := s.identify(c); err != nil {
		return err
	}
	if actor(c).UserID != e.connect {
		return problem.New("", "you were signed out on the way: sign in, and connect single sign-on again")
	}
	if err := s.app.Accounts.Connect(c.Request().Context(), actor(c), identity); err != nil {
		return err
	}
	toast(c, "Single sign-on is connected")
	return nil
}

func (s *Server) oidcFailed(c echo.Context, e errand, cause error) error {
	return s.oidcRefused(c, e, problem.New("", "single sign-on did not work, and Belfry's log has the cause"), "error", cause)
}

// oidcRefused logs a refusal with its details, and shows it.
func (s *Server) oidcRefused(c echo.Context, e errand, problems problem.List, details ...any) error {
	s.config.Log.With(details...).Warn("single sign-on refused", "client", c.RealIP(), "reason", problems[0].Message)
	if e.connect != 0 {
		// Someone who is signed in has no use for the sign-in form.
		if err := s.identify(c); err != nil {
			return err
		}
		return problems
	}
	return s.renderSignIn(c, problems)
}
