package httpconn

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"belfry/internal/connection"
	"belfry/internal/oauth"
	"belfry/internal/outbound"
	"belfry/internal/secret"
)

// ownSockets is enough for tokens and tests, which make one request at a time.
const ownSockets = 2

// An API is an open connection.
type API struct {
	name string
	base *url.URL
	// own is for addresses under base, and anonymous for others. Both are nil if it has no certificates.
	own, anonymous *outbound.Identity
	// plain is for tokens and tests. Steps send through the server's client.
	plain *outbound.Client

	// tokens is nil unless it signs in with OAuth2, as client.
	tokens *oauth.Tokens
	client oauth.Client
	// fixed is the Pass of every other type of sign-in. latest is that of the newest token.
	fixed  *Pass
	latest atomic.Pointer[Pass]
}

// A Pass is what a request carries to sign in.
type Pass struct {
	header, value string
	// token is set if it came from OAuth2.
	token string
	// Mask hides it, and the connection's other credentials, in what the server answers.
	Mask *secret.Masker
}

// AddTo signs a request in, in place of any header of the same name.
func (p *Pass) AddTo(request *http.Request) {
	if p.header != "" {
		request.Header.Set(p.header, p.value)
	}
}

func (s *settings) Open(env connection.Env) (connection.Live, error) {
	base, err := parseBase(s.baseURL)
	if err != nil {
		return nil, err
	}
	authorities, certificate, problems := s.certificates.Read(connection.SystemAuthorities)
	if problems != nil {
		return nil, problems
	}
	api := &API{name: env.Name, base: base, fixed: s.pass(), plain: env.Guard.ClientOf(ownSockets)}
	if authorities != nil || certificate != nil {
		api.own = outbound.NewIdentity(authorities, certificate)
		api.anonymous = outbound.NewIdentity(authorities, nil)
	}
	if s.authType == oauth2 {
		api.tokens = oauth.NewTokens(api.Sender(api.plain, true), env.Now)
		api.client = oauth.Client{TokenURL: s.tokenURL, ID: s.clientID, Secret: s.clientSecret, Scopes: s.scopes, Audience: s.audience}
	}
	return api, nil
}

func (s *settings) pass() *Pass {
	pass := &Pass{}
	switch s.authType {
	case bearer:
		pass = &Pass{header: "Authorization", value: "Bearer " + s.token}
	case basic:
		pass = &Pass{header: "Authorization", value: "Basic " + base64.StdEncoding.EncodeToString([]byte(s.username+":"+s.password))}
	case header:
		pass = &Pass{header: s.headerName, value: s.headerValue}
	}
	// A server may echo a value without the word before it, such as "Token".
	lastWord := pass.value[strings.LastIndex(pass.value, " ")+1:]
	pass.Mask = connection.MaskOf(s, lastWord)
	return pass
}

// Sender returns the client for a request, which is shared with the connection's certificates. Only one that is signed in shows the client's.
func (a *API) Sender(shared *outbound.Client, signedIn bool) *outbound.Client {
	if signedIn {
		return a.own.Within(shared)
	}
	return a.anonymous.Within(shared)
}

// Pass returns what signs a request in now. With OAuth2 that may need a token to be fetched.
func (a *API) Pass(ctx context.Context) (*Pass, error) {
	if a.tokens == nil {
		return a.fixed, nil
	}
	token, err := a.tokens.Get(ctx, a.client)
	if err != nil {
		return nil, err
	}
	pass := a.latest.Load()
	if pass == nil || pass.token != token {
		pass = &Pass{header: "Authorization", value: "Bearer " + token, token: token, Mask: a.fixed.Mask.With(token)}
		a.latest.Store(pass)
	}
	return pass, nil
}

// Renews is for a Pass that got a 401. It reports whether the next will be a new one, and so worth a try.
func (a *API) Renews(refused *Pass) bool {
	if a.tokens != nil {
		a.tokens.Refused(a.client, refused.token)
	}
	return a.tokens != nil
}

func (a *API) Close() {
	if a.tokens != nil {
		a.tokens.Close()
	}
	a.plain.Close()
	a.own.Close()
	a.anonymous.Close()
}
