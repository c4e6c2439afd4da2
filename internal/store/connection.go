package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Connection is a named way into another server.
type Connection struct {
	Name string `gorm:"primaryKey"`
	Kind string
	// Sealed is its connection.Values as JSON, encrypted.
	Sealed  []byte
	SavedAt ledger.Millis
	SavedBy string
	// Editors is set if editors may use it in flows.
	Editors bool
	// Opened is set if its present settings are, or ever were, open to editors.
	Opened bool
}

// Connection returns the connection with this name. Each step that uses one asks for it.
func (r *Reader) Connection(name string) (*Connection, error) {
	return scanOne[Connection](r.db.Where("name = ?", Text(name)))
}

// Connections lists the connections by name.
func (r *Reader) Connections() ([]*Connection, error) { return findAll[Connection](r.db.Order("name")) }

// ConnectionKinds gives the kind of each connection, by its name.
func (r *Reader) ConnectionKinds() (map[string]string, error) {
	rows, err := findAll[Connection](r.db.Select("name, kind"))
	kinds := make(map[string]string, len(rows))
	for _, row := range rows {
		kinds[row.Name] = row.Kind
	}
	return kinds, err
}

// ClosedConnectionNames lists the names of the connections that editors may not use.
func (r *Reader) ClosedConnectionNames() (names []string, err error) {
	err = r.db.Model(&Connection{}).Where("NOT editors").Pluck("name", &names).Error
	return names, err
}

// LockConnections makes changes to connections take turns, as each builds on what is stored.
func (tx *Tx) LockConnections() error {
	return tx.onPostgres("LOCK TABLE connections IN EXCLUSIVE MODE")
}

// SaveConnection adds or replaces a connection.
func (tx *Tx) SaveConnection(connection *Connection) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(connection).Error
}

// DeleteConnection removes a connection, or returns ErrNotFound.
func (tx *Tx) DeleteConnection(name string) error { return tx.deleteNamed(&Connection{}, name) }
