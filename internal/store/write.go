package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"gorm.io/gorm"
)

// A Tx is one write transaction.
type Tx struct{ Reader }

type unsyncedKey struct{}

// Unsynced has Write return without waiting for the disk. What it wrote survives a crash of Belfry at once,
// and a power cut as soon as any later Write has returned.
func Unsynced(ctx context.Context) context.Context {
	return context.WithValue(ctx, unsyncedKey{}, true)
}

func isUnsynced(ctx context.Context) bool { return ctx.Value(unsyncedKey{}) != nil }

// Write runs change in one transaction and returns once it is on disk. Concurrent calls share the wait for the disk.
// It may run change again, so change must have no effect outside tx. If the disk fails, an error may hide a success.
func (s *Store) Write(ctx context.Context, change func(tx *Tx) error) error {
	if s.Shared() {
		write := func() error { return s.writePostgres(ctx, change) }
		err := write()
		if isFull(err) && mayUseReserve(ctx) {
			err = s.borrowReserveTable(ctx, err, write)
		}
		return s.nameFull(err)
	}
	commit, err := s.writeSQLite(ctx, change)
	if err == nil && !isUnsynced(ctx) {
		err = s.syncs.await(commit)
	}
	return s.nameFull(err)
}

// Commits counts the times that this server has waited for the disk. On SQLite, one may serve several transactions.
func (s *Store) Commits() int64 {
	if s.Shared() {
		return s.postgresCommits.Load()
	}
	return s.syncs.count.Load()
}

func (s *Store) transact(ctx context.Context, change func(tx *Tx) error) error {
	return s.writes.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		tx := &Tx{Reader{db: db, postgres: s.Shared()}}
		err := change(tx)
		return cmp.Or(tx.failure, err)
	})
}

// writePostgres leaves the sharing of syncs to PostgreSQL, which does it for all its clients.
func (s *Store) writePostgres(ctx context.Context, change func(tx *Tx) error) error {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		err := s.transact(ctx, func(tx *Tx) error {
			if isUnsynced(ctx) {
				tx.Fail(tx.onPostgres("SET LOCAL synchronous_commit = off"))
			}
			return change(tx)
		})
		if err == nil && !isUnsynced(ctx) {
			s.postgresCommits.Add(1)
		}
		if attempt == attempts || !isDeadlock(err) {
			return err
		}
	}
}

// writeSQLite commits to the log without syncing it, so that the one writer is free while the disk works.
// It returns the commit to wait for.
func (s *Store) writeSQLite(ctx context.Context, change func(tx *Tx) error) (commit int64, err error) {
	if err := s.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer s.endTurn()
	// The driver watches a cancelable context with a goroutine per statement.
	ctx = context.WithoutCancel(ctx)
	if err := s.syncs.repair(s.emptyLog); err != nil {
		return 0, fmt.Errorf("the disk has failed to store a change: %w", err)
	}
	var changed bool
	write := func() error {
		return s.transact(ctx, func(tx *Tx) error {
			before := tx.rowsChanged()
			if err := change(tx); err != nil {
				return err
			}
			changed = tx.rowsChanged() != before
			return nil
		})
	}
	err = write()
	if isFull(err) {
		err = s.retryFull(ctx, err, write)
	}
	if err != nil {
		return 0, err
	}
	return s.syncs.noteCommit(changed), nil
}

func (s *Store) takeTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for the database: %w", context.Cause(ctx))
	}
}

func (s *Store) endTurn() { <-s.turn }

// rowsChanged is SQLite's count for the connection.
func (tx *Tx) rowsChanged() (count int64) {
	statement := tx.db.Statement
	tx.Fail(statement.ConnPool.QueryRowContext(statement.Context, "SELECT total_changes()").Scan(&count))
	return count
}

// syncLog does what SQLite's synchronous=FULL adds to NORMAL. SQLite holds no lock on the log's file, so closing it drops none.
func (s *Store) syncLog() error {
	file, err := os.OpenFile(s.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("syncing the database: %w", err)
	}
	return errors.Join(file.Sync(), file.Close())
}

var errLogInUse = errors.New("a long read is using the database's log")

// emptyLog moves SQLite's log into the database's file, syncs that, and frees the log's space. It is for whoever has the turn.
func (s *Store) emptyLog() error {
	var busy, logged, moved int64
	err := s.writes.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Row().Scan(&busy, &logged, &moved)
	if err == nil && busy != 0 {
		return errLogInUse
	}
	return err
}
