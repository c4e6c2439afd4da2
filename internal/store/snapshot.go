package store

import (
	"cmp"
	"context"
	"database/sql"

	"gorm.io/gorm"
)

// Snapshot runs read on the database as it stands at one instant, for answers that take several queries.
// It holds up no writer.
func (s *Store) Snapshot(ctx context.Context, read func(*Reader) error) error {
	options := &sql.TxOptions{}
	if s.Shared() {
		options = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	return s.reads.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		r := &Reader{db: db, postgres: s.Shared()}
		err := read(r)
		return cmp.Or(r.Failure(), err)
	}, options)
}
