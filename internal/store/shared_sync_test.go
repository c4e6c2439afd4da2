package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A slowDisk holds each sync until the test ends it.
type slowDisk struct {
	*Store
	begun   chan chan error
	writers sync.WaitGroup
	// answered counts the writes that have returned.
	answered atomic.Int64
}

func openSlowDisk(t *testing.T) *slowDisk {
	s, err := Open(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	d := &slowDisk{Store: s, begun: make(chan chan error, 100)}
	s.syncs.sync = func() error {
		end := make(chan error)
		d.begun <- end
		return <-end
	}
	return d
}

// create starts a write, and returns once others can read it.
func (d *slowDisk) create(t *testing.T, slug string, want error) {
	d.writers.Go(func() {
		if err := d.Write(t.Context(), func(tx *Tx) error { return tx.CreateFlow(slug) }); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", slug, err, want)
		}
		d.answered.Add(1)
	})
	for !d.has(t, slug) {
		time.Sleep(time.Millisecond)
	}
	// The commit is noted before its turn ends.
	d.turn <- struct{}{}
	d.endTurn()
}

func (d *slowDisk) has(t *testing.T, slug string) bool {
	_, err := d.Read(t.Context()).Flow(slug)
	return err == nil
}

func TestWritesGoOnDuringASyncAndShareTheNext(t *testing.T) {
	d := openSlowDisk(t)
	var first []chan error
	for i := range syncsAtOnce {
		d.create(t, fmt.Sprint("first", i), nil)
		first = append(first, <-d.begun)
	}
	const later = 20
	for i := range later {
		d.create(t, fmt.Sprint("later", i), nil)
	}
	if n := d.answered.Load(); n != 0 {
		t.Fatalf("%d writes were answered before any sync had ended", n)
	}
	first[0] <- nil
	shared := <-d.begun
	if n := d.answered.Load(); n > 1 {
		t.Errorf("%d writes were answered by a sync that began before them", n-1)
	}
	shared <- nil
	for d.answered.Load() < 1+later {
		select {
		case straggler := <-d.begun:
			straggler <- nil
		case <-time.After(time.Millisecond):
		}
	}
	for _, end := range first[1:] {
		end <- nil
	}
	d.writers.Wait()
	if syncs := d.Commits(); syncs > later/2 {
		t.Errorf("%d writes took %d syncs", syncsAtOnce+later, syncs)
	}
}

func TestAFailureOrAPanicUndoesOnlyItsOwnWrite(t *testing.T) {
	d := openSlowDisk(t)
	d.create(t, "kept", nil)
	end := <-d.begun
	refused := errors.New("refused")
	if err := d.Write(t.Context(), func(tx *Tx) error { return errors.Join(tx.CreateFlow("failed"), refused) }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = d.Write(t.Context(), func(tx *Tx) error { panic(tx.CreateFlow("panicked")) })
	}()
	d.create(t, "after", nil)
	end <- nil
	<-d.begun <- nil
	d.writers.Wait()
	if !d.has(t, "kept") || d.has(t, "failed") || d.has(t, "panicked") {
		t.Error("only the writes that succeeded must be there")
	}
}

func TestOnlyWhatMustBeOnDiskCostsASync(t *testing.T) {
	s := openSlowDisk(t).Store
	s.syncs.sync = s.syncLog
	before := s.Commits()
	nothing := func(*Tx) error { return nil }
	err := errors.Join(s.Write(t.Context(), nothing), s.Write(Unsynced(t.Context()), func(tx *Tx) error { return tx.CreateFlow("a") }))
	if err != nil || s.Commits() != before {
		t.Fatalf("%d syncs, %v", s.Commits()-before, err)
	}
	// This one could have read the other, and answers for it.
	if err := s.Write(t.Context(), nothing); err != nil || s.Commits() != before+1 {
		t.Fatalf("%d syncs, %v", s.Commits()-before, err)
	}
}

func TestAfterAFailedSyncTheLogIsNotTrustedAgain(t *testing.T) {
	d := openSlowDisk(t)
	broken := errors.New("input/output error")
	d.create(t, "failed", broken)
	failing := <-d.begun
	d.create(t, "behind", broken)
	behind := <-d.begun
	failing <- broken
	for d.answered.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	behind <- nil
	d.writers.Wait()

	d.create(t, "next", nil)
	<-d.begun <- nil
	d.writers.Wait()
	var busy, logged, moved int64
	if err := d.writes.Raw("PRAGMA wal_checkpoint(PASSIVE)").Row().Scan(&busy, &logged, &moved); err != nil || logged > 20 {
		t.Errorf("the log still has %d pages, so it was not begun afresh: %v", logged, err)
	}
}
