package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	postgresConnections = 12
	changesChannel      = "belfry"
)

// Advisory lock keys.
const (
	migrationLock = 0x62656c660001 + iota
	scheduleLock
	importLock
	grantingLock
	followingLock
	chainsLock
)

var (
	forUpdate  = clause.Locking{Strength: clause.LockingStrengthUpdate}
	skipLocked = clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked}
)

func (s *Store) postgresConfig() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(s.url)
	if err != nil {
		// The parser's own message quotes the URL, and masks only passwords that it recognises.
		return nil, errors.New("the database URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "belfry"
	}
	applySessionSettings(config)
	return config, nil
}

func (s *Store) openPostgres(ctx context.Context) error {
	config, err := s.postgresConfig()
	if err != nil {
		return err
	}
	pool := stdlib.OpenDB(*config)
	s.pools = append(s.pools, pool)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	err = checkServer(ctx, config)
	if err == nil {
		err = pool.PingContext(ctx)
	}
	if err != nil {
		lines := strings.Split(err.Error(), "\n")
		return fmt.Errorf("cannot connect to PostgreSQL at %s:%d: %s", config.Host, config.Port, strings.TrimSpace(lines[len(lines)-1]))
	}
	s.writes, err = gorm.Open(postgres.New(postgres.Config{Conn: pool}), gormConfig())
	if err != nil {
		return fmt.Errorf("cannot use PostgreSQL: %w", err)
	}
	s.reads = s.writes
	if s.now == nil {
		s.now = s.clock.now
	}
	return s.SyncClock(ctx)
}

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "40P01"
}

// ShareSchedules keeps LockSchedules out until the transaction ends.
// It comes before any row lock in a transaction that reads the global pause or a calendar.
func (tx *EngineTx) ShareSchedules() error {
	return tx.onPostgres("SELECT pg_advisory_xact_lock_shared(?)", scheduleLock)
}

// LockSchedules waits for all firing and publishing to commit and holds off more,
// for a change that concerns every trigger. It comes first in its transaction.
func (tx *EngineTx) LockSchedules() error {
	return tx.onPostgres("SELECT pg_advisory_xact_lock(?)", scheduleLock)
}

// Announce wakes the other servers' engines when the transaction commits.
func (tx *EngineTx) Announce() error { return tx.onPostgres("NOTIFY " + changesChannel) }

// onPostgres runs a statement that SQLite, with its one writer and one server, has no need of.
func (tx *Tx) onPostgres(statement string, args ...any) error {
	if !tx.postgres {
		return nil
	}
	return tx.db.Exec(statement, args...).Error
}

// Listen calls announced after each Announce, until ctx ends or the connection is lost.
// It is for a Shared store only.
func (s *Store) Listen(ctx context.Context, announced func()) error {
	config, err := s.postgresConfig()
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("listening for changes: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, err = conn.Exec(ctx, "LISTEN "+changesChannel); err == nil; _, err = conn.WaitForNotification(ctx) {
		announced()
	}
	return fmt.Errorf("listening for changes: %w", err)
}
