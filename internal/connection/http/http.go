// Package httpconn is the kind of connection that leads to an API.
package httpconn

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/connection"
	"belfry/internal/outbound"
	"belfry/internal/problem"
)

var Kind = &connection.Kind{
	Name:  "http",
	Label: "HTTP API",
	Icon:  "globe",
	New:   func() connection.Spec { return &settings{} },
}

// The types of sign-in.
const (
	none   = "none"
	bearer = "bearer"
	basic  = "basic"
	header = "header"
	oauth2 = "oauth2"
)

var authTypes = []connection.Option{
	{Value: none, Label: "None"},
	{Value: bearer, Label: "Bearer token"},
	{Value: basic, Label: "User name and password"},
	{Value: header, Label: "Key in a header"},
	{Value: oauth2, Label: "OAuth2 client credentials"},
}

// transportHeaders are those that net/http writes itself, whatever a request holds.
var transportHeaders = []string{"host", "content-length", "transfer-encoding", "trailer"}

type settings struct {
	baseURL  string
	authType string

	token                                              string
	username, password                                 string
	headerName, headerValue                            string
	tokenURL, clientID, clientSecret, scopes, audience string

	certificates connection.Certificates
}

func (s *settings) Fields() []connection.Field {
	server := outbound.OriginIn(s.baseURL)
	return slices.Concat(
		[]connection.Field{
			{Path: "base_url", Value: &s.baseURL, Label: "Base URL", Placeholder: "https://api.example.com/v1", Hint: "Credentials go only to addresses under this one."},
			{Path: "auth.type", Value: &s.authType, Label: "Sign-in", Options: authTypes},
		},
		s.usedFor(bearer,
			connection.Field{Path: "auth.token", Value: &s.token, Label: "Token", Credential: true, For: server},
		),
		s.usedFor(basic,
			connection.Field{Path: "auth.username", Value: &s.username, Label: "User name", Credential: s.usernameIsKey(), For: server},
			connection.Field{Path: "auth.password", Value: &s.password, Label: "Password", Shape: connection.Exact, Credential: true, For: server},
		),
		s.usedFor(header,
			connection.Field{Path: "auth.name", Value: &s.headerName, Label: "Header", Placeholder: "X-Api-Key"},
			connection.Field{Path: "auth.value", Value: &s.headerValue, Label: "Value", Credential: true, For: server},
		),
		s.usedFor(oauth2,
			connection.Field{Path: "auth.token_url", Value: &s.tokenURL, Label: "Token URL", Placeholder: "https://login.example.com/oauth/token"},
			connection.Field{Path: "auth.client_id", Value: &s.clientID, Label: "Client ID"},
			connection.Field{Path: "auth.client_secret", Value: &s.clientSecret, Label: "Client secret", Credential: true, For: s.servers()},
			connection.Field{Path: "auth.scopes", Value: &s.scopes, Label: "Scopes", Shape: connection.Words, Hint: "Optional."},
			connection.Field{Path: "auth.audience", Value: &s.audience, Label: "Audience", Hint: "Only if the provider asks for one, as Auth0 does."},
		),
		s.certificates.Fields(s.servers()),
	)
}

func (s *settings) usedFor(authType string, fields ...connection.Field) []connection.Field {
	for i := range fields {
		fields[i].Unused = s.authType != authType
	}
	return fields
}

// usernameIsKey is true for the many APIs that take their key as the user name, with no password or a mere "x".
func (s *settings) usernameIsKey() bool { return s.username != "" && len(s.password) <= 1 }

// servers names the API and, if it has one, its token server.
func (s *settings) servers() string {
	api := outbound.OriginIn(s.baseURL)
	tokens := outbound.OriginIn(s.tokenURL)
	if s.authType != oauth2 || tokens == api {
		return api
	}
	return api + " and " + tokens
}

func (s *settings) Summary() string { return s.baseURL }

func (s *settings) Check() problem.List {
	var problems problem.List
	base, err := parseBase(s.baseURL)
	if err != nil {
		problems.Add("base_url", "%v", err)
	}
	s.checkAuth(&problems)
	_, _, certificateProblems := s.certificates.Read(connection.SystemAuthorities)
	problems = append(problems, certificateProblems...)
	if base != nil && base.Scheme != "https" && s.certificates.ClientCert != "" {
		problems.Add("client_cert", "a certificate needs a base URL that starts with https://")
	}
	return problems
}

func parseBase(text string) (*url.URL, error) {
	base, err := parseServer(text)
	switch {
	case err != nil:
		return nil, err
	case base.RawQuery != "" || base.ForceQuery || base.Fragment != "":
		return nil, errors.New("leave out the ? or # and what follows it; steps give parameters")
	case Climbs(base.EscapedPath()):
		return nil, errors.New("leave .. out of the path")
	}
	return base, nil
}

func parseServer(text string) (*url.URL, error) {
	if strings.Contains(text, "{{") {
		return nil, errors.New("give the address as it is; a connection holds no expressions")
	}
	address, err := outbound.ParseURL(text)
	if err == nil && address.User != nil {
		return nil, errors.New("leave the user name and password out of the address, and give them as the sign-in")
	}
	return address, err
}

func (s *settings) checkAuth(problems *problem.List) {
	require := func(path, value, what string) {
		if value == "" {
			problems.Add(path, "give %s", what)
		} else if !httpguts.ValidHeaderFieldValue(value) {
			problems.Add(path, "holds a control character")
		}
	}
	switch s.authType {
	case none:
		s.authType = ""
	case bearer:
		scheme, token, _ := strings.Cut(s.token, " ")
		if strings.EqualFold(scheme, "Bearer") {
			s.token = strings.TrimSpace(token)
		}
		require("auth.token", s.token, "the token")
	case basic:
		if s.password == "" {
			require("auth.username", s.username, "the user name")
		}
		if strings.Contains(s.username, ":") {
			problems.Add("auth.username", "cannot hold a colon")
		}
	case header:
		s.headerName = strings.TrimSuffix(s.headerName, ":")
		if !httpguts.ValidHeaderFieldName(s.headerName) {
			problems.Add("auth.name", "give a header's name, such as X-Api-Key")
		} else if slices.Contains(transportHeaders, strings.ToLower(s.headerName)) {
			problems.Add("auth.name", "that header is set as the request is sent, so it cannot carry a key")
		}
		require("auth.value", s.headerValue, "the header's value")
	case oauth2:
		if _, err := parseServer(s.tokenURL); err != nil {
			problems.Add("auth.token_url", "%v", err)
		}
		require("auth.client_id", s.clientID, "the client's ID")
		// A client may prove who it is with its certificate alone.
		if s.certificates.ClientCert == "" {
			require("auth.client_secret", s.clientSecret, "the client's secret")
		}
	}
}
