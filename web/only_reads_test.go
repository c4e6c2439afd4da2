package web_test

import (
	"net/http"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/store"
	"belfry/web/webtest"
)

// holdWriter keeps SQLite's one writer until the test ends, so that any request which wants it fails.
func holdWriter(t *testing.T, dir string) {
	other, err := store.Open(t.Context(), store.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	held := make(chan struct{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// It ends with the test's context, and so is never committed.
		_ = other.Write(t.Context(), func(*store.Tx) error {
			close(held)
			<-t.Context().Done()
			return nil
		})
	}()
	t.Cleanup(func() {
		<-ended
		_ = other.Close()
	})
	<-held
}

func TestWhatOnlyReadsNeverNeedsTheWriter(t *testing.T) {
	dir := t.TempDir()
	served := webtest.New(t, func(c *app.Config) { c.DataDir = dir })
	const slug = "1"
	apptest.Publish(t, served.App, slug, yearlyFlow)
	// A page sends a key with every click.
	admin := served.As(auth.Admin).With("Idempotency-Key", "one click")
	admin.Do(http.MethodPost, "/api/v1/flows/1/run", "application/json", strings.NewReader("{}"))
	apptest.Await(t, served.App, 1)
	holdWriter(t, dir)

	for _, route := range served.Server.Routes() {
		if route.Method != http.MethodGet {
			continue
		}
		path := pathParameter.ReplaceAllString(route.Path, slug)
		if got := admin.Get(path); got.Status >= http.StatusInternalServerError {
			t.Errorf("GET %s: %d", path, got.Status)
		}
	}
	const document = `{"name": "Other", "steps": [{"id": "a", "set": {"n": 1}}]}`
	const files = `"flows": [{"slug": "1", "document": ` + document + `}]`
	for path, body := range map[string]string{
		"/flows/1/backfill":                  `{"from": "2020-01-01T00:00:00Z", "to": "2021-01-01T00:00:00Z", "dry_run": true}`,
		"/flows/1/review":                    document,
		"/apply":                             `{` + files + `, "publish": true, "dry_run": true}`,
		"/preview":                           `{"trigger": {"rules": [{"kind": "cron", "expr": "0 0 * * *"}]}}`,
		"/calendar-dates":                    "2030-01-01",
		"/check":                             `{` + files + `}`,
		"/import?dry_run=1&move_tokens=true": "API_TOKEN=0a1b2c3d4e5f\n@daily /bin/job",
	} {
		admin.Do(http.MethodPost, "/api/v1"+path, "", strings.NewReader(body)).Want(http.StatusOK)
	}
	admin.Get("/flows/1/backfill?from=2020-01-01").Want(http.StatusOK)
	admin.Post("/import", "text", "@daily /bin/job", "timezone", "UTC").Want(http.StatusOK, "Create 1 draft")
	for _, path := range []string{"/publish/review", "/calendar-check", "/calendar-upload", "/flows/1/reading", "/new-flow/reading"} {
		if got := admin.HTMX().Post(path, "flow", slug); got.Status >= http.StatusInternalServerError {
			t.Errorf("POST %s: %d", path, got.Status)
		}
	}
	// The editor sends no key with these.
	admin.Header.Del("Idempotency-Key")
	for _, op := range []string{"poll", "show", "problems", "review", "ask-run", "ask-pause", "ask-delete"} {
		admin.HTMX().Post("/flows/1/edit", "op", op, "revision", "1").Want(http.StatusOK)
	}
}
