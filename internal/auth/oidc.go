package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// OIDC signs people in through an OpenID Connect provider, by the code flow with PKCE.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	Admission                      Admission

	provider atomic.Pointer[oidc.Provider]
}

// An Admission lets people in who were not invited.
type Admission struct {
	// Allow holds addresses, and domains as in "@example.com".
	Allow []string
	// Role is what they start with.
	Role Role
}

// Admits reports whether a normalised address is allowed. A domain does not cover its subdomains.
func (a Admission) Admits(email string) bool {
	at := strings.LastIndexByte(email, '@')
	return at > 0 && slices.ContainsFunc(a.Allow, func(allowed string) bool {
		allowed = NormalEmail(allowed)
		return allowed == email || allowed == email[at:] || allowed == email[at+1:]
	})
}

// An Identity is who the provider says someone is.
type Identity struct {
	// ID is the issuer and subject, which unlike an address are never given to someone else.
	ID       string
	Email    string
	Verified bool
}

// A Challenge ties the provider's answer to the browser that asked. Only that browser keeps it.
type Challenge string

// NewChallenge starts a sign-in.
func NewChallenge() Challenge { return Challenge(NewSecret()) }

// State is what the provider must hand back.
func (c Challenge) State() string    { return Digest("state " + string(c)) }
func (c Challenge) nonce() string    { return Digest("nonce " + string(c)) }
func (c Challenge) verifier() string { return Digest("verifier " + string(c)) }

var providerClient = &http.Client{Timeout: 15 * time.Second}

// discover runs at the first sign-in, so that a provider that is down cannot keep Belfry from starting.
func (o *OIDC) discover(ctx context.Context, callbackURL string) (*oidc.Provider, *oauth2.Config, error) {
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(ctx, o.Issuer); err != nil {
			return nil, nil, fmt.Errorf("reading the provider's settings: %w", err)
		}
		o.provider.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: callbackURL, Scopes: []string{oidc.ScopeOpenID, "email"},
	}, nil
}

// Begin returns the provider's address to send the browser to.
func (o *OIDC) Begin(ctx context.Context, callbackURL string, challenge Challenge) (string, error) {
	_, client, err := o.discover(oidc.ClientContext(ctx, providerClient), callbackURL)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(challenge.State(), oidc.Nonce(challenge.nonce()), oauth2.S256ChallengeOption(challenge.verifier())), nil
}

// Finish exchanges the code that the browser brought back for an identity.
func (o *OIDC) Finish(ctx context.Context, callbackURL string, challenge Challenge, code string) (Identity, error) {
	ctx = oidc.ClientContext(ctx, providerClient)
	provider, client, err := o.discover(ctx, callbackURL)
	if err != nil {
		return Identity{}, err
	}
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(challenge.verifier()))
	if err != nil {
		return Identity{}, fmt.Errorf("exchanging the code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err != nil {
		return Identity{}, fmt.Errorf("checking the ID token: %w", err)
	}
	if idToken.Subject == "" {
		return Identity{}, errors.New("the ID token has no subject")
	}
	if idToken.Nonce != challenge.nonce() {
		return Identity{}, errors.New("the ID token belongs to another sign-in")
	}
	var claims addressClaims
	if err := idToken.Claims(&claims); err != nil {
		return Identity{}, fmt.Errorf("reading the ID token: %w", err)
	}
	// In the code flow a provider may keep these claims for its UserInfo endpoint.
	if claims.incomplete() && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return Identity{}, fmt.Errorf("asking for the email address: %w", err)
		}
		if info.Subject != idToken.Subject {
			return Identity{}, errors.New("the provider's UserInfo is about someone else")
		}
		// What vouches for one address never counts for another.
		if info.Email != "" {
			claims = addressClaims{Email: info.Email, Verified: info.EmailVerified}
		}
	}
	return Identity{
		ID:       idToken.Issuer + " " + idToken.Subject,
		Email:    NormalEmail(claims.Email),
		Verified: claims.vouched(),
	}, nil
}

// addressClaims is what a provider says of an address. Its verdicts are booleans, or with some providers text.
type addressClaims struct {
	Email    string `json:"email"`
	Verified any    `json:"email_verified"`
	// DomainVerified is what Entra ID has instead: the owner of the address's domain stands behind it.
	DomainVerified any `json:"xms_edov"`
}

func (c addressClaims) incomplete() bool { return c.Email == "" || c.verdict() == nil }

func (c addressClaims) verdict() any {
	if c.Verified != nil {
		return c.Verified
	}
	return c.DomainVerified
}

func (c addressClaims) vouched() bool {
	yes, _ := strconv.ParseBool(fmt.Sprint(c.verdict())) // anything unclear is a no
	return yes && c.Email != ""
}
