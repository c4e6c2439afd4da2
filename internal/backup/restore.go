package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belfry/internal/ledger"
	"belfry/internal/secret"
	"belfry/internal/store"
)

// ErrDamaged is the error of a file that is not a whole backup.
var ErrDamaged = errors.New("is damaged, or is not a Belfry backup")

// An archive is a backup opened for reading.
type archive struct {
	*zip.ReadCloser
	manifest Manifest
	key      []byte
}

// Restore puts a backup into an empty database, paused. It reads the whole file before it touches anything.
func Restore(ctx context.Context, path string, into store.Options) (*Manifest, error) {
	a, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = a.Close() }()
	if a.manifest.Format > format {
		return nil, fmt.Errorf("%s was made by a newer Belfry (%s): upgrade this one", path, a.manifest.Belfry)
	}
	if err := a.verify(ctx); err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, ErrDamaged, err)
	}
	if err := os.MkdirAll(into.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	load := store.Load{Dump: a.manifest.Dump, Rows: a.rows, Finish: func(tx *store.EngineTx) error {
		// Times since the backup may have run elsewhere, so the pause reaches back and none is made up.
		pause := ledger.Pause{At: a.manifest.At, Until: ledger.Forever, By: store.ByRestore, Note: "Restored from a backup"}
		if err := tx.PauseAll(pause); err != nil {
			return fmt.Errorf("pausing: %w", err)
		}
		// Any of them may have been ended or used since the backup.
		if err := tx.ExpireSessionsAndLinks(a.manifest.At); err != nil {
			return fmt.Errorf("ending sessions: %w", err)
		}
		// Marks speak for the database that they were written beside.
		if err := tx.ForgetMarkFiles(); err != nil {
			return fmt.Errorf("forgetting marks: %w", err)
		}
		return a.placeKey(into.Dir)
	}}
	err = load.Into(ctx, into)
	if errors.Is(err, store.ErrNewerDatabase) {
		err = fmt.Errorf("%s was made by a newer Belfry (%s): upgrade this one", path, a.manifest.Belfry)
	}
	return &a.manifest, err
}

func open(path string) (*archive, error) {
	file, err := zip.OpenReader(path)
	if unopened, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, unopened.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, ErrDamaged)
	}
	a := &archive{ReadCloser: file}
	text, err := fs.ReadFile(a, manifestName)
	if err != nil || json.Unmarshal(text, &a.manifest) != nil || len(a.manifest.Migrations) == 0 {
		return nil, errors.Join(fmt.Errorf("%s %w", path, ErrDamaged), a.Close())
	}
	return a, nil
}

// verify reads every entry to its end, where the archive's checksum is compared.
func (a *archive) verify(ctx context.Context) (err error) {
	for _, table := range a.manifest.Tables {
		for _, err := range a.rows(table) {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return fmt.Errorf("%s: %w", table.Name, err)
			}
		}
	}
	if a.manifest.HasKey {
		a.key, err = fs.ReadFile(a, secret.KeyFile)
	}
	return err
}

func (a *archive) rows(table store.Table) store.Rows {
	return func(yield func([]any, error) bool) {
		entry, err := a.Open(tableEntry(table.Name))
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = entry.Close() }()
		decoder := json.NewDecoder(entry)
		decoder.UseNumber()
		var row []any
		for range table.Rows {
			err = decoder.Decode(&row)
			if err == nil && len(row) != len(table.Columns) {
				err = errors.New("a row does not fit the columns")
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
		if err := decoder.Decode(&row); !errors.Is(err, io.EOF) {
			yield(nil, cmp.Or(err, errors.New("it has more rows than it should")))
		}
	}
}

func (a *archive) placeKey(dir string) error {
	if a.key == nil {
		return nil
	}
	path := filepath.Join(dir, secret.KeyFile)
	if present, err := os.ReadFile(path); err == nil {
		if secret.KeyIn(present) != secret.KeyIn(a.key) {
			return fmt.Errorf("%s holds another secret key, and restore never overwrites: use an empty folder", path)
		}
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the secret key: %w", err)
	}
	_, err = file.Write(a.key)
	return errors.Join(err, file.Sync(), file.Close())
}
