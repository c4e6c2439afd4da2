package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"belfry/internal/capacity"
	"belfry/internal/flow"
	"belfry/internal/runner"
)

// list serves three pages of two items at /v1/list. The last has no cursor, and a null for next.
func (r *rig) list() {
	r.routes["/v1/list"] = func(w http.ResponseWriter, request *http.Request) {
		page, _ := strconv.Atoi(request.URL.Query().Get("page"))
		page = max(page, 1)
		more := `"next": null`
		if page < 3 {
			w.Header().Add("Link", `<list?page=1>; rel="first"; title="a, <b>; rel=next"`)
			w.Header().Add("Link", fmt.Sprintf(`<list?page=9>; rel=last, <?page=%d&f=a,b>; REL="prefetch Next"`, page+1))
			more = fmt.Sprintf(`"next": "/v1/list?page=%d", "cursor": %[1]d`, page+1)
		}
		fmt.Fprintf(w, `{"data": [%d, %d], %s}`, 2*page-1, 2*page, more)
	}
}

func pagedRig(t *testing.T, paginate string) *rig {
	r := newRig(t, `
- {id: a, http: {connection: shop, url: "/list?page=1&size=2", paginate: {items: $.page.body.data, `+paginate+`}}, next: [b]}
- {id: b, set: {count: "{{ len($.steps.a.items) }}"}}`)
	r.connectWithToken()
	r.list()
	return r
}

func TestPagesAreFollowedByLinkURLOrCursor(t *testing.T) {
	for paginate, later := range map[string]string{
		`max: 3`:                        "page=2&f=a,b v1/list?page=3&f=a,b",
		`url: "{{ $.page.body.next }}"`: "page=2 v1/list?page=3",
		`url: "/list?page={{ $.page.body.cursor }}&q={{ '' }}"`:             "page=2&q= v1/list?page=3&q=",
		`query: {page: "{{ $.page.body.cursor }}"}`:                         "size=2&page=2 v1/list?size=2&page=3",
		`query: {page: "{{ $.page.number < 3 ? $.page.number + 1 : '' }}"}`: "size=2&page=2 v1/list?size=2&page=3",
	} {
		r := pagedRig(t, paginate)
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.asked(), "v1/list?page=1&size=2 v1/list?"+later)
		r.same(r.value("steps", "a", "items"), "[1 2 3 4 5 6]")
		r.same(r.value("steps", "a", "body", "data"), "[5 6]")
		r.same(r.value("steps", "b", "count"), 6)
	}
}

func TestACursorIsSetInTheFirstPagesJSONBody(t *testing.T) {
	for cursor, reason := range map[string]string{
		"$.page.body.cursor ?? null":   "",
		"$.page.number > 0 ? 2 : null": "page 2: the next page would be page 2 again",
		"$.page.body.cursr":            "page 1: $.page.body.cursr does not exist",
	} {
		r := newRig(t, `
- id: a
  http:
    connection: shop
    method: POST
    url: /search
    json: {query: q, variables: {shop: 12345678901234567890, after: null}}
    paginate: {items: $.page.body.data, json: {variables: {after: "{{ `+cursor+` }}"}}}`)
		r.connectWithToken()
		var bodies []string
		r.routes["/v1/search"] = func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			bodies = append(bodies, request.Header.Get("Content-Type")+" "+string(body))
			fmt.Fprint(w, []string{`{"data": [1], "cursor": 2}`, `{"data": [2], "cursor": ["a", 3]}`, `{"data": [3]}`}[len(bodies)-1])
		}
		if reason != "" {
			r.expect(r.run(runner.Orderly), runner.Failed, reason)
			continue
		}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.value("steps", "a", "items"), "[1 2 3]")
		for i, after := range []string{"null", "2", `["a",3]`} {
			r.same(bodies[i], `application/json {"query":"q","variables":{"after":`+after+`,"shop":12345678901234567890}}`)
		}
	}
}

