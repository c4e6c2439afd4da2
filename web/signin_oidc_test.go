package web_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/site"
	"belfry/web/webtest"
)

func siteWithProvider(t *testing.T) (*webtest.Site, *mockoidc.MockOIDC) {
	t.Helper()
	return loggingSiteWithProvider(t, t.Output())
}

func loggingSiteWithProvider(t *testing.T, log io.Writer) (*webtest.Site, *mockoidc.MockOIDC) {
	t.Helper()
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	return webtest.Serve(t, apptest.New(t), site.Config{Log: slog.New(slog.NewTextHandler(log, nil)), OIDC: &auth.OIDC{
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
	site := webtest.Serve(t, apptest.New(t), site.Config{OIDC: &auth.OIDC{Issuer: broken.URL, ClientID: "belfry"}})
	setUp(t, site)
	site.Stranger().Get("/sign-in/oidc").Want(422, "did not work")
	signIn(site.Stranger(), adminPassword).Want(303)
}

// A profile is someone at a provider that, like Entra ID, says nothing of verification in its UserInfo.
type profile struct {
	Subject        string `json:"-"`
	Email          string `json:"email,omitempty"`
	Verified       any    `json:"email_verified,omitempty"`
	DomainVerified any    `json:"xms_edov,omitempty"`
}

func (p profile) ID() string { return p.Subject }

func (p profile) Userinfo([]string) ([]byte, error) {
	return json.Marshal(map[string]string{"sub": p.Subject, "email": p.Email})
}

func (p profile) Claims(_ []string, standard *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	return struct {
		*mockoidc.IDTokenClaims
		profile
	}{standard, p}, nil
}

// comeBack follows a redirect to the provider as someone, and returns Belfry's answer to their return.
func comeBack(browser *webtest.Client, sent *webtest.Response, provider *mockoidc.MockOIDC, as profile) *webtest.Response {
	provider.QueueUser(as)
	return browser.Get(browser.Get(sent.Want(303).Location()).Want(302).Location())
}

func TestOnlyAnAddressThatTheProviderVouchesForFindsAnAccount(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	site, provider := loggingSiteWithProvider(t, log)
	setUp(t, site)
	signOn := func(as profile) *webtest.Response {
		browser := site.Stranger()
		return comeBack(browser, browser.Get("/sign-in/oidc"), provider, as)
	}
	for _, unverified := range []profile{
		{Subject: "no-claim", Email: adminEmail},
		{Subject: "no-address", DomainVerified: true},
		{Subject: "entra", Email: adminEmail, DomainVerified: false},
		{Subject: "authentik", Email: adminEmail, Verified: false},
		{Subject: "both", Email: adminEmail, Verified: false, DomainVerified: true},
	} {
		signOn(unverified).Want(422, "invitation link")
		logged, _ := os.ReadFile(log.Name())
		if lines := strings.Split(string(logged), "\n"); !strings.Contains(lines[len(lines)-2], unverified.Subject+`" email=`) {
			t.Errorf("the log has %s", logged)
		}
	}
	signOn(profile{Subject: "1", Email: adminEmail, DomainVerified: true}).Want(303)
	signOn(profile{Subject: "2", Email: "ops@staff.example", DomainVerified: "1"}).Want(303)
}

func TestAnInvitationLinkTiesAnUnverifiedIdentityToItsAccount(t *testing.T) {
	site, provider := siteWithProvider(t)
	setUp(t, site)
	invitation, err := site.App.Accounts.Invite(t.Context(), apptest.Admin, "new@example.com", "editor")
	if err != nil {
		t.Fatal(err)
	}
	claimingMore := profile{Subject: "1", Email: adminEmail, Verified: false}
	browser, late := site.Stranger(), site.Stranger()
	browser.Get(invitation.Path).Want(200, `href="`+invitation.Path+`/oidc"`)
	comeBack(browser, browser.Get(invitation.Path+"/oidc"), provider, claimingMore).Want(303)
	comeBack(late, late.Get(invitation.Path+"/oidc"), provider, profile{Subject: "2"}).Want(422, "already used")
	late.Get(invitation.Path).Want(410, "This link no longer works").Lacks("Gone")

	nextDay := site.Stranger()
	comeBack(nextDay, nextDay.Get("/sign-in/oidc"), provider, claimingMore).Want(303)
	for _, client := range []*webtest.Client{browser, nextDay} {
		client.Get("/settings/account").Want(200, "new@example.com", "Editors build")
	}
}

func TestSomeoneSignedInConnectsAnUnverifiedIdentity(t *testing.T) {
	const connect = "/sign-in/oidc/connect"
	site, provider := siteWithProvider(t)
	admin, other := setUp(t, site), site.Stranger()
	colleague := profile{Subject: "1", Email: "ops@staff.example", Verified: true}
	comeBack(other, other.Get("/sign-in/oidc"), provider, colleague).Want(303)
	comeBack(admin, admin.Post(connect), provider, colleague).Want(422, "already connected to ops@staff.example")
	site.As(auth.Admin).Post(connect).Want(422, "sign in with your password")

	own := profile{Subject: "2"}
	sent := admin.Post(connect)
	admin.Post("/sign-out")
	comeBack(admin, sent, provider, own).Want(422, "signed out on the way")
	signIn(admin, adminPassword).Want(303)
	admin.Get("/settings/account").Want(200, connect)
	comeBack(admin, admin.Post(connect), provider, own).Want(303)

	nextDay := site.Stranger()
	comeBack(nextDay, nextDay.Get("/sign-in/oidc"), provider, own).Want(303)
	nextDay.Get("/settings/account").Want(200, adminEmail, "Your account is connected")
}
