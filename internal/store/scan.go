package store

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// ErrDamaged is the error of reading a row that holds what Belfry never wrote.
var ErrDamaged = errors.New("a stored row is damaged")

var schemas sync.Map

// schemaOf is GORM's mapping of a model, which the batch paths share with ordinary queries.
func schemaOf[T any]() *schema.Schema {
	parsed, err := schema.Parse(new(T), &schemas, schema.NamingStrategy{})
	if err != nil {
		panic(err) // a fault in a model, which no data can cause
	}
	return parsed
}

// damageable is a model whose bad rows are returned marked, so that one cannot fail a whole batch.
type damageable interface{ markDamaged(column string) }

// scanAll is findAll for models of integers, strings, booleans and bytes, at a third of the cost.
// It tells a damaged row from a database that fails, and passes over a column that a newer replica has added.
func scanAll[T any](query *gorm.DB) ([]*T, error) {
	model := schemaOf[T]()
	rows, err := query.Model(new(T)).Rows()
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model.Table, err)
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model.Table, err)
	}
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	fields := make([]*schema.Field, len(columns))
	for i, column := range columns {
		targets[i] = &values[i]
		fields[i] = model.FieldsByDBName[column]
	}
	var found []*T
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, fmt.Errorf("reading %s: %w", model.Table, err)
		}
		row := new(T)
		target := reflect.ValueOf(row).Elem()
		for i, value := range values {
			if fields[i] == nil || assign(target.FieldByIndex(fields[i].StructField.Index), value) {
				continue
			}
			marked, ok := any(row).(damageable)
			if !ok {
				return nil, fmt.Errorf("%w: %s of %s holds a %T", ErrDamaged, columns[i], model.Table, value)
			}
			marked.markDamaged(columns[i])
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// assign reports whether value had the field's type. SQLite keeps booleans as integers.
func assign(field reflect.Value, value any) bool {
	number, isNumber := value.(int64)
	text, isText := value.(string)
	switch kind := field.Kind(); {
	case isNumber && kind == reflect.Bool:
		field.SetBool(number != 0)
	case isNumber && field.CanInt():
		field.SetInt(number)
	case isText && kind == reflect.String:
		field.SetString(text)
	case reflect.TypeOf(value) == field.Type():
		field.Set(reflect.ValueOf(value))
	default:
		return false
	}
	return true
}

// among is "column IN ids" as one parameter, so that the statement is the same for any number of them.
func (r *Reader) among(column string, ids []int64) clause.Expr {
	var list []byte
	for i, id := range ids {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, id, 10)
	}
	if r.postgres {
		return gorm.Expr(column+" = ANY(CAST(? AS BIGINT[]))", "{"+string(list)+"}")
	}
	return gorm.Expr(column+" IN (SELECT value FROM json_each(?))", "["+string(list)+"]")
}

// scanOne is findOne through scanAll.
func scanOne[T any](query *gorm.DB) (*T, error) {
	rows, err := scanAll[T](query.Limit(1))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrNotFound
	}
	return rows[0], nil
}

// queryRow goes straight to the driver, for a read that each delivery makes. Its parameters are $1, $2 and so on.
func (r *Reader) queryRow(query string, args ...any) *sql.Row {
	statement := r.db.Statement
	return statement.ConnPool.QueryRowContext(statement.Context, query, args...)
}
