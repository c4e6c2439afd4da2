package store

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrFull is the error of a write for which the disk has no room.
var ErrFull = errors.New("the database's disk is full")

type reserveKey struct{}

// WithReserve lets Write use the space that is set aside for a full disk. It is for what gets people out of
// that: signing in, pausing, deleting, and being told.
func WithReserve(ctx context.Context) context.Context {
	return context.WithValue(ctx, reserveKey{}, true)
}

func mayUseReserve(ctx context.Context) bool { return ctx.Value(reserveKey{}) != nil }

// KeepReserve sets that space aside, or makes up what has been used of it.
func (s *Store) KeepReserve(ctx context.Context) error {
	if s.Shared() {
		return s.keepReserveTable(ctx)
	}
	return s.keepReserveFile()
}

func isFull(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == "53100"
	}
	var failure interface{ Code() int }
	if errors.As(err, &failure) {
		// SQLite reports a quota, or a limit on the size of a file, as a failure to write.
		const full, cannotWrite, cannotGrowIndex = 13, 778, 4874
		return failure.Code() == full || failure.Code() == cannotWrite || failure.Code() == cannotGrowIndex
	}
	return errors.Is(err, syscall.ENOSPC)
}

// nameFull makes an ErrFull of each database's own way to say so.
func (s *Store) nameFull(err error) error {
	if !isFull(err) {
		return err
	}
	s.lastRefusal.Store(new(time.Now()))
	return fmt.Errorf("%w (%w)", ErrFull, err)
}
