package httpconn_test

import (
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/connection"
	httpconn "belfry/internal/connection/http"
)

// working has the settings of a connection that signs in to the strict server, apart from those in changes.
func (n *nginx) working(changes ...string) connection.Values {
	client := issue("belfry", n.authority, time.Hour)
	values := connection.Values{
		"base_url": "https://" + n.strict + "/v1", "auth.type": "bearer", "auth.token": "from-nginx",
		"ca": n.authority.cert, "client_cert": client.cert, "client_key": strings.ReplaceAll(client.pem, "\n", "\r\n"),
	}
	for i := 0; i < len(changes); i += 2 {
		values[changes[i]] = changes[i+1]
	}
	return values
}

func (n *nginx) withOAuth(tokenURL string) connection.Values {
	return n.working("auth.type", "oauth2", "auth.token", "", "auth.token_url", tokenURL, "auth.client_id", "belfry", "auth.client_secret", "sesame")
}

func try(t *testing.T, a *app.App, values connection.Values) string {
	t.Helper()
	test, err := a.Settings.TestConnection(t.Context(), apptest.Admin, settings.ConnectionChange{Name: "shop", Kind: "http", Values: values})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(test.Works, " ", test.Message)
}

func TestATestSaysExactlyWhatIsWrong(t *testing.T) {
	n := startNginx(t)
	a := apptest.New(t)
	stranger := issue("stranger", issue("Other CA", nil, time.Hour), time.Hour)
	byName := strings.Replace(n.strict, "127.0.0.1", "localhost", 1)
	for _, test := range []struct {
		values     connection.Values
		works      bool
		want, then string
	}{
		{n.working(), true, "answered 200 OK", ""},
		{n.withOAuth("https://" + n.strict + "/token"), true, "gave a token", "200 OK"},
		{n.working("base_url", "https://"+n.lenient), true, "404", "try a step"},
		{n.working("auth.token", "sesame"), false, "does not take the credentials", "bad token"},
		{n.working("ca", ""), false, "unknown authority", "Shop CA"},
		{n.working("client_cert", "", "client_key", ""), false, "400", "No required SSL certificate was sent"},
		{n.working("client_cert", stranger.cert, "client_key", stranger.pem), false, "400", "SSL certificate error"},
		{n.working("base_url", "https://"+byName), false, "a certificate for another name", "localhost"},
		{n.working("base_url", "https://"+n.expired), false, "is not valid", "expired"},
		{n.working("base_url", "https://"+n.plain), false, "does not speak TLS", ""},
		{n.working("base_url", "https://"+freeAddress()), false, "refused the connection", ""},
		{n.working("base_url", "https://"+n.lenient+"/down"), false, "503", ""},
		{connection.Values{"base_url": "http://" + n.strict}, false, "plain HTTP request was sent to HTTPS port", ""},
		{connection.Values{"base_url": "http://" + n.plain}, false, "301", "change the base URL"},
		{n.withOAuth("https://" + n.lenient + "/token"), false, "the token server answered 404", ""},
		{n.withOAuth("https://" + n.expired), false, "the token server was not reached", "expired"},
	} {
		got := try(t, a, test.values)
		if !strings.HasPrefix(got, fmt.Sprint(test.works)) || !strings.Contains(got, test.want) || !strings.Contains(got, test.then) || strings.Contains(got, "sesame") {
			t.Errorf("got %q, want %t, %q and %q", got, test.works, test.want, test.then)
		}
	}
}

func TestTheNetworkRulesHoldForAConnectionAndItsTokenServer(t *testing.T) {
	n := startNginx(t)
	a := apptest.New(t, func(config *app.Config) { config.Guard.Deny = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} })
	for _, values := range []connection.Values{n.working(), {"base_url": "http://" + n.plain}, n.withOAuth("https://" + n.strict + "/token")} {
		if got := try(t, a, values); !strings.Contains(got, "--deny-net") {
			t.Errorf("got %q", got)
		}
	}
}

func TestAStepShowsItsCertificateOnlyUnderTheBaseURL(t *testing.T) {
	n := startNginx(t)
	a := apptest.New(t)
	change := settings.ConnectionChange{Name: "shop", Kind: "http", Values: n.withOAuth("https://" + n.strict + "/token")}
	if err := a.Settings.SaveConnection(t.Context(), apptest.Admin, change); err != nil {
		t.Fatal(err)
	}
	apptest.Publish(t, a, "f", `
name: F
steps:
  - {id: own, http: {connection: shop, url: /orders}, next: [away]}
  - {id: away, http: {connection: shop, url: /away}, next: [judge]}
  - id: judge
    condition:
      cases: [{if: '$.steps.own.body.client == "CN=belfry" && $.steps.away.body.client + $.steps.away.body.signed == ""', next: [RESOLVE_SUCCESS]}]
      else: [RESOLVE_ERROR]`)
	started, err := a.Control.RunNow(t.Context(), apptest.Admin, "f", control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if run := apptest.Await(t, a, started.ID); run.Status != "succeeded" || len(run.Records) != 3 {
		t.Errorf("got %s (%s) after %d steps", run.Status, run.Reason, len(run.Records))
	}
}

func TestCertificatesAreCheckedAtTheirFields(t *testing.T) {
	n := &nginx{authority: issue("Shop CA", nil, time.Hour), strict: "shop.test"}
	for path, changes := range map[string][]string{
		"client_key: is not this certificate's key": {"client_key", n.authority.pem},
		"client_key: give the certificate's":        {"client_key", ""},
		"client_cert: this holds a private key":     {"client_cert", n.authority.cert + n.authority.pem},
		"client_cert: a certificate needs":          {"base_url", "http://shop.test"},
		"ca: give a certificate as PEM":             {"ca", "MIIB"},
	} {
		_, problems := connection.Edit{Values: n.working(changes...)}.Apply(httpconn.Kind, nil)
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), path) {
			t.Errorf("got %q, want %q", problems, path)
		}
	}
}

func TestAClientSecretFollowsNeitherOfItsServers(t *testing.T) {
	n := &nginx{authority: issue("Shop CA", nil, time.Hour), strict: "shop.test"}
	stored := n.withOAuth("https://login.test/token")
	old, _ := connection.Edit{Values: stored}.Apply(httpconn.Kind, nil)
	for path, address := range map[string]string{"base_url": "https://other.test", "auth.token_url": "http://login.test/token"} {
		moved := maps.Clone(stored)
		moved[path] = address
		delete(moved, "auth.client_secret")
		delete(moved, "client_key")
		_, problems := connection.Edit{Values: moved}.Apply(httpconn.Kind, old)
		if problems.At("auth.client_secret") == "" || problems.At("client_key") == "" {
			t.Errorf("moving %s gives %q", path, problems)
		}
	}
}

func TestAKeyThatIsGivenAsTheUserNameIsACredential(t *testing.T) {
	values := connection.Values{"base_url": "https://shop.test", "auth.type": "basic", "auth.username": "key_sesame"}
	old, _ := connection.Edit{Values: values}.Apply(httpconn.Kind, nil)
	shown, withheld := connection.Public(old)
	kept, problems := connection.Edit{Values: shown}.Apply(httpconn.Kind, old)
	if shown["auth.username"] != "" || len(withheld) != 1 || problems != nil || !maps.Equal(connection.ValuesOf(kept), values) {
		t.Errorf("it shows %v, and an edit gives %v, %v", shown, connection.ValuesOf(kept), problems)
	}
}
