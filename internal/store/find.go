package store

import (
	"errors"

	"gorm.io/gorm"
)

// findAll returns the rows of a query. What firing reads, and the ledger's long lists, go through scanAll instead.
func findAll[T any](query *gorm.DB) ([]*T, error) {
	var rows []*T
	err := query.Find(&rows).Error
	return rows, err
}

// findOne returns the first row of a query, or ErrNotFound.
func findOne[T any](query *gorm.DB) (*T, error) {
	row := new(T)
	err := query.Take(row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return row, nil
}
