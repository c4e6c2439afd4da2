package app_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
)

func TestAFailingHeartbeatIsShownUntilItsAddressChanges(t *testing.T) {
	var broken atomic.Bool
	monitor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if broken.Load() {
			http.Error(w, "no check at "+request.URL.Path, http.StatusNotFound)
		}
	}))
	defer monitor.Close()
	dir := t.TempDir()
	// A server's first call comes as it starts, and the next only a minute later.
	first := sure(app.Start(t.Context(), app.Config{DataDir: dir, SecretKey: fixtureKey}))(t)
	sure(0, first.Settings.SetHeartbeat(t.Context(), apptest.Admin, monitor.URL+"/hunter2hunter2"))(t)
	sure(0, first.Close())(t)
	broken.Store(true)

	a := apptest.New(t, func(c *app.Config) {
		c.DataDir = dir
		c.SecretKey = fixtureKey
	})
	apptest.Eventually(t, "the failure is shown", func() bool { return len(sure(a.Settings.HeartbeatFailures(t.Context(), apptest.Admin))(t)) == 1 })
	if reason := sure(a.Settings.HeartbeatFailures(t.Context(), apptest.Admin))(t)[0].Reason; !strings.Contains(reason, "404") || strings.Contains(reason, "hunter2") {
		t.Errorf("the reason is %q", reason)
	}
	sure(0, a.Settings.SetHeartbeat(t.Context(), apptest.Admin, ""))(t)
	if failures := sure(a.Settings.HeartbeatFailures(t.Context(), apptest.Admin))(t); len(failures) > 0 {
		t.Errorf("after turning it off: %+v", failures)
	}
}
