package store

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"
)

// A bulk writes many rows with one statement: on SQLite prepared once and run for each row,
// on PostgreSQL run once over an array for each column.
type bulk[T any] struct {
	tx     *Tx
	table  string
	fields []*schema.Field
	rows   []*T
	// arrays is false for a single row on PostgreSQL too, which plans a statement over arrays afresh each time.
	arrays bool
}

func newBulk[T any](tx *Tx, rows []*T, columns []string) bulk[T] {
	model := schemaOf[T]()
	b := bulk[T]{tx: tx, table: model.Table, rows: rows, arrays: tx.postgres && len(rows) > 1}
	for _, column := range columns {
		b.fields = append(b.fields, model.FieldsByDBName[column])
	}
	return b
}

// insertAll inserts whole rows, with onConflict as the statement's ending, and counts those written.
func insertAll[T any](tx *Tx, rows []*T, onConflict string) (int, error) {
	return insertColumns(tx, rows, schemaOf[T]().DBNames, onConflict)
}

// insertColumns is insertAll for rows whose other columns the database fills.
func insertColumns[T any](tx *Tx, rows []*T, columns []string, onConflict string) (int, error) {
	b := newBulk(tx, rows, columns)
	source := "VALUES (" + b.parameters(1, len(columns)) + ")"
	if b.arrays {
		source = "SELECT * FROM " + b.unnest()
	}
	return b.exec(fmt.Sprintf("INSERT INTO %s (%s) %s %s", b.table, strings.Join(columns, ", "), source, onConflict))
}

// updateAll writes the named columns of rows, each found by its id.
func updateAll[T any](tx *Tx, rows []*T, columns ...string) error {
	all := append(slices.Clip(columns), "id")
	b := newBulk(tx, rows, all)
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = column + " = " + b.parameters(i+1, i+1)
	}
	statement := fmt.Sprintf("UPDATE %s SET %s WHERE id = %s", b.table, strings.Join(assignments, ", "), b.parameters(len(all), len(all)))
	if b.arrays {
		// The second condition keeps the planner on the primary key whatever it believes of the table.
		statement = fmt.Sprintf("UPDATE %s t SET (%s) = ROW(v.%s) FROM %s AS v (%s) WHERE t.id = v.id AND t.id = ANY($%d)",
			b.table, strings.Join(columns, ", "), strings.Join(columns, ", v."), b.unnest(), strings.Join(all, ", "), len(all))
	}
	_, err := b.exec(statement)
	return err
}

// parameters lists the placeholders from first to last. SQLite's driver binds unnumbered ones faster.
func (b bulk[T]) parameters(first, last int) string {
	var names []string
	for n := first; n <= last; n++ {
		names = append(names, "?")
		if b.tx.postgres {
			names[n-first] = "$" + strconv.Itoa(n)
		}
	}
	return strings.Join(names, ", ")
}

func (b bulk[T]) unnest() string {
	arrays := make([]string, len(b.fields))
	for i, field := range b.fields {
		element := map[schema.DataType]string{schema.Int: "BIGINT", schema.String: "TEXT", schema.Bool: "BOOLEAN", schema.Bytes: "BYTEA"}
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, element[field.DataType])
	}
	return "unnest(" + strings.Join(arrays, ", ") + ")"
}

func (b bulk[T]) exec(statement string) (written int, err error) {
	switch {
	case len(b.rows) == 0:
		return 0, nil
	case b.arrays:
		written, err = b.execOnce(statement, b.columns())
	case len(b.rows) == 1:
		written, err = b.execOnce(statement, b.values(b.rows[0], make([]any, len(b.fields))))
	default:
		written, err = b.execEach(statement)
	}
	if err != nil {
		return 0, fmt.Errorf("writing %s: %w", b.table, err)
	}
	return written, nil
}

func (b bulk[T]) execEach(statement string) (int, error) {
	ctx := b.tx.db.Statement.Context
	prepared, err := b.tx.db.Statement.ConnPool.PrepareContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer func() { _ = prepared.Close() }()
	written := 0
	args := make([]any, len(b.fields))
	for _, row := range b.rows {
		result, err := prepared.ExecContext(ctx, b.values(row, args)...)
		if err != nil {
			return 0, err
		}
		affected, _ := result.RowsAffected() // never fails on either driver
		written += int(affected)
	}
	return written, nil
}

func (b bulk[T]) values(row *T, args []any) []any {
	source := reflect.ValueOf(row).Elem()
	for i, field := range b.fields {
		switch value := source.FieldByIndex(field.StructField.Index); field.DataType {
		case schema.Int:
			args[i] = value.Int()
		case schema.String:
			args[i] = textOf(value)
		default:
			args[i] = value.Interface()
		}
	}
	return args
}

func textOf(value reflect.Value) string { return Text(value.String()) }

func (b bulk[T]) columns() []any {
	args := make([]any, len(b.fields))
	for i, field := range b.fields {
		switch field.DataType {
		case schema.Int:
			args[i] = columnOf(b.rows, field, reflect.Value.Int)
		case schema.String:
			args[i] = columnOf(b.rows, field, textOf)
		case schema.Bool:
			args[i] = columnOf(b.rows, field, reflect.Value.Bool)
		default:
			args[i] = columnOf(b.rows, field, reflect.Value.Bytes)
		}
	}
	return args
}

func (b bulk[T]) execOnce(statement string, args []any) (int, error) {
	result, err := b.tx.db.Statement.ConnPool.ExecContext(b.tx.db.Statement.Context, statement, args...)
	if err != nil {
		return 0, err
	}
	affected, _ := result.RowsAffected()
	return int(affected), nil
}

func columnOf[T, V any](rows []*T, field *schema.Field, get func(reflect.Value) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = get(reflect.ValueOf(row).Elem().FieldByIndex(field.StructField.Index))
	}
	return values
}

// Text makes outside bytes fit a text column: PostgreSQL refuses NUL and invalid UTF-8.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
