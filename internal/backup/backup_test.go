package backup_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belfry/internal/backup"
	"belfry/internal/ledger"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/vault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// addRun stores a run and its step records in one transaction, and returns its ID.
func addRun(t *testing.T, s *store.Store) (id int64, err error) {
	err = s.WriteAsEngine(t.Context(), func(tx *store.EngineTx) error {
		ids, err := tx.NewRunIDs(1)
		if err != nil {
			return err
		}
		id = ids[0]
		_, err = tx.AddRuns([]*store.Run{{ID: id, RuleHash: id, Reason: "Zürich \"<&>\"\n", AtLeast: true, PlannedAt: 1<<53 + 1}})
		return errors.Join(err, tx.Audit(store.AuditEntry{Action: "ran"}),
			tx.SaveStepRecords([]*store.StepRecord{{RunID: id, Data: []byte{0, 0xff}}, {RunID: id, Seq: 1, Data: []byte{}}}))
	})
	return id, err
}

func filled(t *testing.T, options store.Options) *store.Store {
	t.Helper()
	s := storetest.Open(t, options)
	must(t, os.WriteFile(filepath.Join(options.Dir, secret.KeyFile), []byte("the key"), 0o600))
	for range 3 {
		_, err := addRun(t, s)
		must(t, err)
	}
	return s
}

func backedUp(t *testing.T, options store.Options) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup.zip")
	_, err := backup.Write(t.Context(), path, options, true)
	must(t, err)
	return path
}

// contents is every row of every table, alike for both kinds of database.
func contents(t *testing.T, options store.Options) map[string][]string {
	t.Helper()
	tables := map[string][]string{}
	booleans := strings.NewReplacer("true", "1", "false", "0")
	_, err := store.DumpTo(t.Context(), options, func(table string, rows store.Rows) error {
		for row, err := range rows {
			must(t, err)
			tables[table] = append(tables[table], booleans.Replace(fmt.Sprintln(row...)))
		}
		slices.Sort(tables[table])
		return nil
	})
	must(t, err)
	return tables
}

func TestABackupMovesBetweenDatabasesWholeAndPaused(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, from store.Options) {
		filled(t, from)
		path, want := backedUp(t, from), contents(t, from)
		storetest.EachDatabase(t, func(t *testing.T, into store.Options) {
			_, err := backup.Restore(t.Context(), path, into)
			must(t, err)
			got := contents(t, into)
			got["counters"] = want["counters"]
			if delete(got, "pauses"); !maps.EqualFunc(got, want, slices.Equal) {
				t.Errorf("restored:\n%v\nwant:\n%v", got, want)
			}
			s := storetest.Open(t, into)
			if pauses, err := s.Read(t.Context()).GlobalPauses(); len(pauses) != 1 || !pauses[0].Covers(ledger.Forever-1) {
				t.Errorf("pauses are %v (%v)", pauses, err)
			}
			if id, err := addRun(t, s); id != 4 || err != nil {
				t.Errorf("the next run is %d (%v)", id, err)
			}
			keyFile := filepath.Join(into.Dir, secret.KeyFile)
			if key, err := os.ReadFile(keyFile); string(key) != "the key" {
				t.Errorf("the key is %q (%v)", key, err)
			}
			for _, private := range []string{path, keyFile} {
				if info, err := os.Stat(private); err != nil || info.Mode().Perm() != 0o600 {
					t.Errorf("%s is %v (%v)", private, info, err)
				}
			}
		})
	})
}

func TestABackupTakenDuringWritesIsOfOneInstant(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, from store.Options) {
		s := filled(t, from)
		var runs, records int
		_, err := store.DumpTo(t.Context(), from, func(table string, rows store.Rows) error {
			for _, err := range rows {
				must(t, err)
				switch table {
				case "runs":
					runs++
				case "step_records":
					records++
				}
			}
			_, err := addRun(t, s)
			return err
		})
		if runs != 3 || records != 6 || err != nil {
			t.Errorf("it has %d runs and %d records (%v)", runs, records, err)
		}
	})
}

