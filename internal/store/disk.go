package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A Disk is the room that the database has.
type Disk struct {
	// Size and Free are 0 on PostgreSQL, which does not tell them. Free leaves out the reserve.
	Size, Free int64
	// Reusable is free space inside SQLite's file.
	Reusable int64
	// Full says that a write has just been refused for want of room.
	Full bool
}

// fullFor is how long after a refused write the disk counts as full. The engine tries again within a second.
const fullFor = 3 * time.Second

// Disk measures the room.
func (s *Store) Disk(ctx context.Context) (disk Disk, err error) {
	if refused := s.lastRefusal.Load(); refused != nil {
		disk.Full = time.Since(*refused) < fullFor
	}
	if s.Shared() {
		return disk, nil
	}
	pages, err := s.Read(ctx).pages()
	if err != nil {
		return disk, err
	}
	disk.Reusable = pages.Free * pages.Size
	disk.Size, disk.Free, err = s.space()
	return disk, err
}

// SpaceOf measures the file system that a folder is on.
func SpaceOf(dir string) (size, free int64, err error) {
	size, free, err = diskSpace(dir)
	if err != nil {
		return 0, 0, fmt.Errorf("measuring the disk: %w", err)
	}
	return size, free, nil
}

// space is that of SQLite's file system.
func (s *Store) space() (size, free int64, err error) { return SpaceOf(filepath.Dir(s.path)) }

// fileSize is 0 for a file that is not there.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Size is what the whole database takes on disk.
func (s *Store) Size(ctx context.Context) (bytes int64, err error) {
	if !s.Shared() {
		return fileSize(s.path) + fileSize(s.path+"-wal"), nil
	}
	err = s.Read(ctx).db.Raw("SELECT pg_database_size(current_database())").Row().Scan(&bytes)
	return bytes, err
}

// pageCounts describe SQLite's file as it is once the log has been moved into it.
type pageCounts struct {
	Size, All, Free int64
	// CanShrink is false for a file that was made before Belfry asked for that.
	CanShrink bool
}

func (r *Reader) pages() (p pageCounts, err error) {
	const incremental = 2
	err = r.db.Raw(`SELECT page_size, page_count, freelist_count, auto_vacuum = ?
		FROM pragma_page_size, pragma_page_count, pragma_freelist_count, pragma_auto_vacuum`, incremental).Row().Scan(&p.Size, &p.All, &p.Free, &p.CanShrink)
	return p, err
}

// Shrink moves up to 2 MiB of the free space in SQLite's file to its end, and reports whether there is more. Settle then cuts it off.
func (tx *Tx) Shrink() (more bool, err error) {
	const atOnce = 512
	pages, err := tx.pages()
	if err != nil || !pages.CanShrink || pages.Free == 0 {
		return false, err
	}
	rows, err := tx.db.Raw(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", atOnce)).Rows()
	if err != nil {
		return false, err
	}
	for rows.Next() {
		// Reading a row is what frees a page.
	}
	return pages.Free > atOnce, errors.Join(rows.Err(), rows.Close())
}

// Settle gives the file system what deleting has freed, as far as the database can.
func (s *Store) Settle(ctx context.Context) error {
	if s.Shared() {
		vacuum := func() error {
			return s.writes.WithContext(ctx).Exec("VACUUM (SKIP_LOCKED) step_records, run_inputs").Error
		}
		err := vacuum()
		if isFull(err) {
			// VACUUM needs a few pages of its own, for its maps of the table.
			return s.borrowReserveTable(ctx, err, vacuum)
		}
		return err
	}
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	defer s.endTurn()
	if !s.logFits() {
		return nil
	}
	return s.writes.Exec("PRAGMA wal_checkpoint(PASSIVE)").Error
}
