package expression

import (
	"regexp"
	"strings"
	"unicode"

	"belfry/internal/format"
)

var csvWriting = someOptions(map[string]param{"columns": someNames, "separator": aSeparator, "header": aTruth, "escape": aTruth}, "columns")

// someRows is a table, or a list of lists, whose cells have no names.
var someRows = param{"a list of objects or of lists", func(run *evaluation, value any) (any, error) {
	items, _ := value.([]any)
	for _, item := range items {
		if !is[[]any](item) {
			return aTable.convert(run, value)
		}
	}
	if len(items) == 0 {
		return aTable.convert(run, value)
	}
	plain, _, err := Plain(items)
	return plain, err
}}

// A csvWriter is used in place of encoding/csv, which cannot tell null from empty text and lets a row of one empty cell vanish.
type csvWriter struct {
	out       strings.Builder
	separator string
	escape    bool
}

func toCSV(run *evaluation, args []any) (any, error) {
	w := csvWriter{separator: option(args, "separator", ","), escape: option(args, "escape", true)}
	table, err := csvTable(args[0], option[[]string](args, "columns", nil))
	if err != nil {
		return nil, err
	}
	if len(table.Columns) > 0 && option(args, "header", true) {
		w.row(asList(table.Columns))
	}
	const sample = 1000
	written := 0
	for row := range table.Rows {
		w.row(row)
		if w.out.Len() > MaxValue {
			return nil, ErrTooLarge
		}
		if err := run.checkClock(); err != nil {
			return nil, err
		}
		written++
		if written == sample {
			// Growing bit by bit would leave several times the result as garbage.
			w.out.Grow(min(w.out.Len()/sample*table.Len*5/4, MaxValue))
		}
	}
	return w.out.String(), nil
}

func csvTable(rows any, columns []string) (Table, error) {
	table, hasNames := rows.(Table)
	switch {
	case hasNames && columns == nil:
		return table, nil
	case hasNames:
		return table.pick(columns)
	}
	lists := rows.([]any)
	return Table{Columns: columns, Len: len(lists), Rows: func(yield func([]any) bool) {
		for _, list := range lists {
			if !yield(list.([]any)) {
				return
			}
		}
	}}, nil
}

func (w *csvWriter) row(cells []any) {
	start := w.out.Len()
	for i, cell := range cells {
		if i > 0 {
			w.out.WriteString(w.separator)
		}
		if cell != nil && w.out.Len() <= MaxValue {
			w.cell(cell)
		}
	}
	if w.out.Len() == start {
		w.out.WriteString(`""`)
	}
	w.out.WriteByte('\n')
}

// negativeNumber is one as databases and formatNumber write it, which no spreadsheet takes for a formula.
var negativeNumber = regexp.MustCompile(`^-\d[\d.,'’\x{a0}\x{202f}]*(?:[eE][-+]?\d+|%)?$`)

func (w *csvWriter) cell(value any) {
	text := Text(value)
	if w.escape && is[string](value) && format.LooksLikeFormula(text) && !negativeNumber.MatchString(text) {
		text = "'" + text
	}
	// A spreadsheet splits at the separator of its own country, so text with any of them is quoted.
	needsQuotes := text == "" || strings.ContainsAny(text, "\",;\t\r\n") || strings.Contains(text, w.separator) ||
		len(strings.TrimFunc(text, unicode.IsSpace)) < len(text)
	if !needsQuotes {
		w.out.WriteString(text)
		return
	}
	w.out.WriteByte('"')
	w.out.WriteString(strings.ReplaceAll(text, `"`, `""`))
	w.out.WriteByte('"')
}
