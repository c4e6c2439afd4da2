package expression

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"
)

// A Table is a list of objects whose columns have an order. It may stand for such a list in a field of a step's output:
// len, toCSV and Expression.Table then read it row by row, and only other uses make the objects, which take far more memory.
type Table struct {
	Columns []string
	Len     int
	// Rows gives each row's plain values, in a slice that the next row overwrites.
	Rows iter.Seq[[]any]

	list func() []any
}

// NewTable returns a table of count rows.
func NewTable(columns []string, count int, rows iter.Seq[[]any]) Table {
	table := Table{Columns: columns, Len: count, Rows: rows}
	table.list = sync.OnceValue(func() []any {
		objects := make([]any, 0, count)
		for row := range rows {
			fields := make(map[string]any, len(columns))
			for i, name := range columns {
				fields[name] = row[i]
			}
			objects = append(objects, fields)
		}
		return objects
	})
	return table
}

// List returns the rows as objects.
func (t Table) List() []any { return t.list() }

// First returns a table of at most so many rows.
func (t Table) First(count int) Table {
	return NewTable(t.Columns, min(count, t.Len), func(yield func([]any) bool) {
		left := count
		for row := range t.Rows {
			if left == 0 || !yield(row) {
				return
			}
			left--
		}
	})
}

// Changed returns a table whose values, and whose columns' names, have been through change.
func (t Table) Changed(change func(value any) any) Table {
	columns := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		columns[i] = Text(change(name))
	}
	return NewTable(columns, t.Len, func(yield func([]any) bool) {
		changed := make([]any, len(columns))
		for row := range t.Rows {
			for i, value := range row {
				changed[i] = change(value)
			}
			if !yield(changed) {
				return
			}
		}
	})
}

// pick returns a table of some of the columns.
func (t Table) pick(columns []string) (Table, error) {
	positions := make([]int, len(columns))
	for i, name := range columns {
		positions[i] = slices.Index(t.Columns, name)
		if positions[i] < 0 && t.Len > 0 {
			return t, fmt.Errorf("no row has the column %s", quote(name))
		}
	}
	return NewTable(columns, t.Len, func(yield func([]any) bool) {
		picked := make([]any, len(columns))
		for row := range t.Rows {
			for i, position := range positions {
				picked[i] = row[position]
			}
			if !yield(picked) {
				return
			}
		}
	}), nil
}

// Table evaluates an expression that must give a list of objects.
func (e *Expression) Table(scope *Scope) (Table, error) {
	run := e.begin(scope)
	value, err := e.work(run)
	if err != nil {
		return Table{}, err
	}
	table, err := aTable.take(run, "a table", value)
	if err != nil {
		return Table{}, err
	}
	return table.(Table), nil
}

var aTable = kind("a list of objects", is[Table], is[[]any]).then(func(run *evaluation, value any) (any, error) {
	if items, isList := value.([]any); isList {
		return run.tableOf(items)
	}
	return value, nil
})

// tableOf has a column for each name that any of the objects has.
func (run *evaluation) tableOf(items []any) (Table, error) {
	names := map[string]bool{}
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return Table{}, fmt.Errorf("the rows of a table must be objects, as from map(list, ({name: #})), and row %d is %s", i+1, describe(item))
		}
		for name := range fields {
			names[name] = true
		}
		if len(names)*len(items) > maxBuilt {
			return Table{}, errTooBig
		}
	}
	if err := checkSize(items); err != nil {
		return Table{}, err
	}
	columns := run.arrange(names)
	return NewTable(columns, len(items), func(yield func([]any) bool) {
		row := make([]any, len(columns))
		for _, item := range items {
			for i, name := range columns {
				row[i] = plainCell(item.(map[string]any)[name])
			}
			if !yield(row) {
				return
			}
		}
	}), nil
}

// checkSize bounds a table that holds one large value many times, which takes little memory until it is written out.
func checkSize(items []any) (err error) {
	size := 0
	for _, item := range items {
		for _, value := range item.(map[string]any) {
			cell := 0
			switch value := value.(type) {
			case nil, bool, int:
			case string:
				cell = len(value)
			default:
				_, cell, err = Plain(value)
			}
			size += cell
			if err != nil || size > 2*MaxValue {
				return cmp.Or(err, error(errTooBig))
			}
		}
	}
	return nil
}

// plainCell spares the usual values a copy.
func plainCell(value any) any {
	switch value.(type) {
	case nil, bool, int, string, Decimal:
		return value
	}
	plain, _, _ := Plain(value) // checkSize has met any error
	return plain
}
