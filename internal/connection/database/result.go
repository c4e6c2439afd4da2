package database

import (
	"slices"
	"strconv"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/secret"
)

// cellEnd is in no cell, as each is JSON on one line.
const cellEnd = '\n'

// A Result is what a statement gave. As a step's output it has rows, columns and affected.
// Its rows stay packed, in a tenth of the memory that objects would take, until something needs those.
type Result struct {
	Columns  []string
	Affected int
	// Size is that of the rows as JSON.
	Size int
	// More says that a preview has only the first rows.
	More bool
	// Table is the rows.
	Table expression.Table

	count int
	cells string
	log   strings.Builder
}

// Log has the server's notices and warnings.
func (r *Result) Log() string { return r.log.String() }

func (r *Result) setCells(cells string) {
	r.cells = cells
	r.Table = expression.NewTable(r.Columns, r.count, func(yield func([]any) bool) {
		row := make([]any, len(r.Columns))
		rest := cells
		for range r.count {
			for i := range row {
				var cell string
				cell, rest = cutCell(rest)
				row[i] = valueOf(cell)
			}
			if !yield(row) {
				return
			}
		}
	})
}

func cutCell(cells string) (cell, rest string) {
	end := strings.IndexByte(cells, cellEnd)
	return cells[:end], cells[end+1:]
}

// valueOf gives what expression.FromExactJSON would, and is quick for the usual cells.
func valueOf(cell string) any {
	switch first := cell[0]; {
	case first == 'n':
		return nil
	case first == 't' || first == 'f':
		return first == 't'
	case first == '"' && !strings.Contains(cell, `\`):
		return cell[1 : len(cell)-1]
	case first == '-' || first >= '0' && first <= '9':
		return expression.ExactNumber(cell)
	}
	value, _ := expression.FromExactJSON([]byte(cell)) // it was valid when it was written
	return value
}

func (r *Result) fields(rows any) map[string]any {
	columns := make([]any, len(r.Columns))
	for i, name := range r.Columns {
		columns[i] = name
	}
	return map[string]any{"rows": rows, "columns": columns, "affected": r.Affected}
}

// Value implements step.Data.
func (r *Result) Value() any { return r.fields(r.Table.List()) }

// PackedValue implements step.Packed.
func (r *Result) PackedValue() any { return r.fields(r.Table) }

// AppendJSON keeps each row's fields in the order of the columns.
func (r *Result) AppendJSON(out []byte) []byte {
	const roomForRecord = 4 << 10
	out = slices.Grow(out, r.Size+roomForRecord)
	out = append(out, `{"affected":`...)
	out = strconv.AppendInt(out, int64(r.Affected), 10)
	out = append(out, `,"columns":`...)
	out = expression.AppendJSON(out, append([]string{}, r.Columns...))
	out = append(out, `,"rows":[`...)
	names := make([][]byte, len(r.Columns))
	for i, name := range r.Columns {
		names[i] = append(expression.AppendString(nil, name), ':')
	}
	rest := r.cells
	for row := range r.count {
		if row > 0 {
			out = append(out, ',')
		}
		out = append(out, '{')
		for i, name := range names {
			if i > 0 {
				out = append(out, ',')
			}
			var cell string
			cell, rest = cutCell(rest)
			out = append(append(out, name...), cell...)
		}
		out = append(out, '}')
	}
	return append(out, "]}"...)
}

// MayHoldSecrets implements step.Packed. A mask knows a secret's spelling in JSON, but not one with colour codes within it.
func (r *Result) MayHoldSecrets(mask *secret.Masker) bool {
	names := strings.Join(r.Columns, "\n")
	return mask.Text(r.cells) != r.cells || mask.Text(names) != names || strings.Contains(r.cells, `\u001b`)
}

// MayHoldCredentials implements step.Screener. It looks closely, as nearly every table has some word or address that might be one.
func (r *Result) MayHoldCredentials() bool {
	// A column named value may be named by another: a table of settings has a password in it.
	mayName := func(column string) bool { return secret.MayBeCredential(column) || strings.EqualFold(column, "value") }
	if slices.ContainsFunc(r.Columns, mayName) {
		return r.anyRowHasCredentials()
	}
	for rest := r.cells; rest != ""; {
		var cell string
		cell, rest = cutCell(rest)
		if secret.Mentions(cell) && hasCredentials(valueOf(cell)) {
			return true
		}
	}
	return false
}

func (r *Result) anyRowHasCredentials() bool {
	fields := map[string]any{}
	for row := range r.Table.Rows {
		for i, name := range r.Columns {
			fields[name] = row[i]
		}
		if hasCredentials(fields) {
			return true
		}
	}
	return false
}

func hasCredentials(value any) bool {
	_, findings := secret.Conceal(value)
	return findings.Any
}
