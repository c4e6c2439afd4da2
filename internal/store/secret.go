package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Secret is a named value that flows may use and nobody may read.
type Secret struct {
	Name    string `gorm:"primaryKey"`
	Sealed  []byte
	SavedAt ledger.Millis
	SavedBy string
	// Editors is set if editors may use it in flows.
	Editors bool
	// ValueOpened is set if its present value is, or ever was, open to editors.
	ValueOpened bool
}

// Secrets lists the secrets by name, without their values.
func (r *Reader) Secrets() ([]*Secret, error) {
	return findAll[Secret](r.db.Select("name, saved_at, saved_by, editors, value_opened").Order("name"))
}

// SecretNames lists the names of the secrets.
func (r *Reader) SecretNames() (names []string, err error) {
	err = r.db.Model(&Secret{}).Order("name").Pluck("name", &names).Error
	return names, err
}

// ClosedSecretNames lists the names of the secrets that editors may not use.
func (r *Reader) ClosedSecretNames() (names []string, err error) {
	err = r.db.Model(&Secret{}).Where("NOT editors").Pluck("name", &names).Error
	return names, err
}

// SealedSecrets returns those of the named secrets that exist.
func (r *Reader) SealedSecrets(names []string) ([]*Secret, error) {
	return scanAll[Secret](r.db.Raw("SELECT * FROM secrets WHERE name IN ?", names))
}

// LockSecrets makes changes to secrets take turns, so that replacing a value cannot undo closing it.
func (tx *Tx) LockSecrets() error { return tx.onPostgres("LOCK TABLE secrets IN EXCLUSIVE MODE") }

// SaveSecret adds or replaces a secret.
func (tx *Tx) SaveSecret(secret *Secret) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(secret).Error
}

// DeleteSecret removes a secret, or returns ErrNotFound.
func (tx *Tx) DeleteSecret(name string) error { return tx.deleteNamed(&Secret{}, name) }

func (tx *Tx) deleteNamed(model any, name string) error {
	result := tx.db.Where("name = ?", Text(name)).Delete(model)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrNotFound
	}
	return result.Error
}

// DeleteSealed removes every secret, channel and connection.
func (tx *Tx) DeleteSealed() error {
	return tx.db.Exec("DELETE FROM secrets; DELETE FROM channels; DELETE FROM connections").Error
}
