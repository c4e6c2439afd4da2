package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Variable is a named value that flows may use and everyone may read.
type Variable struct {
	Name string `gorm:"primaryKey"`
	// Value is JSON.
	Value string
	// Revision counts its changes from 1.
	Revision int64
	SavedAt  ledger.Millis
	SavedBy  string
}

// Variables lists the variables by name.
func (r *Reader) Variables() ([]*Variable, error) { return findAll[Variable](r.db.Order("name")) }

// Variable returns one variable.
func (r *Reader) Variable(name string) (*Variable, error) {
	return findOne[Variable](r.db.Where("name = ?", Text(name)))
}

// VariableNames lists the names of the variables.
func (r *Reader) VariableNames() (names []string, err error) {
	err = r.db.Model(&Variable{}).Pluck("name", &names).Error
	return names, err
}

// VariableValues returns the JSON of those of the named variables that exist.
func (r *Reader) VariableValues(names []string) (map[string]string, error) {
	rows, err := scanAll[Variable](r.db.Select("name, value").Where("name IN ?", names))
	values := make(map[string]string, len(rows))
	for _, row := range rows {
		values[row.Name] = row.Value
	}
	return values, err
}

// LockVariables makes changes to variables take turns.
func (tx *Tx) LockVariables() error { return tx.onPostgres("LOCK TABLE variables IN EXCLUSIVE MODE") }

// SaveVariable adds or replaces a variable.
func (tx *Tx) SaveVariable(variable *Variable) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(variable).Error
}

// DeleteVariable removes a variable, or returns ErrNotFound.
func (tx *Tx) DeleteVariable(name string) error { return tx.deleteNamed(&Variable{}, name) }

// A FlowDocument is one of the documents that a flow may yet run.
type FlowDocument struct {
	Slug     string
	Document string
}

// DocumentsWithWord returns the drafts, the live versions and the versions of unfinished runs whose text has a word, by slug.
// It may return more.
func (r *Reader) DocumentsWithWord(word string) (found []FlowDocument, err error) {
	err = r.db.Raw(`
		SELECT slug, document FROM flows JOIN drafts ON drafts.flow_id = flows.id WHERE deleted_at = 0 AND (differs OR live_version_id = 0) AND document LIKE @word
		UNION ALL
		SELECT slug, document FROM flows JOIN versions ON versions.flow_id = flows.id
		WHERE deleted_at = 0 AND versions.id IN (SELECT live_version_id FROM flows UNION SELECT version_id FROM runs WHERE finished_at = 0) AND document LIKE @word
		ORDER BY slug`, map[string]any{"word": "%" + word + "%"}).Scan(&found).Error
	return found, err
}
