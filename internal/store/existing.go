package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ErrNoDatabase is the error of opening, with Options.Existing, a database that is not there or holds nothing of Belfry's.
var ErrNoDatabase = errors.New("there is no Belfry database")

// connectExisting is connect for a database that Belfry has used before. It creates nothing.
func connectExisting(ctx context.Context, options Options) (*Store, error) {
	absent := fmt.Errorf("%w at that URL: the database holds no Belfry data", ErrNoDatabase)
	if options.URL == "" {
		absent = fmt.Errorf("%w in %s: name its folder with --data, or its URL with --db", ErrNoDatabase, options.Dir)
		// Opening an empty file has SQLite delete the log beside it, which may be all that is left of the data.
		info, err := os.Stat(filepath.Join(options.Dir, FileName))
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
			return nil, absent
		}
	}
	s, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	names, err := s.Read(ctx).tableNames()
	if err == nil && !slices.Contains(names, migrationsTable) {
		err = absent
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}
