package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

const migrationsTable = "migrations"

// A Dump describes a copy of a whole database, in terms that suit either kind.
type Dump struct {
	At ledger.Millis `json:"at"`
	// Migrations names those that had been applied, and so the shape of the tables.
	Migrations []string `json:"migrations"`
	// Tables are in the order of their creation, in which none refers to a later one.
	Tables []Table `json:"tables"`
}

// A Table describes one table of a Dump.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

// Rows yields a table's rows. Each is valid until the next.
type Rows = iter.Seq2[[]any, error]

// DumpTo passes every table to save, as all stood at one instant, without holding up a server.
// It neither creates nor migrates the database, so a newer Belfry can copy an older one's.
func DumpTo(ctx context.Context, options Options, save func(table string, rows Rows) error) (*Dump, error) {
	s, err := connectExisting(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	dump := &Dump{At: ledger.At(s.Now())}
	snapshot := &sql.TxOptions{}
	if s.Shared() {
		snapshot = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	return dump, s.reads.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		return (&Tx{Reader{db: db, postgres: s.Shared()}}).dump(dump, save)
	}, snapshot)
}

func (tx *Tx) dump(dump *Dump, save func(string, Rows) error) error {
	if err := tx.allowSlowClient(); err != nil {
		return err
	}
	names, err := tx.tableNames()
	if err != nil {
		return err
	}
	if err := tx.db.Table(migrationsTable).Order("id").Pluck("id", &dump.Migrations).Error; err != nil {
		return fmt.Errorf("listing migrations: %w", err)
	}
	for _, name := range names {
		if name == migrationsTable || name == reserveTable {
			continue
		}
		table := Table{Name: name}
		if err := save(name, tx.rowsOf(&table)); err != nil {
			return fmt.Errorf("copying %s: %w", name, err)
		}
		dump.Tables = append(dump.Tables, table)
	}
	return nil
}

// allowSlowClient lifts the limit on idling in a transaction, which a slow disk could pass.
func (tx *Tx) allowSlowClient() error {
	return tx.onPostgres("SET LOCAL idle_in_transaction_session_timeout = 0")
}

// tableNames asks the database, so that a table from any later migration is included.
func (r *Reader) tableNames() (names []string, err error) {
	statement := "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
	if r.postgres {
		statement = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace ORDER BY oid"
	}
	if err := r.db.Raw(statement).Scan(&names).Error; err != nil {
		return nil, fmt.Errorf("listing tables: %w", err)
	}
	return names, nil
}

// rowsOf fills in the table's columns and count as it goes.
func (r *Reader) rowsOf(table *Table) Rows {
	return func(yield func([]any, error) bool) {
		rows, err := r.db.Raw("SELECT * FROM " + r.db.Statement.Quote(table.Name)).Rows()
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = rows.Close() }()
		table.Columns, _ = rows.Columns() // fails only once closed
		values, targets := make([]any, len(table.Columns)), make([]any, len(table.Columns))
		for i := range values {
			targets[i] = &values[i]
		}
		for rows.Next() {
			err := rows.Scan(targets...)
			for i, value := range values {
				// SQLite's driver gives an empty blob as a nil slice, which would read as NULL.
				if blob, ok := value.([]byte); ok && blob == nil {
					values[i] = []byte{}
				}
			}
			if table.Rows++; !yield(values, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
