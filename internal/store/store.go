// Package store keeps Belfry's data in SQLite or PostgreSQL. It is the only package that knows SQL.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// ErrNotFound is the error of a lookup that matched no row.
var ErrNotFound = errors.New("not found")

// Options says which database to open.
type Options struct {
	// Dir is the folder that holds the SQLite database, unless URL is set.
	Dir string
	// URL names a PostgreSQL database.
	URL string
	// Existing refuses, with ErrNoDatabase, to make a new database.
	Existing bool
	// Now replaces the clock, which is otherwise the host's for SQLite and the database's for PostgreSQL.
	Now func() time.Time
}

// A Store is an open, migrated database. It is safe for concurrent use.
type Store struct {
	reads, writes *gorm.DB
	pools         []*sql.DB
	url           string
	now           func() time.Time

	// path is SQLite's file, and turn lines up its writers, first come first served.
	path  string
	turn  chan struct{}
	syncs *sharedSync

	// reserveInUse keeps the reserve from being made up while it is borrowed. Whoever has the turn may use lastBorrowed.
	reserveInUse sync.Mutex
	lastBorrowed time.Time
	// lastRefusal is when a write last failed with ErrFull.
	lastRefusal atomic.Pointer[time.Time]

	clock           databaseClock
	postgresCommits atomic.Int64
}

// Open connects to the database, creating and migrating it as needed.
func Open(ctx context.Context, options Options) (*Store, error) {
	open := connect
	if options.Existing {
		open = connectExisting
	}
	s, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := s.Write(WithReserve(ctx), func(tx *Tx) error { return tx.migrate(nil) }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(ctx context.Context, options Options) (*Store, error) {
	s := &Store{url: options.URL, now: options.Now}
	var err error
	if s.Shared() {
		err = s.openPostgres(ctx)
	} else {
		err = s.openSQLite(options.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func gormConfig() *gorm.Config {
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true}
}

// Close releases the connections.
func (s *Store) Close() error {
	var errs []error
	for _, pool := range s.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}

// Shared reports whether the database is PostgreSQL, which several servers may use at once.
func (s *Store) Shared() bool { return s.url != "" }

// Now is the time that every server on this database goes by.
func (s *Store) Now() time.Time { return s.now() }

// A Reader makes queries outside a transaction, or inside the Tx that embeds it.
type Reader struct {
	db       *gorm.DB
	postgres bool
	failure  error
}

// Fail keeps the error of a query whose caller has no way to return it. A transaction then ends with that error.
func (r *Reader) Fail(err error) { r.failure = cmp.Or(r.failure, err) }

// Failure returns the first error that Fail was given.
func (r *Reader) Failure() error { return r.failure }

// Read returns a Reader that sees what is committed and never waits for a writer.
func (s *Store) Read(ctx context.Context) *Reader {
	return &Reader{db: s.reads.WithContext(ctx), postgres: s.Shared()}
}

// LookUp is Read for finding a few rows by their keys. SQLite's driver would watch ctx with a goroutine, which costs more than such a read.
func (s *Store) LookUp(ctx context.Context) *Reader {
	if !s.Shared() {
		ctx = context.WithoutCancel(ctx)
	}
	return s.Read(ctx)
}
