package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"belfry/internal/secret"
	"belfry/internal/store"
)

// usedMark is the file that shows a folder to have held a database, where no key file does.
const usedMark = "belfry.used"

// marksFolder holds what tells, after a crash, which steps had begun.
const marksFolder = "marks"

// openStore opens the database. It makes a new one only where none has been: an empty Belfry looks healthy and fires nothing.
func openStore(ctx context.Context, config Config) (*store.Store, error) {
	options := store.Options{Dir: config.DataDir, URL: config.DatabaseURL, Now: config.Now}
	trace := traceOfDatabase(config)
	options.Existing = config.Existing || trace != ""
	if !config.Existing {
		if err := prepareDataDir(config.DataDir); err != nil {
			return nil, err
		}
	}
	s, err := store.Open(ctx, options)
	if trace != "" && errors.Is(err, store.ErrNoDatabase) {
		return nil, fmt.Errorf("%s is missing or empty, though %s beside it shows that this folder has been in use. "+
			"Put the file back, or bring back a backup with: belfry restore FILE --data %s. If the data is in PostgreSQL, give --db. "+
			"To start afresh, move %[2]s out of the folder", filepath.Join(config.DataDir, store.FileName), trace, config.DataDir)
	}
	return s, err
}

// traceOfDatabase names a file that is written only once a database is whole, or is "". So a first start that
// crashed leaves none. With PostgreSQL such a file says nothing, as a new replica's folder may be given the key.
func traceOfDatabase(config Config) string {
	if config.DatabaseURL != "" {
		return ""
	}
	for _, name := range []string{secret.KeyFile, usedMark} {
		if _, err := os.Stat(filepath.Join(config.DataDir, name)); err == nil {
			return name
		}
	}
	return ""
}

// markDataDir leaves a trace for a server that is given its key, and so writes no key file.
func markDataDir(config Config) error {
	if config.DatabaseURL != "" || traceOfDatabase(config) != "" {
		return nil
	}
	const text = "While this file is here, Belfry refuses to start without the database that was beside it.\n"
	if err := os.WriteFile(filepath.Join(config.DataDir, usedMark), []byte(text), 0o600); err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	return nil
}

// prepareDataDir makes the data folder, and closes it to other users.
func prepareDataDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the data folder: %w", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("cannot use the data folder: %w", err)
	}
	// A folder that all users share, or a mounted volume that is not ours, stays as it is:
	// the files in it are made for their owner alone in any case.
	if info.Mode()&os.ModeSticky == 0 {
		_ = os.Chmod(dir, info.Mode().Perm()&0o700)
	}
	return nil
}

// claimDataDir keeps a second server off an SQLite database. Replicas on PostgreSQL may share a folder.
func claimDataDir(config Config) (unlock func() error, err error) {
	if config.DatabaseURL != "" {
		return func() error { return nil }, nil
	}
	if err := prepareDataDir(config.DataDir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(config.DataDir, "belfry.lock"))
	switch claimed, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot write to the data folder: %w", err)
	case !claimed:
		return nil, fmt.Errorf("another Belfry server is already using the data folder %s", config.DataDir)
	}
	return lock.Unlock, nil
}
