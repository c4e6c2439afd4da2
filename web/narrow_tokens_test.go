package web_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belfry/internal/app/access"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

// Like leastRole, this is the policy of docs/security.md.
var narrowTokensMayUse = regexp.MustCompile(
	`^(GET /api/v1/(flows|runs|runs\.csv|stats|timeline|incidents|me|health|pause)|\w+ /api/v1/(flows/:slug|runs/:id|backfills/:id|tokens|feeds)(/.*)?|POST /api/v1/(check|apply|preview))$`)

func askAPI(client *webtest.Client, route, body string) *webtest.Response {
	method, path, _ := strings.Cut(route, " ")
	return client.Do(method, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func fieldIn(t *testing.T, reply *webtest.Response, name string) string {
	t.Helper()
	var fields map[string]any
	must(0, json.Unmarshal([]byte(reply.Want(http.StatusOK).Body), &fields))(t)
	text, _ := fields[name].(string)
	return text
}

// narrowSite has the flows hidden, with run 1, and mine, with run 2. The narrow token is an admin's, for mine.
func narrowSite(t *testing.T) (served *webtest.Site, admin, narrow *webtest.Client) {
	served = webtest.New(t)
	for _, slug := range []string{"hidden", "mine"} {
		apptest.Publish(t, served.App, slug, strings.Replace(yearlyFlow, "Yearly", slug+"\ntags: [shared]", 1))
		apptest.Await(t, served.App, must(served.App.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{}))(t).ID)
	}
	admin = served.As(auth.Admin)
	askAPI(admin, "POST /feeds", `{"flow": "hidden"}`).Want(http.StatusOK)
	token := fieldIn(t, askAPI(admin, "POST /tokens", `{"name": "narrow", "flows": [" Mine "]}`), "token")
	return served, admin, served.Stranger().With("Authorization", "Bearer "+token)
}

func TestEveryRouteKeepsANarrowTokenToItsFlows(t *testing.T) {
	served, _, narrow := narrowSite(t)
	for _, route := range served.Server.Routes() {
		if route.Role == auth.Anyone {
			continue
		}
		name := route.Method + " " + route.Path
		narrowed := route.Narrowing != access.NotNarrowed
		if narrowed != narrowTokensMayUse.MatchString(name) || narrowed && strings.Contains(name, ":slug") != (route.Narrowing == access.BySlug) {
			t.Errorf("%s has the narrowing %d", name, route.Narrowing)
		}
		path := pathParameter.ReplaceAllString(strings.Replace(route.Path, ":slug", "hidden", 1), "1")
		got := narrow.Do(route.Method, path, "application/json", strings.NewReader("{}"))
		switch {
		case !narrowed:
			got.Want(http.StatusForbidden)
		case strings.Contains(route.Path, ":"):
			got.Want(http.StatusNotFound)
		case got.Status >= http.StatusInternalServerError || got.Status == http.StatusForbidden:
			t.Errorf("%s: %d %.200s", name, got.Status, got.Body)
		default:
			got.Lacks("hidden")
		}
		if route.Narrowing == access.BySlug && route.Method != http.MethodDelete {
			if own := narrow.Do(route.Method, strings.Replace(path, "hidden", "mine", 1), "", nil); own.Status == http.StatusForbidden {
				t.Errorf("%s is refused on its own flow: %s", name, own.Body)
			}
		}
	}
}

func TestANarrowTokenSeesAndTouchesOnlyItsFlows(t *testing.T) {
	served, admin, narrow := narrowSite(t)
	for _, list := range []string{"/flows", "/flows?tag=shared", "/runs", "/runs.csv", "/timeline", "/me"} {
		askAPI(narrow, "GET "+list, "").Want(http.StatusOK, "mine").Lacks("hidden")
	}
	askAPI(narrow, "GET /flows?search=hid", "").Want(http.StatusOK, `"flows":[]`)
	askAPI(narrow, "GET /stats", "").Want(http.StatusOK, `"total":{"counts":{"succeeded":1}`)
	askAPI(narrow, "POST /runs/2/rerun", "").Want(http.StatusOK)
	for route, body := range map[string]string{
		"GET /runs?flow=hidden": "",
		"POST /preview":         `{"text": "daily at 9", "flow": "hidden"}`,
		"POST /feeds":           `{"flow": "hidden"}`,
		"POST /tokens":          `{"name": "wider", "flows": ["mine", "hidden"]}`,
	} {
		askAPI(narrow, route, body).Want(http.StatusUnprocessableEntity, "is no flow")
	}
	const document = `{"name": "Changed", "steps": [{"id": "a", "set": {"b": "c"}}]}`
	askAPI(narrow, "POST /apply", `{"publish": true, "flows": [{"slug": "mine", "document": `+document+`}, {"slug": "new", "document": `+document+`}]}`).Want(http.StatusNotFound)
	askAPI(narrow, "PUT /flows/new", document).Want(http.StatusNotFound)
	askAPI(admin, "GET /flows", "").Want(http.StatusOK).Lacks("Changed")

	feed := fieldIn(t, askAPI(narrow, "POST /feeds", `{"tag": "shared"}`), "url")
	served.Stranger().Get(feed[strings.Index(feed, "/feeds/"):]).Want(http.StatusOK, "mine").Lacks("hidden")
	askAPI(narrow, "POST /tokens", `{"name": "heir"}`).Want(http.StatusOK, `"flows":["mine"]`)
	askAPI(narrow, "GET /tokens", "").Want(http.StatusOK, "heir").Lacks(`"name":"admin"`)
	askAPI(narrow, "POST /apply", `{"publish": true, "flows": [{"slug": "mine", "document": `+document+`}]}`).Want(http.StatusOK)
	askAPI(narrow, "GET /flows", "").Want(http.StatusOK, "Changed")
}

func TestANarrowTokenNeverWidens(t *testing.T) {
	served, admin, narrow := narrowSite(t)
	askAPI(admin, "POST /tokens", `{"name": "none", "flows": []}`).Want(http.StatusUnprocessableEntity, "at least one")
	admin.HTMX().Post("/settings/tokens", "name", "typed", "flows", "mine, absent").Want(http.StatusUnprocessableEntity, "absent")
	admin.HTMX().Post("/settings/tokens", "name", "typed", "flows", ",").Want(http.StatusUnprocessableEntity, "at least one")
	admin.HTMX().Post("/settings/tokens", "name", "typed", "flows", "mine hidden").Want(http.StatusOK, "Only for hidden and mine")

	askAPI(admin, "DELETE /flows/mine", "").Want(http.StatusNoContent)
	apptest.Publish(t, served.App, "mine", yearlyFlow)
	askAPI(narrow, "GET /flows", "").Want(http.StatusOK, `"flows":[]`)
	askAPI(narrow, "POST /flows/mine/run", "").Want(http.StatusNotFound)
	askAPI(narrow, "POST /tokens", `{"name": "heir"}`).Want(http.StatusOK, `"flows":[]`)
	admin.Get("/settings/tokens").Want(http.StatusOK, "Only for flows that have been deleted")
}
