package site

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/account"
	"belfry/internal/auth"
)

const SessionCookie = "belfry_session"

// Identify finds out who is asking, by bearer token or else by session.
func (s *Site) Identify(c echo.Context) error {
	r := c.Request()
	var who auth.Actor
	var err error
	if token := bearerToken(c); token != "" {
		who, err = s.App.Accounts.TokenActor(r.Context(), token)
	} else if session := s.SecretCookie(c, SessionCookie); session != "" {
		who, err = s.App.Accounts.SessionActor(r.Context(), session)
	}
	if err != nil {
		return fmt.Errorf("checking who is asking: %w", err)
	}
	c.SetRequest(r.WithContext(auth.WithActor(r.Context(), who)))
	return nil
}

// bearerToken ignores other schemes, which a proxy in front may be using for itself.
func bearerToken(c echo.Context) string {
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// SetSession signs the browser in or, given "", out.
func (s *Site) SetSession(c echo.Context, session string) {
	s.SetSecretCookie(c, SessionCookie, session, account.SessionLifetime)
}

// secretCookieName has, over HTTPS, the prefix that stops a sibling domain from planting the cookie.
func (s *Site) secretCookieName(c echo.Context, name string) string {
	if s.isSecure(c) {
		return "__Host-" + name
	}
	return name
}

// SecretCookie reads what SetSecretCookie set.
func (s *Site) SecretCookie(c echo.Context, name string) string {
	return Cookie(c, s.secretCookieName(c, name))
}

// SetSecretCookie deletes the cookie if value is empty.
func (s *Site) SetSecretCookie(c echo.Context, name, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	c.SetCookie(&http.Cookie{
		Name: s.secretCookieName(c, name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: s.isSecure(c), SameSite: http.SameSiteLaxMode,
	})
}

const HomePath = "/flows"
