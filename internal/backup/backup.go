// Package backup copies a whole database to one file and back, between either kind of database.
//
// The file is a zip archive: a manifest, each table as one JSON array a line, and perhaps the secret key.
package backup

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belfry/internal/secret"
	"belfry/internal/store"
	"belfry/internal/vault"
	"belfry/internal/version"
)

const (
	manifestName = "belfry-backup.json"
	format       = 1
)

// A Manifest says what a backup holds.
type Manifest struct {
	Format int    `json:"format"`
	Belfry string `json:"belfry"`
	HasKey bool   `json:"has_key"`
	store.Dump
}

// Rows returns how many rows of a table the backup holds.
func (m *Manifest) Rows(table string) int64 {
	for _, t := range m.Tables {
		if t.Name == table {
			return t.Rows
		}
	}
	return 0
}

func tableEntry(table string) string { return "tables/" + table + ".jsonl" }

// Write copies a database to path, with the data folder's key file if withKey and it is that database's.
// The file appears whole or not at all, and replaces nothing but an earlier backup.
func Write(ctx context.Context, path string, from store.Options, withKey bool) (*Manifest, error) {
	if err := checkReplaceable(path); err != nil {
		return nil, err
	}
	// A temporary file is readable by its owner only.
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	manifest, err := writeArchive(ctx, file, from, withKey)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return manifest, nil
}

func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil //nolint:nilerr // Whatever hides the path also stops the file from being made, with its cause.
	}
	earlier, err := open(path)
	if err != nil {
		return fmt.Errorf("%s exists and is not a Belfry backup, so it is left alone: name another file", path)
	}
	return earlier.Close()
}

func writeArchive(ctx context.Context, file io.Writer, from store.Options, withKey bool) (*Manifest, error) {
	archive := zip.NewWriter(file)
	// The server shares this machine's processors, and rows shrink well at the fastest level.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	var keyCheck string
	dump, err := store.DumpTo(ctx, from, func(table string, rows store.Rows) error {
		if table == "settings" {
			rows = notingSetting(rows, vault.KeyCheck, &keyCheck)
		}
		return writeEntry(archive, tableEntry(table), rows)
	})
	if err != nil {
		return nil, err
	}
	manifest := &Manifest{Format: format, Belfry: version.String(), Dump: *dump}
	if withKey {
		if manifest.HasKey, err = writeKey(archive, from.Dir, keyCheck); err != nil {
			return nil, fmt.Errorf("copying the secret key: %w", err)
		}
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return nil, fmt.Errorf("writing the backup: %w", err)
	}
	return manifest, errors.Join(json.NewEncoder(entry).Encode(manifest), archive.Close())
}

func writeEntry(archive *zip.Writer, name string, rows store.Rows) error {
	entry, err := archive.Create(name)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(entry)
	encoder := json.NewEncoder(buffered)
	for row, err := range rows {
		if err == nil {
			err = encoder.Encode(row)
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func notingSetting(rows store.Rows, name string, value *string) store.Rows {
	return func(yield func([]any, error) bool) {
		for row, err := range rows {
			if err == nil && row[0] == name {
				*value, _ = row[1].(string)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// writeKey leaves out a key of some other database, with which the backup would only seem complete.
func writeKey(archive *zip.Writer, dir, keyCheck string) (written bool, err error) {
	key, err := os.ReadFile(filepath.Join(dir, secret.KeyFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && keyCheck != "" && !vault.KeyFits(secret.KeyIn(key), keyCheck) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	entry, err := archive.Create(secret.KeyFile)
	if err == nil {
		_, err = entry.Write(key)
	}
	return true, err
}
