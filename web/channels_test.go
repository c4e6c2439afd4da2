package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

// listen returns the address of a server that passes on the path, credentials and body of each request.
func listen(t *testing.T) (address string, heard <-chan string) {
	requests := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		requests <- request.URL.Path + " [" + request.Header.Get("Authorization") + "] " + string(body)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func putJSON(c *webtest.Client, path, body string) *webtest.Response {
	return c.Do(http.MethodPut, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func TestEditingAChannelKeepsItsTokenOnItsOwnServer(t *testing.T) {
	first, heardFirst := listen(t)
	second, heardSecond := listen(t)
	api := webtest.New(t).As(auth.Admin)
	page := api.HTMX()
	edit := func(path string, more ...string) *webtest.Response {
		return page.Post(path, append([]string{"name", "ops", "kind", "webhook", "existing", "yes"}, more...)...)
	}
	expect := func(heard <-chan string, want string) {
		t.Helper()
		page.Post("/settings/channels/test?name=ops").Want(200, "took the test message")
		if got := <-heard; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	putJSON(api, "/channels/ops", `{"kind": "webhook", "url": "`+first+`/a", "token": "hunter2"}`).Want(204)
	edit("/settings/channels", "url", first+"/b").Want(204)
	expect(heardFirst, "/b [Bearer hunter2]")

	edit("/settings/channels/form/test", "url", second).Want(422, "sent nowhere else", "Remove the stored token")
	edit("/settings/channels", "url", second).Want(422, "sent nowhere else").Lacks("hunter2")
	putJSON(api, "/channels/ops", `{"kind": "webhook", "url": "`+second+`"}`).Want(422, `"path":"token"`)
	expect(heardFirst, "/b [Bearer hunter2]")
	page.Post("/settings/channels/form", "name", "ops", "kind", "slack", "existing", "yes").Want(200).Lacks("Unchanged")

	putJSON(api, "/channels/ops", `{"kind": "webhook", "url": "`+second+`/c", "remove_token": true}`).Want(204)
	expect(heardSecond, "/c []")
	api.Get("/api/v1/channels").Want(200, `"has_token":false`)
}

func TestDeletingAChannelLosesNoAlert(t *testing.T) {
	address, heard := listen(t)
	clock := apptest.NewClock(t, "2027-03-09T08:30:00Z")
	site := webtest.New(t, clock.Use)
	api := site.As(auth.Admin)
	page := api.HTMX()
	add := func(name string) {
		putJSON(api, "/channels/"+name, `{"kind": "webhook", "url": "`+address+"/"+name+`"}`).Want(204)
	}
	add("ops")
	add("dev")
	putJSON(api, "/default-alerts", `{"channel": "ops", "alerts": [{"when": "failed", "channel": "dev"}]}`).Want(200)
	page.Post("/settings/channels/delete?name=ops").Want(409, "default channel")
	page.Post("/settings/channels/delete?name=dev").Want(409, "default alert")

	page.Get("/settings/alerts").Want(200, "Also tell dev of failed")
	page.Post("/settings/alerts", "channel", "ops", "missed", "on", "extra", "failed//dev").Want(204)
	apptest.Publish(t, site.App, "bad", "name: Bad\nsteps: [{id: a, set: {x: 1}, next: [RESOLVE_ERROR]}]")
	run, err := site.App.Control.RunNow(t.Context(), apptest.Admin, "bad", control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	apptest.Await(t, site.App, run.ID)
	page.Get("/settings/alerts").Want(200, "Not yet delivered", "1 alert waiting")

	page.Post("/settings/alerts", "channel", "ops", "missed", "on").Want(204)
	page.Post("/settings/channels/delete?name=dev").Want(204)
	page.Post("/settings/channels/delete?name=ops").Want(204)
	page.Get("/settings/alerts").Want(200, "1 alert for a deleted channel")
	add("new")
	clock.Advance(time.Minute)
	if got := <-heard; !strings.HasPrefix(got, "/new ") || !strings.Contains(got, "Bad failed") {
		t.Errorf("got %q", got)
	}
}
