package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web"
	"belfry/web/webtest"
)

func siteWithProvider(t *testing.T) (*webtest.Site, *mockoidc.MockOIDC) {
	t.Helper()
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	return webtest.Serve(t, apptest.New(t), web.Config{OIDC: &auth.OIDC{
		Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
		Admission: auth.Admission{Allow: []string{"@staff.example"}, Role: auth.Viewer},
	}}), provider
}

// visitProvider returns the address to which the provider sends the browser back, after alter has changed the request.
func visitProvider(t *testing.T, browser *webtest.Client, alter url.Values) string {
	t.Helper()
	request, err := url.Parse(browser.Get("/sign-in/oidc?next=%2Fsettings%3Fa%3Db").Want(303).Location())
	if err != nil {
		t.Fatal(err)
	}
	query := request.Query()
	for name := range alter {
		query.Set(name, alter.Get(name))
	}
	request.RawQuery = query.Encode()
	return browser.Get(request.String()).Want(302).Location()
}

func TestSingleSignOnAdmitsOnlyInvitedOrAllowedVerifiedIdentities(t *testing.T) {
	site, provider := siteWithProvider(t)
	setUp(t, site).Post("/settings/invitations", "email", "editor@example.com", "role", "editor").Want(200)
	for _, test := range []struct {
		subject, email string
		verified       bool
		// want is on the account page, or else is the refusal.
		want     string
		admitted bool
	}{
		{"1", "editor@example.com", false, "did not give a verified email", false},
		{"1", "Editor@Example.com", true, "Editors build", true},
		{"1", "renamed@example.com", true, "editor@example.com", true},
		{"2", "editor@example.com", true, "belongs to another account", false},
		{"3", "ops@staff.example", false, "did not give a verified email", false},
		{"3", "ops@staff.example", true, "Viewers see", true},
		{"4", "other@example.com", true, "ask an admin for an invitation", false},
		{"5", adminEmail, true, "Admins also manage", true},
	} {
		provider.QueueUser(&mockoidc.MockUser{Subject: test.subject, Email: test.email, EmailVerified: test.verified})
		browser := site.Stranger()
		back := browser.Get(visitProvider(t, browser, nil))
		if !test.admitted {
			back.Want(422, test.want)
			browser.Get("/settings/account").Want(303)
			continue
		}
		if to := back.Want(303).Location(); to != "/settings?a=b" {
			t.Errorf("%s lands on %q", test.email, to)
		}
		browser.Get("/settings/account").Want(200, test.want)
	}
}

func TestAnAnswerFromTheProviderServesOnlyTheSignInThatAskedForIt(t *testing.T) {
	site, provider := siteWithProvider(t)
	visit := func(browser *webtest.Client, alter url.Values) string {
		provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "ops@staff.example", EmailVerified: true})
		return visitProvider(t, browser, alter)
	}
	browser, other := site.Stranger(), site.Stranger()
	callback := visit(browser, nil)
	other.Get(callback).Want(422, "began in another browser")
	visit(other, nil)
	other.Get(callback).Want(422, "began in another browser")
	for _, name := range []string{"nonce", "code_challenge"} {
		other.Get(visit(other, url.Values{name: {"of another sign-in"}})).Want(422, "did not work")
	}
	browser.Get(callback).Want(303)
	browser.Get(callback).Want(422)
}

func TestPasswordsWorkWhileTheProviderIsDown(t *testing.T) {
	broken := httptest.NewServer(http.NotFoundHandler())
	defer broken.Close()
	site := webtest.Serve(t, apptest.New(t), web.Config{OIDC: &auth.OIDC{Issuer: broken.URL, ClientID: "belfry"}})
	setUp(t, site)
	site.Stranger().Get("/sign-in/oidc").Want(422, "did not work")
	signIn(site.Stranger(), adminPassword).Want(303)
}