func TestRestoreNeverOverwrites(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		filled(t, options)
		path, before := backedUp(t, options), contents(t, options)
		if _, err := backup.Restore(t.Context(), path, options); !errors.Is(err, store.ErrNotEmpty) {
			t.Errorf("over data: %v", err)
		}
		if !maps.EqualFunc(contents(t, options), before, slices.Equal) {
			t.Error("the data changed")
		}
		keyed := store.Options{Dir: t.TempDir()}
		keyFile := filepath.Join(keyed.Dir, secret.KeyFile)
		must(t, os.WriteFile(keyFile, []byte("another"), 0o600))
		if _, err := backup.Restore(t.Context(), path, keyed); err == nil || !strings.Contains(err.Error(), "another secret key") {
			t.Errorf("over a key: %v", err)
		}
		must(t, os.Remove(keyFile))
		_, err := backup.Restore(t.Context(), path, keyed)
		must(t, err)
	})
}

func TestDamageAnywhereIsRefusedBeforeAnythingIsTouched(t *testing.T) {
	from := store.Options{Dir: t.TempDir()}
	filled(t, from)
	path, want := backedUp(t, from), contents(t, from)
	whole, err := os.ReadFile(path)
	must(t, err)
	for at := 0; at < len(whole); at += 61 {
		flipped := slices.Clone(whole)
		flipped[at] ^= 0x55
		for _, damaged := range [][]byte{whole[:at], flipped} {
			must(t, os.WriteFile(path, damaged, 0o600))
			into := store.Options{Dir: filepath.Join(t.TempDir(), "new")}
			_, err := backup.Restore(t.Context(), path, into)
			if err == nil {
				// The byte was one that an archive repeats or does without.
				got := contents(t, into)
				if delete(got, "pauses"); !maps.EqualFunc(got, want, slices.Equal) {
					t.Errorf("damage at %d was restored", at)
				}
			} else if _, made := os.Stat(into.Dir); !errors.Is(err, backup.ErrDamaged) || made == nil {
				t.Errorf("damage at %d: %v; the folder: %v", at, err, made)
			}
		}
	}
}

func TestBackupReplacesOnlyABackupAndLeavesOutAKeyFromTheEnvironment(t *testing.T) {
	from := store.Options{Dir: t.TempDir()}
	filled(t, from)
	if _, err := backup.Write(t.Context(), filepath.Join(from.Dir, store.FileName), from, true); err == nil {
		t.Fatal("it wrote over the database")
	}
	path, into := backedUp(t, from), store.Options{Dir: t.TempDir()}
	manifest, err := backup.Write(t.Context(), path, from, false)
	must(t, err)
	_, err = backup.Restore(t.Context(), path, into)
	must(t, err)
	if _, err := os.Stat(filepath.Join(into.Dir, secret.KeyFile)); manifest.HasKey || err == nil {
		t.Error("the key was copied")
	}
	nowhere := t.TempDir()
	_, err = backup.Write(t.Context(), filepath.Join(nowhere, "b.zip"), store.Options{Dir: nowhere}, true)
	if left, _ := os.ReadDir(nowhere); err == nil || len(left) > 0 {
		t.Errorf("from an empty folder: %v, leaving %v", err, left)
	}
}

func TestABackupHoldsOnlyTheKeyOfItsDatabase(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, from store.Options) {
		const key = "the key of this database"
		must(t, vault.New(storetest.Open(t, from), outbound.Guard{}).Unlock(t.Context(), key, from.Dir, false))
		for file, want := range map[string]bool{key + "\r\n": true, "the key of another database": false} {
			must(t, os.WriteFile(filepath.Join(from.Dir, secret.KeyFile), []byte(file), 0o600))
			manifest, err := backup.Write(t.Context(), filepath.Join(t.TempDir(), "backup.zip"), from, true)
			if must(t, err); manifest.HasKey != want {
				t.Errorf("beside %q, the backup has a key: %v", file, manifest.HasKey)
			}
		}
	})
}
