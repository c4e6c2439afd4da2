package app

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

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
