package app_test

import (
	"path/filepath"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/backup"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestRestoredRunsStandStillUntilEverythingIsResumed(t *testing.T) {
	clock, from := apptest.NewClock(t, "2027-03-01T08:00:00Z"), t.TempDir()
	old := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir = from })
	apptest.Publish(t, old, "later", "{name: Later, steps: [{id: nap, wait: {for: 1h}, next: pay}, {id: pay, set: {}}]}")
	apptest.Publish(t, old, "quick", "{name: Quick, steps: [{id: s, set: {}}]}")
	waiting, err := old.Control.RunNow(t.Context(), apptest.Editor, "later", control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	apptest.Await(t, old, waiting.ID, ledger.Waiting)
	path := filepath.Join(t.TempDir(), "backup.zip")
	if _, err := backup.Write(t.Context(), path, store.Options{Dir: from, Now: clock.Now}, false); err != nil {
		t.Fatal(err)
	}
	clock.Advance(2 * time.Hour)
	storetest.EachDatabase(t, func(t *testing.T, into store.Options) {
		if _, err := backup.Restore(t.Context(), path, into); err != nil {
			t.Fatal(err)
		}
		a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.DatabaseURL = into.Dir, into.URL })
		// Runs are picked up longest waiting first, so this one comes after any that was free to go.
		quick, err := a.Control.RunNow(t.Context(), apptest.Editor, "quick", control.RunRequest{})
		if err != nil {
			t.Fatal(err)
		}
		apptest.Await(t, a, quick.ID, ledger.Succeeded)
		if run, err := a.History.Run(t.Context(), apptest.Viewer, waiting.ID); run.Status != ledger.Waiting {
			t.Fatalf("while paused, the restored run is %s (%v)", run.Status, err)
		}
		if err := a.Control.ResumeAll(t.Context(), apptest.Editor); err != nil {
			t.Fatal(err)
		}
		apptest.Await(t, a, waiting.ID, ledger.Succeeded)
	})
}
