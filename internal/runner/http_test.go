package runner_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"belfry/internal/runner"
	"belfry/internal/step"
)

func TestDataStaysDataInARequest(t *testing.T) {
	r := newRig(t, `
triggers: [{id: t, rules: [{kind: days}], input: {value: 'a&b="c"/é {{ 1 }}'}}]
steps:
- id: a
  http:
    method: put
    url: URL/p/{{ $.trigger }}?typed=x y&v={{ $.trigger }}
    query: {k&: "{{ $.trigger }}"}
    headers: {idempotency-key: mine}
    json: {text: "<{{ $.trigger }}>", n: "{{ 1 + 1 }}", list: [1.5, null, "{{ [true] }}"]}`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	const encoded = "a%26b%3D%22c%22%2F%C3%A9%20%7B%7B%201%20%7D%7D"
	r.same(r.asked(), "p/"+encoded+"?typed=x%20y&v="+encoded+"&k%26="+encoded)
	r.same(r.value("steps", "a", "body", "body"), `{"list":[1.5,null,[true]],"n":2,"text":"<a&b=\"c\"/é {{ 1 }}>"}`)
	r.same(r.value("steps", "a", "body", "method"), "PUT")
	r.same(r.value("steps", "a", "body", "headers", "Content-Type"), "[application/json]")
	r.same(r.value("steps", "a", "body", "headers", "Idempotency-Key"), "[mine]")
}

func TestABodyReadsTheSameBeforeAndAfterAWait(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\ufeff{\"id\": 9007199254740993,\n \"f\": 2.0}\n", `{"f":2,"id":9007199254740993}`},
		{"text/html", `[1]`, `[1]`},
		{"application/problem+json", `7`, `7`},
		{"text/plain", `7`, `"7"`},
		{"application/json", `{"cut`, `"{\"cut"`},
		{"text/plain", "a\x00", `"a\u0000"`},
		{"text/csv; charset=ISO-8859-1", "M\xfcller", `"Müller"`},
		{`text/csv;Charset="windows-1252"`, "5 \x80", `"5 €"`},
		{"application/json; charset=latin1", "[\"\xfc\"]", `["ü"]`},
		{"application/json; charset=ISO-8859-1", `["ü"]`, `["ü"]`},
		{"text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", `"日本"`},
		{"text/csv", "\xff\xfea\x00\xfc\x00", `"aü"`},
		{"text/csv", "\ufeffid", `"id"`},
		{"text/plain; charset=nonsense", "ü", `"ü"`},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-15'?>\xa4", `"<?xml version='1.0' encoding='ISO-8859-15'?>€"`},
	} {
		r := newRig(t, `
- {id: a, http: {url: URL/a, headers: {Accept-Encoding: br}}, next: before}
- {id: before, set: {v: "{{ $.steps.a.body }}"}, next: nap}
- {id: nap, wait: {for: 1h}, next: after}
- {id: after, set: {v: "{{ $.steps.a.body }}"}}`)
		r.routes["/a"] = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, c.body)
			_ = packed.Close()
		}
		r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
		r.same(string(r.records()[1].Output), `{"v":`+c.want+`}`)
		r.same(string(r.records()[3].Output), `{"v":`+c.want+`}`)
	}
}

func TestLargeBodies(t *testing.T) {
	send := func(size int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("x", size)) }
	}
	r := newRig(t, `
- {id: unread, http: {url: URL/full}, next: read}
- {id: read, http: {url: URL/full}, next: count}
- {id: count, set: {n: "{{ len($.steps.read.body) + $.steps.unread.status }}"}, next: over}
- {id: over, http: {url: URL/over}, retry: {}}`)
	r.routes["/full"], r.routes["/over"] = send(step.MaxData), send(step.MaxData+1)
	r.expect(r.run(runner.Orderly), runner.Failed, "over: the response body is larger than the limit of 10 MiB")
	r.same(r.value("steps", "count", "n"), step.MaxData+200)
	if kept := r.value("steps", "unread", "body"); len(kept) > 300_000 || !strings.Contains(kept, "10,223,616 bytes cut here") {
		t.Errorf("kept %d bytes of a body that nothing reads", len(kept))
	}
}

