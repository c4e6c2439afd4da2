package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"belfry/internal/runner"
)

func TestARedirectNeverLosesARequestAndAlwaysShows(t *testing.T) {
	for _, c := range []struct {
		method  string
		status  int
		arrives string
	}{
		{"POST", 301, ""}, {"POST", 302, ""}, {"POST", 303, "GET "}, {"POST", 307, "POST hello"}, {"POST", 308, "POST hello"},
		{"PUT", 301, "PUT hello"}, {"DELETE", 302, "DELETE hello"}, {"PUT", 303, "GET "}, {"GET", 301, "GET hello"},
	} {
		r := newRig(t, ` [{id: a, http: {method: `+c.method+`, url: URL/old, body: hello}, retry: {}}]`)
		r.routes["/old"] = http.RedirectHandler("/new", c.status).ServeHTTP
		hop := fmt.Sprintf("%d %s to %s/new", c.status, http.StatusText(c.status), r.server.URL)
		result := r.run(runner.Orderly)
		if c.arrives == "" {
			r.expect(result, runner.Failed, hop)
			r.same(r.asked(), "old")
			r.same(r.value("steps", "a", "headers", "location"), "/new")
			continue
		}
		r.expect(result, runner.Succeeded, "")
		r.same(r.value("steps", "a", "body", "method")+" "+r.value("steps", "a", "body", "body"), c.arrives)
		r.same(r.records()[0].Log, hop+", followed with "+strings.Fields(c.arrives)[0]+"\n")
	}

	r := newRig(t, ` [{id: a, http: {method: POST, url: URL/a}}]`)
	r.answer("/a", 301)
	r.expect(r.run(runner.Orderly), runner.Failed, "without a new address")
}

func TestAGetThatIsSentAgainSaysSo(t *testing.T) {
	r := newRig(t, ` [{id: warm, http: {url: URL/warm}, next: a}, {id: a, http: {url: URL/a}}]`)
	r.routes["/a"] = func(http.ResponseWriter, *http.Request) {
		if r.asked() == "warm a" {
			panic(http.ErrAbortHandler)
		}
	}
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.records()[0].Log, "")
	r.same(r.records()[1].Log, "Sent again, as the server had closed the connection\n")
}

func TestABodyThatIsNotTextIsNeverPassedOn(t *testing.T) {
	for contentType, why := range map[string]string{
		"text/csv":                            "is not UTF-8 text and names no other charset",
		"application/json; charset=utf-8":     "is not the utf-8 text that it claims to be",
		"text/csv; charset=nonsense":          `is in the charset "nonsense"`,
		"application/pdf; charset=ISO-8859-1": "is not text",
	} {
		r := newRig(t, `
- {id: unread, http: {url: URL/a}, next: read}
- {id: read, http: {url: URL/a}, retry: {}, next: use}
- {id: use, http: {url: "URL/{{ $.steps.unread.status }}", body: "{{ $.steps.read.body }}"}}`)
		r.routes["/a"] = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("X-Name", "M\xfcller")
			_, _ = io.WriteString(w, "M\xfcller")
		}
		r.expect(r.run(runner.Orderly), runner.Failed, "read: a later step reads the response body, which "+why)
		r.same(r.trace(), "unread:succeeded read:failed")
		r.same(strings.HasPrefix(r.value("steps", "unread", "body"), "… 6 bytes left out"), true)
		r.same(r.value("steps", "unread", "headers", "x-name"), "Müller")
	}
}

func TestABodyIsSentInTheCharsetThatItsHeaderNames(t *testing.T) {
	r := newRig(t, ` [{id: a, for_each: "['Müller', '日本']", http: {url: URL/a, headers: {Content-Type: "text/csv; charset=ISO-8859-1"}, body: "{{ $.item }}"}}]`)
	var got []byte
	r.routes["/a"] = func(_ http.ResponseWriter, request *http.Request) { got, _ = io.ReadAll(request.Body) }
	r.expect(r.run(runner.Orderly), runner.Failed, "(item 2 of 2): the body has a character that ISO-8859-1")
	r.same(string(got), "M\xfcller")
}