func TestAPageAfterARedirectIsSignedInOnlyIfTheStepMadeItsAddress(t *testing.T) {
	for paginate, want := range map[string]string{
		`query: {page: "{{ $.page.number < 2 ? 2 : null }}"}`:      "[true true]",
		`url: "{{ $.page.number < 2 ? $.page.body.next : null }}"`: "[true false]",
	} {
		r := pagedRig(t, paginate)
		var signedIn []bool
		r.routes["/v1/list"] = func(w http.ResponseWriter, request *http.Request) {
			signedIn = append(signedIn, request.Header.Get("Authorization") != "")
			http.Redirect(w, request, "/files", http.StatusFound)
		}
		r.routes["/files"] = func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"data": [1], "next": "/v1/list?page=2"}`)
		}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(signedIn, want)
		if record := string(r.snapshot()[0]); !strings.Contains(record, "Page 1: Sent without the credentials of shop") {
			t.Errorf("the log does not tell of it: %s", record)
		}
	}
}

func TestANextPagesAddressLosesTheCredentialThatItEchoes(t *testing.T) {
	for _, paginate := range []string{`max: 2`, `url: "{{ $.page.body.next ?? null }}"`} {
		r := pagedRig(t, paginate)
		r.routes["/v1/list"] = func(w http.ResponseWriter, request *http.Request) {
			if request.FormValue("page") != "1" {
				fmt.Fprint(w, `{"data": [2]}`)
				return
			}
			next := "/v1/list?access_token=" + url.QueryEscape(shopToken) + "&page=2"
			w.Header().Set("Link", "<"+next+">; rel=next")
			fmt.Fprintf(w, `{"data": [1], "next": %q}`, next)
		}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.asked(), "v1/list?page=1&size=2 v1/list?page=2")
	}
}

func TestAListThatCannotBeHadWholeFails(t *testing.T) {
	for paginate, reason := range map[string]string{
		`max: 2`: "page 2: the list has more than 2 pages",
		`query: {page: "{{ $.page.number % 2 + 2 }}"}`: "page 3: the next page would be page 2 again",
		`query: {page: "{{ $.page.body.cursr }}"}`:     "page 1: $.page.body.cursr does not exist",
		`url: "URL/admin?p={{ $.page.number }}"`:       "is not under",
		`url: "../admin?p={{ $.page.number }}"`:        "is not under",
		`url: "/down?p={{ $.page.number }}"`:           "page 2: 503",
	} {
		r := pagedRig(t, paginate)
		r.answer("/v1/down", http.StatusServiceUnavailable)
		r.expect(r.run(runner.Orderly), runner.Failed, reason)
		r.same(r.value("steps", "a", "items"), nil)
		r.same(strings.Contains(r.asked(), "admin"), false)
	}
}

func TestALinkToAnotherHostGetsNoneOfTheStepsHeaders(t *testing.T) {
	other := newRig(t, "\n- {id: a, set: {}}")
	r := newRig(t, "\n- {id: a, http: {url: URL/first, headers: {X-Shop: mine}, paginate: {items: '[$.page.body.headers]'}}}")
	r.routes["/first"] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "<"+other.server.URL+"/second>; rel=next")
		fmt.Fprint(w, `{"headers": "first"}`)
	}
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	items := r.value("steps", "a", "items")
	if strings.Contains(items, "mine") || !strings.Contains(items, "User-Agent") {
		t.Errorf("the other host heard %s", items)
	}
}

func TestALaterPageWaitsOutARateLimitAndHasItsOwnKey(t *testing.T) {
	r := pagedRig(t, "max: 3")
	serve := r.routes["/v1/list"]
	var keys []string
	r.routes["/v1/list"] = func(w http.ResponseWriter, request *http.Request) {
		keys = append(keys, request.Header.Get("Idempotency-Key"))
		if len(keys) == 2 {
			w.Header().Set("Retry-After", "0.01")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		serve(w, request)
	}
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(keys, "[run/a run/a/page-2 run/a/page-2 run/a/page-3]")
	r.same(r.value("steps", "b", "count"), 6)
}

func TestALongListHoldsNoMemoryBetweenItsPages(t *testing.T) {
	for _, withDisk := range []bool{true, false} {
		r := pagedRig(t, `query: {page: "{{ $.page.number < 4 ? $.page.number + 1 : null }}"}`)
		dir := t.TempDir()
		if withDisk {
			r.config.Spool = capacity.NewSpool(dir)
		}
		var held atomic.Int64
		r.routes["/v1/list"] = func(w http.ResponseWriter, _ *http.Request) {
			held.Add(int64(r.runner.MemoryUsed()))
			fmt.Fprintf(w, `{"data": [%s0]}`, strings.Repeat(`"`+strings.Repeat("z", 100)+`",`, 999))
		}
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.value("steps", "b", "count"), 4000)
		r.same(held.Load() == 0, withDisk)
		left, _ := os.ReadDir(dir)
		r.same(len(left), 0)
	}
}

func TestItemsPastTheLimitFailTheStep(t *testing.T) {
	r := newRig(t, `
- {id: a, http: {url: URL/big, paginate: {items: "[$.page.body]", query: {page: "{{ $.page.number }}"}}}}`)
	r.config.Spool = capacity.NewSpool(t.TempDir())
	r.routes["/big"] = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("z", 6<<20)) }
	r.expect(r.run(runner.Orderly), runner.Failed, "page 2: the items are together larger than the limit of 10 MiB")
}

func TestPagingAndConnectionsAreCheckedAtTheirFields(t *testing.T) {
	env := flow.Env{Now: start, Connections: func() (map[string]string, error) { return map[string]string{"shop": "http", "db": "postgres"}, nil }}
	for fields, want := range map[string]string{
		`connection: shp, url: /a`:                                        `http.connection: there is no connection named "shp"`,
		`connection: db, url: /a`:                                         "http.connection: the connection \"db\" is of the kind postgres",
		`connection: "{{ $.trigger }}"`:                                   "http.connection: give the connection's name",
		`url: /a`:                                                         "http.url: the address must start",
		`connection: shop, url: /%2e%2e/a`:                                "http.url: give the path without ..",
		`connection: shop, headers: {host: a}`:                            "http.headers.host: with a connection",
		`connection: shop, url: "/{{ $.page.number }}"`:                   "http.url: $.page does not exist",
		`connection: shop, paginate: {}`:                                  "http.paginate.items: the expression is empty",
		`connection: shop, paginate: {items: $.page.bdy}`:                 "http.paginate.items: $.page.bdy does not exist",
		`connection: shop, paginate: {items: $.page.body, url: /b}`:       "http.paginate.url: this is the same",
		`connection: shop, paginate: {items: $.page.body, query: {a: b}}`: "http.paginate.query.a: this is the same",
		`connection: shop, paginate: {items: $.page.body, max: -1}`:       "http.paginate.max: give a number",

		`connection: shop, paginate: {items: $.page.body, json: {a: "{{ $.page.number }}"}}`:        "http.paginate.json: the step needs a JSON body",
		`connection: shop, json: {}, paginate: {items: $.page.body, json: {a: b}}`:                  "http.paginate.json: this is the same",
		`connection: shop, json: {}, paginate: {items: $.page.body, json: [a]}`:                     "http.paginate.json: give the fields as an object",
		`connection: shop, json: {}, paginate: {items: $.page.body, json: {a: "{{ $.page.bdy }}"}}`: "$.page.bdy does not exist",
		`connection: shop, paginate: {items: $.page.body, url: "{{ $.page.body }}", json: {}}`:      "http.paginate.json: give only one",
	} {
		doc, err := flow.Parse([]byte("name: A\nsteps: [{id: a, http: {" + fields + "}}]"))
		if err != nil {
			t.Fatal(err)
		}
		if problems := flow.Validate(doc, env); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %q, want %q", fields, problems, want)
		}
	}
}
