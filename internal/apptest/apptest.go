// Package apptest gives tests a real, running Belfry on a temporary database.
package apptest

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// Actors of each role.
var (
	Admin    = auth.Actor{Name: "admin@example.com", Role: auth.Admin}
	Editor   = auth.Actor{Name: "editor@example.com", Role: auth.Editor}
	Operator = auth.Actor{Name: "operator@example.com", Role: auth.Operator}
	Viewer   = auth.Actor{Name: "viewer@example.com", Role: auth.Viewer}
)

// New starts an app on SQLite, with whatever adjust changes in its Config. It is closed when the test ends.
func New(t testing.TB, adjust ...func(*app.Config)) *app.App {
	t.Helper()
	config := app.Config{DataDir: t.TempDir(), MinInterval: time.Second, StopGrace: time.Second, SecretKey: "one key for all replicas"}
	for _, change := range adjust {
		change(&config)
	}
	a, err := app.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	Eventually(t, "the engine turns", func() bool { return a.Health().Turning })
	return a
}

// Each runs test on an app on each kind of database.
func Each(t *testing.T, test func(*testing.T, *app.App), adjust ...func(*app.Config)) {
	t.Helper()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		test(t, New(t, append(slices.Clip(adjust), func(c *app.Config) { c.DatabaseURL = options.URL })...))
	})
}

// A Clock stands still until it is set. The engine notices within half a second, or at the next change.
type Clock struct{ millis atomic.Int64 }

// NewClock returns a clock at an RFC 3339 time.
func NewClock(t testing.TB, at string) *Clock {
	t.Helper()
	start, err := time.Parse(time.RFC3339, at)
	if err != nil {
		t.Fatal(err)
	}
	clock := new(Clock)
	clock.millis.Store(start.UnixMilli())
	return clock
}

// Now reads the clock.
func (c *Clock) Now() time.Time { return time.UnixMilli(c.millis.Load()).UTC() }

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.millis.Add(d.Milliseconds()) }

// Use is an adjustment for New.
func (c *Clock) Use(config *app.Config) { config.Now = c.Now }

// Save stores a YAML document as a flow's draft.
func Save(t testing.TB, a *app.App, slug, document string) authoring.Flow {
	t.Helper()
	parsed, err := flow.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	saved, err := a.Flows.SaveDraft(t.Context(), Admin, slug, parsed, authoring.AnyRevision)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

// Publish saves a YAML document and publishes it.
func Publish(t testing.TB, a *app.App, slug, document string) authoring.Version {
	t.Helper()
	Save(t, a, slug, document)
	version, err := a.Flows.Publish(t.Context(), Admin, slug, "", authoring.AnyRevision)
	if err != nil {
		t.Fatal(err)
	}
	return version.Version
}

// Await returns a run once it has one of the statuses or, if none is given, once it has ended.
func Await(t testing.TB, a *app.App, id int64, statuses ...ledger.Status) (run history.Run) {
	t.Helper()
	Eventually(t, "the run gets there", func() bool {
		var err error
		if run, err = a.History.Run(t.Context(), Admin, id); err != nil {
			return false
		}
		return slices.Contains(statuses, run.Status) || len(statuses) == 0 && run.Finished()
	})
	return run
}

// Eventually waits for something that happens in the background. Its limit only ends a test that would hang.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
