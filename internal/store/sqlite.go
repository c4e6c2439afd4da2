package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/libtnb/sqlite"
	"gorm.io/gorm"
)

// FileName is the SQLite database's name in the data folder.
const FileName = "belfry.db"

const sqliteReaders = 8

func (s *Store) openSQLite(dir string) error {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return fmt.Errorf("cannot open the database: %w", err)
	}
	// SQLite would make the file readable by all, and gives its WAL the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("cannot open the database: %w", err)
	}
	_ = file.Close()

	s.path = path
	s.turn = make(chan struct{}, 1)
	s.syncs = newSharedSync(s.syncLog)
	if s.now == nil {
		s.now = time.Now
	}
	s.makeRoomToOpen()
	// Write syncs each commit itself, once the writer is free again.
	pragmas := []string{
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)", "fullfsync(ON)", "cache_size(-16000)", "temp_store(MEMORY)",
		fmt.Sprintf("wal_autocheckpoint(%d)", s.checkpointPages()), fmt.Sprintf("journal_size_limit(%d)", s.reserveSize()),
	}
	if fileSize(path) == 0 {
		// Only a new file can be made one that shrinks.
		pragmas = append([]string{"auto_vacuum(INCREMENTAL)"}, pragmas...)
	}
	s.writes, err = s.sqlitePool(path, 1, url.Values{"_txlock": {"immediate"}, "_pragma": pragmas})
	if err != nil {
		return err
	}
	s.reads, err = s.sqlitePool(path, sqliteReaders, url.Values{"_pragma": {"busy_timeout(5000)", "query_only(ON)"}})
	return err
}

func (s *Store) sqlitePool(path string, size int, settings url.Values) (*gorm.DB, error) {
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings.Encode()}
	// database/sql hands out a registered driver only by way of a pool, which connects to nothing until it is used.
	unused, err := sql.Open(sqlite.DriverName, source.String())
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	pool := sql.OpenDB(keepingConnector{sqlite: unused.Driver(), source: source.String()})
	_ = unused.Close()
	s.pools = append(s.pools, pool)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	// Two processes that turn a new file to WAL at once would deadlock, so SQLite fails one without waiting.
	for attempt := 0; attempt < 10 && isBusy(pool.Ping()); attempt++ {
		time.Sleep(10 * time.Millisecond)
	}
	db, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}), gormConfig())
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return db, nil
}

func isBusy(err error) bool {
	const sqliteBusy = 5
	var failure interface{ Code() int }
	return errors.As(err, &failure) && failure.Code() == sqliteBusy
}
