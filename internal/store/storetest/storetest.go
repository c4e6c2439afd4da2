// Package storetest gives tests real, empty databases of both kinds.
package storetest

import (
	"testing"

	"belfry/internal/store"
)

// EachDatabase runs test on SQLite and on PostgreSQL, with the options that open an empty database.
func EachDatabase(t *testing.T, test func(*testing.T, store.Options)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, store.Options{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, store.Options{Dir: t.TempDir(), URL: PostgresURL(t)}) })
}

// Each runs test on an open store of each kind.
func Each(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Helper()
	EachDatabase(t, func(t *testing.T, options store.Options) { test(t, Open(t, options)) })
}

// Open opens a store that is closed when the test ends.
func Open(t testing.TB, options store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}
