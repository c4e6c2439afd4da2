package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Removal is a job on another host whose step is over, and which has yet to be ended and removed there.
type Removal struct {
	Connection string `gorm:"primaryKey"`
	Dir        string `gorm:"primaryKey"`
	Since      ledger.Millis
}

// ConnectionsWithRemovals lists the names of the connections that have any.
func (r *Reader) ConnectionsWithRemovals() (names []string, err error) {
	err = r.db.Model(&Removal{}).Distinct().Pluck("connection", &names).Error
	return names, err
}

// Removals lists those of a connection, newest first.
func (r *Reader) Removals(connection string) ([]*Removal, error) {
	return findAll[Removal](r.db.Where("connection = ?", connection).Order("since DESC"))
}

// AddRemoval stores one, unless it is there already.
func (tx *Tx) AddRemoval(removal Removal) error {
	return tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&removal).Error
}

// DeleteRemovals forgets some.
func (tx *Tx) DeleteRemovals(removals []*Removal) error {
	for _, removal := range removals {
		if err := tx.db.Delete(removal).Error; err != nil {
			return err
		}
	}
	return nil
}
