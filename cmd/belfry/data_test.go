package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/secret"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// refusalOf runs a command that must fail, and returns why. A server that starts all the same is stopped at its greeting.
func refusalOf(t *testing.T, args ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := run(ctx, args, &console{out: stopOnWrite(stop), err: io.Discard})
	if err == nil {
		t.Fatalf("%v was not refused", args)
	}
	return err.Error()
}

type stopOnWrite func()

func (stop stopOnWrite) Write(text []byte) (int, error) {
	stop()
	return len(text), nil
}

func TestALostDatabaseIsNotTakenForANewInstall(t *testing.T) {
	empty := func(path string) error { return os.Truncate(path, 0) }
	for name, c := range map[string]struct {
		lose       func(path string) error
		key, trace string
	}{
		"deleted":                   {lose: os.Remove, trace: secret.KeyFile},
		"emptied":                   {lose: empty, trace: secret.KeyFile},
		"deleted, with a given key": {lose: os.Remove, key: "a key from the environment", trace: "belfry.used"},
	} {
		t.Run(name, func(t *testing.T) {
			data, saved := t.TempDir(), filepath.Join(t.TempDir(), "saved.zip")
			t.Setenv("BELFRY_DATA", data)
			t.Setenv("BELFRY_SECRET_KEY", c.key)
			startServing(t).stop()
			printedBy(t, "backup", saved)
			if err := c.lose(filepath.Join(data, store.FileName)); err != nil {
				t.Fatal(err)
			}
			for _, command := range []string{"serve --listen 127.0.0.1:0", "token create x", "user reset-password a@example.com"} {
				if why := refusalOf(t, strings.Fields(command)...); !strings.Contains(why, "belfry restore") || !strings.Contains(why, c.trace) {
					t.Errorf("%s: %s", command, why)
				}
			}
			if why := refusalOf(t, "backup", saved); !strings.Contains(why, "no Belfry database") {
				t.Errorf("backup: %s", why)
			}
			printedBy(t, "restore", saved)
			startServing(t).stop()
		})
	}
}

func TestRefusingAnEmptiedDatabaseLeavesItsLogAlone(t *testing.T) {
	data := folderOf(t, secret.KeyFile, "a key that is long enough", store.FileName, "", store.FileName+"-wal", "the last commits")
	refusalOf(t, "serve", "--listen", "127.0.0.1:0", "--data", data)
	refusalOf(t, "backup", filepath.Join(t.TempDir(), "saved.zip"), "--data", data)
	if log, err := os.ReadFile(filepath.Join(data, store.FileName+"-wal")); string(log) != "the last commits" {
		t.Errorf("the log is %q: %v", log, err)
	}
}

func TestAFirstStartThatCrashedStartsAgain(t *testing.T) {
	startServing(t, "--data", folderOf(t, "belfry.lock", "", store.FileName, "")).stop()
}

func TestAKeyFileMayComeBeforeAPostgreSQLDatabase(t *testing.T) {
	startServing(t, "--data", folderOf(t, secret.KeyFile, "a key that is long enough"), "--db", storetest.PostgresURL(t)).stop()
}

func TestACommandOnTheWrongDataCreatesNothing(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		t.Setenv("BELFRY_DATA", filepath.Join(options.Dir, "mistyped"))
		t.Setenv("BELFRY_DB", options.URL)
		// Each would find a database if the one before had made it.
		for _, args := range [][]string{{"user", "reset-password", "a@example.com"}, {"backup", filepath.Join(options.Dir, "saved.zip")}} {
			if why := refusalOf(t, args...); !strings.Contains(why, "no Belfry database") {
				t.Errorf("%v: %s", args, why)
			}
		}
		if left, _ := os.ReadDir(options.Dir); len(left) > 0 {
			t.Errorf("%v was left behind", left)
		}
	})
}