func TestHeadersFollowARedirectOnlyToTheSameHost(t *testing.T) {
	var elsewhere string
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		elsewhere = fmt.Sprint(request.Method, " ", request.Header["X-Key"], request.Header["Authorization"], request.Header["Referer"], request.ContentLength)
	}))
	defer other.Close()
	r := newRig(t, ` [{id: a, http: {method: POST, url: URL/a, headers: {X-Key: k, Authorization: t}, body: hello}}]`)
	var nearby string
	r.routes["/a"] = http.RedirectHandler("/b", http.StatusTemporaryRedirect).ServeHTTP
	r.routes["/b"] = func(w http.ResponseWriter, request *http.Request) {
		nearby = fmt.Sprint(request.Method, " ", request.Header["X-Key"], request.ContentLength)
		http.Redirect(w, request, other.URL, http.StatusSeeOther)
	}
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(nearby, "POST [k] 5")
	r.same(elsewhere, "GET [] [] [] 0")

	r = newRig(t, ` [{id: a, http: {url: URL/a}}]`)
	r.routes["/a"] = http.RedirectHandler("/a", http.StatusFound).ServeHTTP
	r.expect(r.run(runner.Orderly), runner.Failed, "limit of 10 times")
}

func TestADeniedRangeIsRefusedAlsoBehindARedirectOrAName(t *testing.T) {
	for _, viaRedirect := range []bool{false, true} {
		r := newRig(t, ` [{id: a, http: {url: "{{ replace('URL', '127.0.0.1', 'localhost') }}/a"}, retry: {}}]`)
		r.config.Guard.Deny = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
		asked := ""
		if viaRedirect {
			r.config.Guard.Allow, asked = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, "a"
			r.routes["/a"] = http.RedirectHandler(strings.Replace(r.server.URL, "127.0.0.1", "127.0.0.2", 1), http.StatusFound).ServeHTTP
		}
		r.expect(r.run(runner.Orderly), runner.Failed, "is denied by this server's --deny-net")
		r.same(r.asked(), asked)
	}
}

func TestAPostIsNotSentAgainUnaskedWhenAKeptConnectionBreaks(t *testing.T) {
	r := newRig(t, ` [{id: warm, http: {url: URL/warm}, next: pay}, {id: pay, http: {method: POST, url: URL/pay, body: x}}]`)
	r.routes["/pay"] = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	r.expect(r.run(runner.Orderly), runner.Failed, "closed the connection")
	r.same(r.asked(), "warm pay")
}

func TestATimeoutIsRetried(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/a}, timeout: 20ms, retry: {attempts: 2}}]`)
	r.hang("/a")
	r.expect(r.finish(runner.Orderly), runner.Failed, "a: timed out (20 ms) after 2 attempts")
}

// A loopback target is never proxied, so this one is 0.0.0.0, which is also this machine.
func TestAProxyIsUsedAndItsTargetIsStillChecked(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, "proxied "+request.URL.Hostname())
	}))
	defer proxy.Close()
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("http_proxy", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	through := func(host string) *rig {
		return newRig(t, ` [{id: a, http: {url: "{{ replace('URL', '127.0.0.1', '`+host+`') }}"}}]`)
	}
	r := through("0.0.0.0")
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "a", "body"), "proxied 0.0.0.0")

	r = through("0.0.0.0")
	r.config.Guard.Deny = []netip.Prefix{netip.MustParsePrefix("::1/128")}
	r.expect(r.run(runner.Orderly), runner.Failed, "--deny-net")

	r = through("127.1")
	r.expect(r.run(runner.Orderly), runner.Failed, "nor an address written in full")
}

func TestAFailuresBodyIsQuotedWholeThoughItEndsAsASecretBegins(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/a, headers: {X-Key: "{{ $.secrets.K }}"}}}]`)
	r.secrets["K"] = "d41d8cd9"
	r.routes["/a"] = func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "key expired")
	}
	r.expect(r.run(runner.Orderly), runner.Failed, "403")
	r.same(r.records()[0].Error, "403 Forbidden\nkey expired")
}

func TestALongLoopStoresNoMoreThanTheLimitButKeepsWhatMatters(t *testing.T) {
	r := newRig(t, `
- {id: each, for_each: "1..70", http: {url: URL/big}, next: nap}
- {id: nap, wait: {for: 1h}, next: read}
- {id: read, http: {url: URL/big}, next: unread}
- {id: unread, http: {url: URL/big}, next: last}
- {id: last, http: {url: "URL/bad?{{ len($.steps.read.body) }}"}}`)
	body := strings.Repeat("x", 1<<20)
	r.routes["/big"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	r.routes["/bad"] = func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body[:9000], http.StatusBadRequest) }
	r.expect(r.finish(runner.Orderly), runner.Failed, "last: 400")
	r.same(r.hits[len(r.hits)-1], "bad?1048576")
	whole := map[string]int{}
	for _, record := range r.records() {
		if len(record.Output) > 9000 {
			whole[record.Step]++
		} else if record.Step == "unread" && !strings.Contains(string(record.Output), "limit of 64 MiB") {
			t.Errorf("in place of an output: %s", record.Output)
		}
	}
	r.same(whole, "map[each:63 last:1 read:1]")
}
