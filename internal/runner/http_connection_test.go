package runner_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/connection"
	"belfry/internal/connection/connectiontest"
	httpconn "belfry/internal/connection/http"
	"belfry/internal/runner"
)

const shopToken = "open+sesame/12345"

// connect gives the rig a connection named shop, to /v1 on its server.
func (r *rig) connect(values connection.Values) {
	values["base_url"] = r.server.URL + "/v1"
	set := connectiontest.New(r.T)
	set.Put("shop", httpconn.Kind, values)
	r.config.Connections = set.Find
}

func (r *rig) connectWithToken() {
	r.connect(connection.Values{"auth.type": "bearer", "auth.token": shopToken})
}

// watchSignIn has a path answer with the Authorization header's length.
func (r *rig) watchSignIn(path string) {
	r.routes[path] = func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `{"length": %d}`, len(request.Header.Get("Authorization")))
	}
}

func (r *rig) redirect(from, to string) {
	r.routes[from] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

func TestAConnectionSignsInAndItsEchoReachesNoExpression(t *testing.T) {
	for _, test := range []struct {
		values       connection.Values
		header, sent string
	}{
		{connection.Values{"auth.type": "bearer", "auth.token": shopToken}, "Authorization", "Bearer " + shopToken},
		{connection.Values{"auth.type": "basic", "auth.username": "ann", "auth.password": "sesame 1"}, "Authorization", "Basic YW5uOnNlc2FtZSAx"},
		{connection.Values{"auth.type": "basic", "auth.username": "key_sesame", "auth.password": "x"}, "Authorization", "Basic a2V5X3Nlc2FtZTp4"},
		{connection.Values{"auth.type": "header", "auth.name": "x-shop", "auth.value": "Key " + shopToken}, "X-Shop", "Key " + shopToken},
	} {
		r := newRig(t, `
- {id: a, http: {connection: shop, url: "/orders?a=1", query: {b: "2 3"}, headers: {X-Shop: mine, Authorization: mine}}, next: [b]}
- {id: b, http: {method: POST, url: URL/out, json: "{{ $.steps.a }}"}}`)
		r.connect(test.values)
		_, core, _ := strings.Cut(test.sent, " ")
		r.routes["/v1/orders"] = func(w http.ResponseWriter, request *http.Request) {
			r.same(request.Header.Values(test.header), []string{test.sent})
			w.Header().Set("X-Heard", test.sent)
			user, password, _ := request.BasicAuth()
			escaped := fmt.Sprintf(`\u%04x%s`, core[0], core[1:])
			fmt.Fprintf(w, `{"a": %q, "b": "%s", "c": %q, "box": 1.50}`, test.sent, escaped, user+" "+password)
		}
		var passedOn bytes.Buffer
		r.routes["/out"] = func(_ http.ResponseWriter, request *http.Request) { _, _ = passedOn.ReadFrom(request.Body) }
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.asked(), "v1/orders?a=1&b=2%203 out")
		r.same(r.value("steps", "a", "body", "b"), "***")
		for _, text := range []string{passedOn.String(), string(r.snapshot()[0]), string(r.snapshot()[1])} {
			if strings.Contains(text, "sesame") || strings.Contains(text, core[1:]) || !strings.Contains(text, "box") {
				t.Errorf("%s shows in %s", test.sent, text)
			}
		}
	}
}

func TestAnEchoIsFoundInMarkupAndInNestedJSON(t *testing.T) {
	for answer, want := range map[string]string{
		`<p>a &lt; b</p><p>open&#43;sesame&#x2F;12345 &amp; c</p>`: `<p>a &lt; b</p><p>*** &amp; c</p>`,
		`{"page": "<p>open+sesame&#47;12345</p>"}`:                 `map[page:<p>***</p>]`,
		`{"sent": "{\"key\": \"open+sesame\\\/12345\"}"}`:          `map[sent:{"key": "***"}]`,
		`<p>open&#43;door\\</p>`:                                   `<p>open&#43;door\\</p>`,
	} {
		r := newRig(t, "\n- {id: a, http: {connection: shop, url: /echo}}")
		r.connectWithToken()
		r.routes["/v1/echo"] = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.value("steps", "a", "body"), want)
	}
}

