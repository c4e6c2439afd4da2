package main

import (
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/store/storetest"
)

func TestAServingSQLiteMovesToPostgresAndSaysWhereTheKeyIs(t *testing.T) {
	from, into, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup.zip")
	say := func(want string, args ...string) {
		t.Helper()
		var out strings.Builder
		if err := run(t.Context(), args, &console{out: &out, err: &out}); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), want) {
			t.Fatalf("%s says %q, want %q", args[0], out.String(), want)
		}
	}
	serving := apptest.New(t, func(c *app.Config) { c.DataDir, c.SecretKey = from, "" })
	apptest.Publish(t, serving, "sync", "name: Sync\ntriggers: [{id: t, rules: [{kind: days}]}]\nsteps: [{id: a, set: {x: 1}}]")
	say("Backed up 1 flow and 0 runs", "backup", file, "--data", from)
	say("It holds the secret key", "backup", file, "--data", from)
	say("never overwrites", "restore", file, "--data", from)

	url := storetest.PostgresURL(t)
	say("Everything is paused", "restore", file, "--data", into, "--db", url)
	moved := apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL, c.SecretKey = into, url, "" })
	ran, err := moved.Control.RunNow(t.Context(), apptest.Admin, "sync", control.RunRequest{})
	if err != nil || apptest.Await(t, moved, ran.ID).Status != "succeeded" {
		t.Fatalf("the moved flow does not run: %v", err)
	}

	t.Setenv("BELFRY_SECRET_KEY", "a key of more than sixteen characters")
	say("does not hold the secret key, which comes from BELFRY_SECRET_KEY", "backup", file, "--data", into, "--db", url)
}
