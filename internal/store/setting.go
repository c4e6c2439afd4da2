package store

import (
	"errors"

	"gorm.io/gorm/clause"
)

type setting struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

// Setting returns a stored value, or "" if there is none.
func (r *Reader) Setting(name string) (string, error) {
	row, err := scanOne[setting](r.db.Where("name = ?", name))
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return row.Value, nil
}

// SetSetting stores a value.
func (tx *Tx) SetSetting(name, value string) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&setting{name, value}).Error
}

// SettingOr stores value unless one is there already, and returns whichever now stands.
func (tx *Tx) SettingOr(name, value string) (string, error) {
	if err := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&setting{name, value}).Error; err != nil {
		return "", err
	}
	return tx.Setting(name)
}

// ReplaceSetting stores a value only in place of an expected one, and reports whether it did.
func (tx *Tx) ReplaceSetting(name, expected, value string) (bool, error) {
	result := tx.db.Model(&setting{}).Where("name = ? AND value = ?", name, expected).Update("value", value)
	return result.RowsAffected == 1, result.Error
}
