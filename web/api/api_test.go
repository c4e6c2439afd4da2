package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/labstack/echo/v4"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/api"
	"belfry/web/webtest"
)

const hourly = `name: Hourly
triggers:
  - {id: clock, rules: [{kind: hours}]}
steps:
  - {id: note, set: {at: "{{ $.fire.scheduledAt }}"}}
`

// A caller calls the API of a site whose clock stands at 12:30 on Wednesday 10 March 2027.
type caller struct {
	*webtest.Client
	site  *webtest.Site
	clock *apptest.Clock
}

func newCaller(t testing.TB) caller {
	t.Helper()
	clock := apptest.NewClock(t, "2027-03-10T12:30:00Z")
	site := webtest.New(t, clock.Use)
	return caller{site.As(auth.Admin), site, clock}
}

func (c caller) as(role auth.Role) caller { return caller{c.site.As(role), c.site, c.clock} }

func (c caller) with(header, value string) caller {
	return caller{c.With(header, value), c.site, c.clock}
}

// call sends a body as "curl -d" does, under the content type of a form.
func (c caller) call(route, body string) *webtest.Response {
	method, path, _ := strings.Cut(route, " ")
	return c.Do(method, api.Prefix+path, "application/x-www-form-urlencoded", strings.NewReader(body))
}

func (c caller) publish(slug, document string) {
	c.call("PUT /flows/"+slug, document).Want(http.StatusOK)
	c.call("POST /flows/"+slug+"/publish", "").Want(http.StatusOK)
}

func decode[T any](t testing.TB, response *webtest.Response) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(response.Want(http.StatusOK).Body), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestBadInputIsAProblemThatNamesTheField(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	c.call("PUT /flows/broken", "name: Broken\ntriggers: [{id: t, rules: [{kind: cron, expr: '61 * * * *'}]}]").Want(http.StatusOK)
	for _, test := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"PUT /flows/a", "name: A\nsteps:\n  - id: x\n    htpp: {}", 422, `"line":4`},
		{"PUT /flows/a", `{"name": "A", "steps": 3}`, 422, `"path":"steps"`},
		{"PUT /flows/a", "", 422, "required"},
		{"PUT /flows/a", strings.Repeat("#", 1<<20+1), 413, "MiB"},
		{"PUT /flows/Not%20a%20slug", hourly, 422, `"path":"slug"`},
		{"POST /flows/broken/publish", "", 422, `"path":"triggers[0].rules[0].expr"`},
		{"POST /flows/broken/run", "", 409, "not published"},
		{"GET /flows/absent", "", 404, "absent"},
		{"GET /flows/hourly?verbose=1", "", 422, `"path":"verbose"`},
		{"POST /flows/hourly/pause", `{"until": "tomorrow"}`, 422, `"path":"until"`},
		{"POST /flows/hourly/pause", `{"until": "2020-01-01T00:00:00Z"}`, 422, "future"},
		{"POST /flows/hourly/pause", `{"triger": "clock"}`, 422, `"path":"triger"`},
		{"POST /flows/hourly/pause", `{"trigger": "other"}`, 422, `"path":"trigger"`},
		{"POST /flows/hourly/pause", `{"note": "\u0000"}`, 422, "NUL"},
		{"POST /flows/hourly/pause", `{"note": `, 422, "JSON"},
		{"POST /flows/hourly/backfill", `{"from": "2027-03-01T00:00:00Z"}`, 422, "to"},
		{"POST /flows/hourly/versions/9/activate", "", 404, "version 9"},
		{"GET /runs.csv?status=fine", "", 422, `"path":"status"`},
		{"GET /runs/first", "", 422, `"path":"id"`},
		{"GET /runs/12345", "", 404, "12345"},
	} {
		response := c.call(test.route, test.body).Want(test.status, test.says, `"title":`, `"detail":`)
		if got := response.Header.Get("Content-Type"); got != "application/problem+json" {
			t.Errorf("%s: content type %q", test.route, got)
		}
	}
}

func TestExtremeValuesAreNeverAServerError(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	for _, value := range []string{
		`"0000-01-01T00:00:00+23:00"`, `"0001-01-01T00:00:00Z"`, `"1969-12-31T23:59:59Z"`, `"9999-12-31T23:59:59-23:00"`, `null`, `1e99`, `[]`, `""`,
	} {
		for route, body := range map[string]string{
			"POST /flows/hourly/run":      `{"at": %[1]s}`,
			"POST /flows/hourly/pause":    `{"until": %[1]s}`,
			"POST /flows/hourly/backfill": `{"from": %[1]s, "to": %[1]s}`,
			"POST /preview":               `{"trigger": {"rules": [{"kind": "days"}]}, "after": %[1]s}`,
			"POST /apply":                 `{"flows": [{"slug": "a", "document": %[1]s}]}`,
			"POST /check":                 `{"flows": %[1]s}`,
			"POST /pause":                 `%[1]s`,
		} {
			if response := c.call(route, fmt.Sprintf(body, value)); response.Status >= 500 {
				t.Errorf("%s with %s: %s", route, value, response.Body)
			}
		}
	}
	// What was taken must read back as times.
	decode[api.RunPage](t, c.call("GET /runs", ""))
	decode[api.Flow](t, c.call("GET /flows/hourly", ""))
}

func TestABodyThatBreaksOffIsTheCallersFault(t *testing.T) {
	site := webtest.New(t)
	request := httptest.NewRequest(http.MethodPut, api.Prefix+"/flows/a", iotest.ErrReader(io.ErrUnexpectedEOF))
	request.Header.Set("Authorization", "Bearer "+site.Token(auth.Editor))
	response := httptest.NewRecorder()
	if site.Server.ServeHTTP(response, request); response.Code != http.StatusBadRequest {
		t.Errorf("got %d %s", response.Code, response.Body)
	}
}

// BenchmarkMount is what registering the API adds to start-up.
func BenchmarkMount(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		api.Mount(echo.New(), api.Config{Allow: func(string, string, api.Rule) {}})
	}
}
