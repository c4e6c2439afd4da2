package web_test

import (
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/web/site"
	"belfry/web/webtest"
)

const adminEmail, adminPassword = "admin@example.com", "correct horse battery"

// setUp makes the first admin and returns their browser.
func setUp(t *testing.T, site *webtest.Site) *webtest.Client {
	t.Helper()
	path, err := site.App.Accounts.SetUpPath(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	browser := site.Stranger()
	browser.Post(path, "email", adminEmail, "password", adminPassword).Want(303)
	return browser
}

func signIn(client *webtest.Client, password string, more ...string) *webtest.Response {
	return client.Post("/sign-in", append(more, "email", adminEmail, "password", password)...)
}

func TestSigningOutEndsTheSessionOnTheServer(t *testing.T) {
	site := webtest.New(t)
	setUp(t, site)
	browser := site.Stranger()
	signIn(browser, "a wrong password").Want(422, "wrong email address or password", adminEmail).Lacks("a wrong password")
	set := signIn(browser, adminPassword).Want(303).Header.Get("Set-Cookie")
	if !strings.HasSuffix(set, "; HttpOnly; SameSite=Lax") {
		t.Errorf("the cookie is %q", set)
	}
	session, _, _ := strings.Cut(set, ";")
	copied := site.Stranger().With("Cookie", session)
	copied.With("Authorization", "Basic cHJveHk6cHJveHk=").Get("/settings/account").Want(200, adminEmail)
	browser.Post("/sign-out").Want(303)
	copied.Get("/settings/account").Want(303)
}

func TestSignInLeadsOnlyToThisServer(t *testing.T) {
	browser := setUp(t, webtest.New(t))
	for next, want := range map[string]string{
		"/runs?status=failed":   "/runs?status=failed",
		"":                      "/flows",
		"https://other.example": "/flows",
		"//other.example":       "/flows",
		`/\other.example`:       "/flows",
		"/\t/other.example":     "/flows",
	} {
		if got := signIn(browser, adminPassword, "next", next).Want(303).Location(); got != want {
			t.Errorf("next=%q leads to %q", next, got)
		}
	}
}

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}

func TestOnlyATrustedProxyIsBelievedAboutTheClient(t *testing.T) {
	for name, test := range map[string]struct {
		proxies            []netip.Prefix
		guesser, another   string
		anotherIsThrottled bool
	}{
		"no proxy":           {nil, "192.0.2.1", "192.0.2.2", true},
		"trusted":            {loopback, "192.0.2.1", "192.0.2.2", false},
		"the client's claim": {loopback, "192.0.2.1", "192.0.2.2, 192.0.2.1", true},
		"one IPv6 network":   {loopback, "2001:db8::1", "2001:db8::2", true},
	} {
		t.Run(name, func(t *testing.T) {
			site := webtest.Serve(t, apptest.New(t), site.Config{TrustedProxies: test.proxies})
			setUp(t, site)
			for i := range 5 {
				signIn(site.Stranger().With("X-Forwarded-For", test.guesser), strconv.Itoa(i)).Want(422, "wrong")
			}
			got := signIn(site.Stranger().With("X-Forwarded-For", test.another), adminPassword)
			if test.anotherIsThrottled {
				got.Want(422, "too many failed attempts")
			} else {
				got.Want(303)
			}
		})
	}
}

func TestCookiesAndLinksFollowThePublicAddress(t *testing.T) {
	for name, test := range map[string]struct {
		config site.Config
		link   string
	}{
		"base URL":        {site.Config{BaseURL: "https://belfry.example"}, "https://belfry.example/join/"},
		"trusted proxy":   {site.Config{TrustedProxies: loopback}, "https://127.0.0.1:"},
		"untrusted proxy": {site.Config{}, "http://127.0.0.1:"},
	} {
		t.Run(name, func(t *testing.T) {
			site := webtest.Serve(t, apptest.New(t), test.config)
			setUp(t, site)
			proxied := site.Stranger().With("X-Forwarded-Proto", "https").With("Origin", test.config.BaseURL)
			set := signIn(proxied, adminPassword).Want(303).Header.Get("Set-Cookie")
			secure := strings.HasPrefix(set, "__Host-") && strings.Contains(set, "; Secure")
			if secure != strings.HasPrefix(test.link, "https") {
				t.Errorf("the cookie is %q", set)
			}
			session, _, _ := strings.Cut(set, ";")
			proxied.With("Cookie", session).Post("/settings/invitations", "email", "editor@example.com", "role", "editor").Want(200, test.link)
		})
	}
}
