package stepform

import (
	"net/url"
	"strings"

	"belfry/internal/problem"
)

// A List is rows in an order that matters, of one column or two. Its fields complete $. paths.
type List struct {
	Path, Label, Hint string
	// Noun is what one row is called, as in "File".
	Noun    string
	Columns []Column
	Rows    [][]string
	// Store takes the rows as they were edited, without the empty ones at the end.
	Store func([][]string)
}

// A Column is one field of each row in a List. Name is "" where a row is only a value.
type Column struct{ Name, Placeholder string }

// Names lists what the columns are posted under.
func (l List) Names() []string {
	var names []string
	for _, column := range l.Columns {
		names = append(names, l.Path+"."+column.Name)
	}
	return names
}

// RowPath is where the problems of a row are.
func (l List) RowPath(row int) string { return problem.Item(l.Path, row) }

func (l List) Write(form url.Values) {
	for _, row := range l.Rows {
		for i, name := range l.Names() {
			form.Add(name, row[i])
		}
	}
}

func (l List) Read(posted *Posted) {
	rows := posted.Table(l.Path, l.Names()...)
	for len(rows) > 0 && strings.Join(rows[len(rows)-1], "") == "" {
		rows = rows[:len(rows)-1]
	}
	l.Store(rows)
}

// Words is one line for a field that may also be a list of texts. A list stays one until the line is changed.
type Words struct {
	Path, Label       string
	Placeholder, Hint string
	Value             *any
}

// ShowWords writes the value of a Words on one line.
func ShowWords(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		words := make([]string, len(value))
		for i, item := range value {
			words[i] = ShowWords(item)
		}
		return strings.Join(words, ", ")
	}
	return encodeJSON(value, "")
}

func (w Words) Write(form url.Values) { form.Set(w.Path, ShowWords(*w.Value)) }

func (w Words) Read(posted *Posted) {
	switch typed := posted.Trimmed(w.Path); typed {
	case "":
		*w.Value = nil
	case strings.TrimSpace(ShowWords(*w.Value)):
	default:
		*w.Value = typed
	}
}
