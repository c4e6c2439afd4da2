package app_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/backup"
	"belfry/internal/connection"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const usesShop = "{name: Orders, steps: [{id: get, http: {connection: shop, url: /orders}}]}"

// A watchedShop is an API that tells which token each request brought.
type watchedShop struct {
	url    string
	tokens chan string
}

func newWatchedShop(t *testing.T) *watchedShop {
	shop := &watchedShop{tokens: make(chan string, 10)}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		shop.tokens <- strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	}))
	t.Cleanup(server.Close)
	shop.url = server.URL
	return shop
}

func (s *watchedShop) connect(t *testing.T, a *app.App, token string, editors bool) {
	t.Helper()
	values := connection.Values{"base_url": s.url, "auth.type": "bearer", "auth.token": token}
	sure(0, a.Settings.SaveConnection(t.Context(), apptest.Admin, settings.ConnectionChange{Name: "shop", Kind: "http", Values: values, Editors: &editors}))(t)
}

func (s *watchedShop) expectRunWith(t *testing.T, a *app.App, token string) {
	t.Helper()
	if run := runToEnd(t, a, "orders"); run.Status != ledger.Succeeded {
		t.Fatalf("the run is %s: %s", run.Status, run.Reason)
	}
	if got := <-s.tokens; got != token {
		t.Errorf("it sent %q, want %q", got, token)
	}
}

func TestAChangeToAConnectionReachesEveryReplicaAtOnce(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		shop := newWatchedShop(t)
		front := apptest.New(t, func(c *app.Config) { c.DatabaseURL = options.URL })
		if options.URL != "" {
			front = apptest.New(t, func(c *app.Config) {
				c.DatabaseURL = options.URL
				c.Role = app.RoleWeb
			})
		}
		shop.connect(t, front, "first", false)
		apptest.Publish(t, front, "orders", usesShop)
		shop.expectRunWith(t, front, "first")
		shop.connect(t, front, "second", false)
		shop.expectRunWith(t, front, "second")
		sure(0, front.Settings.DeleteConnection(t.Context(), apptest.Admin, "shop", true))(t)
		if run := runToEnd(t, front, "orders"); !strings.Contains(run.Reason, `no connection named "shop"`) {
			t.Errorf("got %s: %s", run.Status, run.Reason)
		}
	})
}

func TestEditorsUseOnlyWhatWasOpenedToThem(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		shop := newWatchedShop(t)
		document := sure(flow.Parse([]byte(usesShop)))(t)
		expectBarred := func() {
			t.Helper()
			err := publishAs(t, a, apptest.Editor, "orders", document)
			if !errors.Is(err, refusal.ErrForbidden) || !strings.Contains(err.Error(), "the connection shop") {
				t.Fatalf("an editor's publish gives %v", err)
			}
		}
		shop.connect(t, a, "shared", false)
		expectBarred()
		shop.connect(t, a, "shared", true)
		sure(0, publishAs(t, a, apptest.Editor, "orders", document))(t)
		shop.connect(t, a, "shared", false)
		document.Name = "Renamed"
		expectBarred()
		shop.expectRunWith(t, a, "shared")

		shop.connect(t, a, "for admins", false)
		run := runToEnd(t, a, "orders")
		waiting := sure(a.Flows.UnapprovedForConnections(t.Context(), apptest.Admin))(t)
		if !strings.Contains(run.Reason, "not open to editors") || len(waiting) != 1 {
			t.Fatalf("got %s (%s), with %v to approve", run.Status, run.Reason, waiting)
		}
		sure(0, a.Flows.Approve(t.Context(), apptest.Admin, "orders", 1))(t)
		shop.expectRunWith(t, a, "for admins")
	})
}

func TestAConnectionIsEncryptedAndGoesWithABackupAndItsKey(t *testing.T) {
	shop := newWatchedShop(t)
	from := t.TempDir()
	old := apptest.New(t, func(c *app.Config) { c.DataDir = from })
	shop.connect(t, old, "hunter2-token", false)
	apptest.Publish(t, old, "orders", usesShop)
	shop.expectRunWith(t, old, "hunter2-token")
	// Another program reads the files, as closing one here would drop SQLite's locks on it.
	if found, _ := exec.Command("grep", "-rl", "hunter2", from).Output(); len(found) > 0 {
		t.Errorf("%s holds the token", found)
	}
	path := filepath.Join(t.TempDir(), "backup.zip")
	sure(backup.Write(t.Context(), path, store.Options{Dir: from}, false))(t)
	storetest.EachDatabase(t, func(t *testing.T, into store.Options) {
		sure(backup.Restore(t.Context(), path, into))(t)
		there := func(c *app.Config) {
			c.DataDir = into.Dir
			c.DatabaseURL = into.URL
		}
		t.Run("with its key", func(t *testing.T) { shop.expectRunWith(t, apptest.New(t, there), "hunter2-token") })
		reset := apptest.New(t, there, func(c *app.Config) {
			c.SecretKey = "another key, as the first is lost"
			c.ResetSecretKey = true
		})
		if left := sure(reset.Settings.Connections(t.Context(), apptest.Admin))(t); len(left) > 0 {
			t.Errorf("after a reset of the key: %v", left)
		}
	})
}
