package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

const (
	// ReserveFile lies beside the SQLite database. It holds no data, only space.
	ReserveFile    = "belfry.reserve"
	largestReserve = 48 << 20
	// elbowRoom is enough to open the database and pause a flow.
	elbowRoom = 512 << 10
)

func (s *Store) reservePath() string { return filepath.Join(filepath.Dir(s.path), ReserveFile) }

// reserveSize is how much to set aside.
func (s *Store) reserveSize() int64 {
	size, _, err := s.space()
	if err != nil || size == 0 {
		return largestReserve
	}
	return min(size/8, largestReserve)
}

// checkpointPages is how long the log may grow. The reserve must have room to move it into the database.
func (s *Store) checkpointPages() int64 {
	const pageSize = 4096
	return s.reserveSize() * 2 / 3 / pageSize
}

// keepReserveFile takes at most half of the room that there is, and leaves the rest for work.
func (s *Store) keepReserveFile() error {
	s.reserveInUse.Lock()
	defer s.reserveInUse.Unlock()
	_, free, err := s.space()
	if err != nil {
		return err
	}
	return s.growReserve(min(s.reserveSize(), (fileSize(s.reservePath())+free)/2))
}

func (s *Store) growReserve(size int64) error {
	missing := size - fileSize(s.reservePath())
	if missing <= 0 {
		return nil
	}
	file, err := os.OpenFile(s.reservePath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("setting space aside: %w", err)
	}
	if allocate(file, size) != nil {
		// Zeros would take no space on a file system that compresses.
		_, err = io.CopyN(file, rand.Reader, missing)
	}
	return errors.Join(err, file.Close())
}

// makeRoomToOpen is for a full disk, on which SQLite could not make the files that it needs even to read.
func (s *Store) makeRoomToOpen() {
	if _, free, err := s.space(); err == nil && free < elbowRoom {
		_ = os.Truncate(s.reservePath(), max(0, fileSize(s.reservePath())-elbowRoom)) // there may be none
	}
}

// retryFull gives a write that found the disk full a second try. It is for whoever has the turn.
// Any write may borrow the reserve to empty the log, which gives back more than it takes.
func (s *Store) retryFull(ctx context.Context, refusal error, write func() error) error {
	if _, err := os.Stat(s.reservePath()); err != nil {
		return refusal
	}
	if mayUseReserve(ctx) {
		return s.borrowReserve(write)
	}
	if time.Since(s.lastBorrowed) < time.Second {
		return refusal
	}
	if err := s.borrowReserve(func() error { return nil }); err != nil {
		return errors.Join(refusal, err)
	}
	return write()
}

// borrowReserve frees the reserve for as long as work takes. It takes the space back at once, before runs or other programs can.
func (s *Store) borrowReserve(work func() error) error {
	s.reserveInUse.Lock()
	defer s.reserveInUse.Unlock()
	// Left to itself, SQLite would begin to move a log that does not fit, and use up the space.
	if err := s.writes.Exec("PRAGMA wal_autocheckpoint = 0").Error; err != nil {
		return err
	}
	defer s.returnReserve()
	if err := os.Truncate(s.reservePath(), 0); err != nil {
		return fmt.Errorf("freeing the reserve: %w", err)
	}
	s.emptyLogIfItFits()
	err := work()
	s.emptyLogIfItFits()
	return err
}

// returnReserve does what it can. KeepReserve makes up the rest once there is room.
func (s *Store) returnReserve() {
	s.lastBorrowed = time.Now()
	s.writes.Exec(fmt.Sprintf("PRAGMA wal_autocheckpoint = %d", s.checkpointPages()))
	size := s.reserveSize()
	if pages, err := (&Reader{db: s.writes}).pages(); err == nil {
		// Free space inside the file is of use only if the log has some room too.
		size -= min(pages.Free*pages.Size, size/2)
	}
	_, free, _ := s.space()
	_ = s.growReserve(min(size, free))
}

func (s *Store) emptyLogIfItFits() {
	if s.logFits() {
		_ = s.emptyLog() // the write that follows tells whether there is room
	}
}

// logFits reports whether the database's file has room to grow by what is in the log.
func (s *Store) logFits() bool {
	pages, err := (&Reader{db: s.writes}).pages()
	_, free, _ := s.space()
	growth := pages.All*pages.Size - fileSize(s.path)
	return err == nil && (growth <= 0 || growth+elbowRoom/4 <= free)
}
