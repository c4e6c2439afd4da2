package store

import (
	"context"
	"fmt"
)

// reserveTable holds no data, only space. It is unlogged and nearly all padding, so filling it costs little.
const (
	reserveTable      = "disk_reserve"
	reserveTablePages = 1024
	reserveRowsAPage  = 22
)

func (s *Store) keepReserveTable(ctx context.Context) error {
	s.reserveInUse.Lock()
	defer s.reserveInUse.Unlock()
	return s.fillReserveTable(ctx)
}

// fillReserveTable takes what room there is: a statement that fails keeps the pages that it has added.
func (s *Store) fillReserveTable(ctx context.Context) error {
	db := s.writes.WithContext(ctx)
	var pages int64
	err := db.Raw("SELECT COALESCE(pg_relation_size(to_regclass(?)) / current_setting('block_size')::int, -1)", reserveTable).Row().Scan(&pages)
	if err != nil || pages >= reserveTablePages {
		return err
	}
	if pages < 0 {
		err = s.transact(ctx, func(tx *Tx) error {
			tx.Fail(tx.onPostgres("SELECT pg_advisory_xact_lock(?)", migrationLock))
			return tx.onPostgres("CREATE UNLOGGED TABLE IF NOT EXISTS " + reserveTable + " (filler BIGINT) WITH (fillfactor = 10, autovacuum_enabled = off)")
		})
	}
	if err == nil {
		err = db.Exec("INSERT INTO "+reserveTable+" SELECT generate_series(1, ?)", (reserveTablePages-pages)*reserveRowsAPage).Error
	}
	if err != nil && !isFull(err) {
		return fmt.Errorf("setting space aside: %w", err)
	}
	return nil
}

// borrowReserveTable frees the reserve for a write that found the disk full, and then takes back what is left.
func (s *Store) borrowReserveTable(ctx context.Context, refusal error, write func() error) error {
	s.reserveInUse.Lock()
	defer s.reserveInUse.Unlock()
	if s.writes.WithContext(ctx).Exec("TRUNCATE "+reserveTable).Error != nil {
		return refusal
	}
	defer func() { _ = s.fillReserveTable(ctx) }() // KeepReserve tries again
	return write()
}