func TestAStepCannotTakeCredentialsOutOfTheBaseURL(t *testing.T) {
	for _, address := range []string{
		"/../admin", "..", "/a/../../admin", "/%2e%2e/admin", "/.%2E%2fadmin", "/%252e%252e/admin", `/..\admin`, "/..;/admin",
		"URL/admin", "URL/v10", "URL/v1%2Fx", "URL/v1/../admin", "//HOST/admin", "https://HOST/v1", "http://ann@HOST/v1", "http://localhost:PORT/v1",
	} {
		r := newRig(t, "\n- {id: a, http: {connection: shop, url: '{{ $.trigger }}'}}")
		r.connectWithToken()
		host := r.server.Listener.Addr().String()
		_, port, _ := strings.Cut(host, ":")
		r.job.Fire.Input = fmt.Sprintf("%q", strings.NewReplacer("URL", r.server.URL, "HOST", host, "PORT", port).Replace(address))
		r.expect(r.run(runner.Orderly), runner.Failed, "is not under")
		r.same(r.asked(), "")
	}
}

func TestAPathIsAddedToTheBaseURL(t *testing.T) {
	for address, want := range map[string]string{
		"": "v1", "/": "v1/", "orders": "v1/orders", "?a=1": "v1?a=1", "URL/v1/a": "v1/a", "/a..b/v1:run": "v1/a..b/v1:run", "/a%2Fb#c": "v1/a%2Fb",
	} {
		r := newRig(t, "\n- {id: a, http: {connection: shop, url: '"+address+"'}}")
		r.connectWithToken()
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.asked(), want)
	}
}

func TestARedirectKeepsCredentialsOnlyUnderTheBaseURL(t *testing.T) {
	signedIn := len("Bearer " + shopToken)
	for to, want := range map[string]int{"/v1/end": signedIn, "/end": 0, "/v1/%2e%2e/end": 0, "/away": 0} {
		r := newRig(t, "\n- {id: a, http: {connection: shop, url: /start}}")
		r.connectWithToken()
		r.redirect("/v1/start", to)
		r.redirect("/away", "/v1/end")
		for _, path := range []string{"/v1/end", "/end", "/v1/../end"} {
			r.watchSignIn(path)
		}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.value("steps", "a", "body", "length"), want)
	}
}

// A tokenServer gives numbered tokens that last an hour, and takes only the latest.
type tokenServer struct{ issued atomic.Int64 }

func (s *tokenServer) latest() string { return fmt.Sprint("Bearer issued-", s.issued.Load()) }

func (r *rig) connectWithOAuth() *tokenServer {
	tokens := &tokenServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "issued-%d", "expires_in": 3600}`, tokens.issued.Add(1))
	}))
	r.Cleanup(server.Close)
	r.connect(connection.Values{"auth.type": "oauth2", "auth.token_url": server.URL, "auth.client_id": "belfry", "auth.client_secret": "sesame"})
	r.routes["/v1/orders"] = func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != tokens.latest() {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, request.Header.Get("Authorization"))
	}
	return tokens
}

func TestRunsShareATokenAndRenewItOnce(t *testing.T) {
	r := newRig(t, "\n- {id: a, http: {connection: shop, method: POST, url: /orders, body: new}}")
	tokens := r.connectWithOAuth()
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "a", "body"), "Bearer ***")
	burst := func() {
		var runs sync.WaitGroup
		for range 20 {
			runs.Go(func() {
				r.same(r.runner.Run(r.ctx, r.program, r.job, &journal{stored: map[int][]byte{}}).Status, runner.Succeeded)
			})
		}
		runs.Wait()
	}
	burst()
	r.same(tokens.issued.Load(), 1)
	tokens.issued.Store(10)
	burst()
	r.same(tokens.issued.Load(), 11)
}

func TestASecond401FailsTheStep(t *testing.T) {
	r := newRig(t, "\n- {id: a, http: {connection: shop, url: /closed}}")
	tokens := r.connectWithOAuth()
	r.answer("/v1/closed", http.StatusUnauthorized)
	r.expect(r.run(runner.Orderly), runner.Failed, "401")
	r.same(r.asked(), "v1/closed v1/closed")
	r.same(tokens.issued.Load(), 2)
}

func TestATokenIsAskedForWithTheAudienceOnlyIfThereIsOne(t *testing.T) {
	for audience, want := range map[string]string{"": "[]", "https://shop.example/?a=b&c": "[https://shop.example/?a=b&c]"} {
		r := newRig(t, "\n- {id: a, http: {connection: shop, url: /orders}}")
		asked := make(chan string, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			_ = request.ParseForm()
			asked <- fmt.Sprint(request.PostForm["audience"])
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "issued"}`)
		}))
		r.Cleanup(server.Close)
		r.connect(connection.Values{
			"auth.type": "oauth2", "auth.token_url": server.URL, "auth.client_id": "belfry", "auth.client_secret": "sesame", "auth.audience": audience,
		})
		r.routes["/v1/orders"] = func(http.ResponseWriter, *http.Request) {}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(<-asked, want)
	}
}
