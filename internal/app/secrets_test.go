package app_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/notify"
	"belfry/internal/secret"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestAServerWithAnotherSecretKeyDoesNotStart(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		config := app.Config{DataDir: options.Dir, DatabaseURL: options.URL}
		// secretsAfter starts a server, stores a secret, and counts those that it found.
		secretsAfter := func(config app.Config) (int, error) {
			a, err := app.Start(t.Context(), config)
			if err != nil {
				return 0, err
			}
			found, err := a.Settings.Secrets(t.Context(), apptest.Admin)
			return len(found), errors.Join(err, a.Settings.PutSecret(t.Context(), apptest.Admin, "K", "value"), a.Close())
		}
		if _, err := secretsAfter(config); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(options.Dir, secret.KeyFile)
		key, _ := os.ReadFile(path)
		config.SecretKey = "another key altogether"
		if _, err := secretsAfter(config); err == nil || !strings.HasPrefix(err.Error(), "wrong secret key") {
			t.Fatalf("with another key: %v", err)
		}
		config.SecretKey = ""
		_ = os.Remove(path)
		if _, err := secretsAfter(config); err == nil || !strings.Contains(err.Error(), "is missing") {
			t.Fatalf("with no key: %v", err)
		}
		config.SecretKey, config.ResetSecretKey = string(key), true
		if n, err := secretsAfter(config); n != 1 || err != nil {
			t.Fatalf("with the file's key given: %d secrets, %v", n, err)
		}
		config.SecretKey = ""
		if n, err := secretsAfter(config); n != 0 || err != nil {
			t.Fatalf("after a reset: %d secrets, %v", n, err)
		}
	})
}

func TestAFailureReachesItsChannelWithItsTailAndNoSecret(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		received := make(chan map[string]string, 10)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/api" {
				http.Error(w, "no entry for "+request.URL.RawQuery, http.StatusForbidden)
				return
			}
			var message map[string]string
			_ = json.NewDecoder(request.Body).Decode(&message)
			received <- message
		}))
		defer server.Close()
		on := func(role app.ServerRole, dir string) func(*app.Config) {
			return func(c *app.Config) {
				c.DataDir, c.DatabaseURL, c.Role, c.BaseURL = dir, options.URL, role, "http://belfry.example"
			}
		}
		a := apptest.New(t, on(app.RoleAll, options.Dir))
		// Where there can be replicas, settings are made on one that runs nothing.
		front := a
		if options.URL != "" {
			front = apptest.New(t, on(app.RoleWeb, t.TempDir()))
		}
		document := `{name: Sync, steps: [{id: say, notify: {channel: ops, message: starting}, next: get},
  {id: get, http: {url: "` + server.URL + `/api?key={{ $.secrets.KEY }}"}}]}`
		parsed, _ := flow.Parse([]byte(document))
		if problems := a.Flows.Validate(t.Context(), parsed); len(problems) != 2 {
			t.Fatalf("without the secret and the channel: %v", problems)
		}
		err := errors.Join(
			front.Settings.PutSecret(t.Context(), apptest.Admin, "KEY", "hunter2 &"),
			front.Settings.SaveChannel(t.Context(), apptest.Admin, settings.ChannelRequest{Name: "ops", Settings: notify.Channel{Kind: "webhook", URL: server.URL + "/hunter2hook"}}),
		)
		apptest.Publish(t, front, "sync", document)
		_, runErr := front.Control.RunNow(t.Context(), apptest.Editor, "sync", control.RunRequest{})
		if err = errors.Join(err, runErr); err != nil {
			t.Fatal(err)
		}
		if said := <-received; said["event"] != "notify" || said["message"] != "starting" {
			t.Errorf("got %v", said)
		}
		alert := <-received
		if alert["subject"] != "Sync failed" || !strings.HasPrefix(alert["message"], "get: 403 Forbidden\n\nno entry for key=***\n") || alert["link"] != "http://belfry.example/runs/1" {
			t.Errorf("got %q", alert)
		}
		if err := front.Settings.DeleteChannel(t.Context(), apptest.Admin, "ops"); !errors.Is(err, refusal.ErrConflict) {
			t.Errorf("deleting a channel in use: %v", err)
		}
		files, _ := filepath.Glob(filepath.Join(options.Dir, "*"))
		for _, path := range files {
			// Another program reads them, as closing a file here would drop SQLite's locks on it.
			if content, _ := exec.Command("cat", path).Output(); strings.Contains(string(content), "hunter2") {
				t.Errorf("%s holds a secret", path)
			}
		}
	})
}
