// Package webtest serves a real app on loopback, and asks it for pages as each role.
package webtest

import (
	"cmp"
	"html"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web"
	"belfry/web/site"
)

// A Site is a running Belfry.
type Site struct {
	App    *app.App
	Server *site.Site
	URL    string

	t testing.TB
}

// New serves a new app, with whatever adjust changes in its Config.
func New(t testing.TB, adjust ...func(*app.Config)) *Site {
	t.Helper()
	return Serve(t, apptest.New(t, adjust...), site.Config{})
}

// Serve serves an app until the test ends.
func Serve(t testing.TB, a *app.App, config site.Config) *Site {
	t.Helper()
	config.Log = cmp.Or(config.Log, slog.New(slog.NewTextHandler(t.Output(), nil)))
	handler, err := web.New(a, config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &Site{App: a, Server: handler, URL: server.URL, t: t}
}

// Token makes an API token.
func (s *Site) Token(role auth.Role) string {
	s.t.Helper()
	token, err := s.App.Accounts.CreateToken(s.t.Context(), access.CommandLine, account.TokenRequest{Name: string(role), Role: string(role)})
	if err != nil {
		s.t.Fatal(err)
	}
	return token.Secret
}

// A Client keeps cookies and does not follow redirects.
type Client struct {
	// Header is sent with every request.
	Header http.Header

	site *Site
	http *http.Client
}

// Stranger returns a client that has not signed in.
func (s *Site) Stranger() *Client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{Header: http.Header{}, site: s, http: &http.Client{Jar: jar, CheckRedirect: stay}}
}

// As returns a client with a token of that role.
func (s *Site) As(role auth.Role) *Client {
	s.t.Helper()
	return s.Stranger().With("Authorization", "Bearer "+s.Token(role))
}

// With returns the same client sending one more header.
func (c *Client) With(name, value string) *Client {
	header := c.Header.Clone()
	header.Set(name, value)
	return &Client{Header: header, site: c.site, http: c.http}
}

// HTMX returns the same client asking as htmx does.
func (c *Client) HTMX() *Client { return c.With("HX-Request", "true") }

// Get asks for a path.
func (c *Client) Get(path string) *Response {
	c.site.t.Helper()
	return c.Do(http.MethodGet, path, "", nil)
}

// Post sends a form given as names and values in turn.
func (c *Client) Post(path string, pairs ...string) *Response {
	c.site.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return c.Do(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

// Do sends any request to a path, or to a whole URL.
func (c *Client) Do(method, path, contentType string, body io.Reader) *Response {
	t := c.site.t
	t.Helper()
	if strings.HasPrefix(path, "/") {
		path = c.site.URL + path
	}
	request, err := http.NewRequestWithContext(t.Context(), method, path, body)
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(request.Header, c.Header)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.http.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return &Response{Status: response.StatusCode, Header: response.Header, Body: string(text), asked: method + " " + path, t: t}
}

// A Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string

	asked string
	t     testing.TB
}

// Want ends the test unless the answer has the status and, with its HTML escapes undone, each text.
func (r *Response) Want(status int, texts ...string) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d\n%s", r.asked, r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(r.Body), text) {
			r.t.Fatalf("%s: no %q in\n%s", r.asked, text, r.Body)
		}
	}
	return r
}

// Lacks ends the test if the answer, as sent, has any of the texts.
func (r *Response) Lacks(texts ...string) *Response {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body, text) {
			r.t.Fatalf("%s: %q in\n%s", r.asked, text, r.Body)
		}
	}
	return r
}

// Location is where a plain or htmx redirect leads.
func (r *Response) Location() string { return r.Header.Get("Location") + r.Header.Get("HX-Redirect") }
