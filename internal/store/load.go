package store

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNotEmpty is the error of loading a dump over other data.
var ErrNotEmpty = errors.New("the database already holds data, and restore never overwrites: use an empty folder or database")

// A Load is a dump to put into an empty database.
type Load struct {
	Dump
	// Rows gives a table's rows as JSON decodes them with UseNumber.
	Rows func(Table) Rows
	// Finish runs last in the transaction, on migrated tables.
	Finish func(*EngineTx) error
}

// Into builds the tables as they were, fills them and migrates them, all in one transaction.
func (l Load) Into(ctx context.Context, options Options) error {
	s, err := connect(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(s.Write(ctx, l.run), s.Close())
}

func (l Load) run(tx *Tx) error {
	if err := tx.allowSlowClient(); err != nil {
		return err
	}
	names, err := tx.tableNames()
	if err != nil {
		return err
	}
	if len(names) > 0 {
		return ErrNotEmpty
	}
	if err := tx.migrate(l.Migrations); err != nil {
		return err
	}
	names, err = tx.tableNames()
	if err != nil {
		return err
	}
	for _, table := range l.Tables {
		// A PostgreSQL schema may have held the tables of other programs.
		if !slices.Contains(names, table.Name) {
			continue
		}
		if err := tx.fill(table, l.Rows(table)); err != nil {
			return fmt.Errorf("restoring %s: %w", table.Name, err)
		}
	}
	if err := tx.continueIDs(); err != nil {
		return fmt.Errorf("restoring counters: %w", err)
	}
	if err := tx.migrate(nil); err != nil {
		return err
	}
	if err := tx.onPostgres("ANALYZE " + strings.Join(names, ", ")); err != nil {
		return err
	}
	return l.Finish(&EngineTx{tx})
}

func (tx *Tx) fill(table Table, rows Rows) error {
	// A migration may have put rows there.
	if err := tx.db.Exec("DELETE FROM " + table.Name).Error; err != nil {
		return err
	}
	types, err := tx.columnTypes(table)
	if err != nil {
		return err
	}
	batch := rowBatch{tx: tx, table: table}
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, value := range row {
			row[i], err = storable(value, types[i])
			if err != nil {
				return fmt.Errorf("%s: %w", table.Columns[i], err)
			}
		}
		if err := batch.add(row); err != nil {
			return err
		}
	}
	return batch.flush()
}

// columnTypes also vouches for the names, which come from a file and go into statements.
func (r *Reader) columnTypes(table Table) ([]string, error) {
	rows, err := r.db.Raw("SELECT * FROM " + table.Name + " LIMIT 0").Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	types := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		at := slices.IndexFunc(columns, func(column *sql.ColumnType) bool { return column.Name() == name })
		if at < 0 {
			return nil, fmt.Errorf("it has no column %q", name)
		}
		types[i] = columns[at].DatabaseTypeName()
	}
	return types, rows.Err()
}

// storable turns a JSON value into one for a column of this type.
func storable(value any, columnType string) (any, error) {
	switch value := value.(type) {
	case json.Number:
		if strings.HasPrefix(columnType, "BOOL") {
			return value != "0", nil
		}
		return value.Int64()
	case string:
		if columnType == "BLOB" || columnType == "BYTEA" {
			return base64.StdEncoding.DecodeString(value)
		}
		return Text(value), nil
	}
	return value, nil
}

// A rowBatch inserts rows one by one on SQLite, and many to a round trip on PostgreSQL.
type rowBatch struct {
	tx     *Tx
	table  Table
	single *sql.Stmt
	values []any
	bytes  int
}

func (b *rowBatch) add(row []any) (err error) {
	const mostValues, mostBytes = 10_000, 4 << 20
	ctx := b.tx.db.Statement.Context
	if !b.tx.postgres {
		if b.single == nil {
			// It is closed with the transaction.
			b.single, err = b.tx.db.Statement.ConnPool.PrepareContext(ctx, b.statement(len(row)))
			if err != nil {
				return err
			}
		}
		_, err = b.single.ExecContext(ctx, row...)
		return err
	}
	for _, value := range row {
		text, _ := value.(string)
		blob, _ := value.([]byte)
		b.bytes += len(text) + len(blob)
	}
	b.values = append(b.values, row...)
	if len(b.values) < mostValues && b.bytes < mostBytes {
		return nil
	}
	return b.flush()
}

func (b *rowBatch) flush() error {
	if len(b.values) == 0 {
		return nil
	}
	_, err := b.tx.db.Statement.ConnPool.ExecContext(b.tx.db.Statement.Context, b.statement(len(b.values)), b.values...)
	b.values = b.values[:0]
	b.bytes = 0
	return err
}

func (b *rowBatch) statement(values int) string {
	marks := make([]string, values)
	for i := range marks {
		marks[i] = "?"
		if b.tx.postgres {
			marks[i] = fmt.Sprintf("$%d", i+1)
		}
	}
	var rows []string
	for row := range slices.Chunk(marks, len(b.table.Columns)) {
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	return fmt.Sprintf(`INSERT INTO %s ("%s") VALUES %s`, b.table.Name, strings.Join(b.table.Columns, `", "`), strings.Join(rows, ", "))
}

// continueIDs makes new IDs follow the restored ones, whichever kind of database gave those.
func (tx *Tx) continueIDs() error {
	err := tx.db.Exec(`UPDATE counters SET value = (SELECT MAX(id) FROM runs)
		WHERE name = 'runs' AND value < (SELECT MAX(id) FROM runs)`).Error
	if err != nil || !tx.postgres {
		return err
	}
	var tables []string
	err = tx.db.Raw(`SELECT table_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND column_name = 'id' AND is_identity = 'YES'`).Scan(&tables).Error
	if err != nil {
		return err
	}
	for _, table := range tables {
		err := tx.db.Exec(`SELECT setval(pg_get_serial_sequence(@table, 'id'),
			GREATEST(MAX(id), (SELECT value FROM counters WHERE name = @table), 0) + 1, false) FROM `+table, sql.Named("table", table)).Error
		if err != nil {
			return err
		}
	}
	return nil
}
