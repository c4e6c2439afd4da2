// Package flowform turns a step or a flow's settings into the fields of a form, and back.
// Fields are named by their paths in the document, so that problems find them.
package flowform

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/problem"
)

// A reader reads a posted form. An action changes the form itself, which is then shown again.
type reader struct {
	form   url.Values
	action string
	// unsaved is what was typed but has no place in a document.
	unsaved problem.List
}

func (r *reader) trimmed(name string) string { return strings.TrimSpace(r.form.Get(name)) }

// pressed returns the row that the action "verb:N" names, if it is below count.
func (r *reader) pressed(verb string, count int) (int, bool) {
	digits, matches := strings.CutPrefix(r.action, verb+":")
	row, err := strconv.Atoi(digits)
	return row, matches && err == nil && row >= 0 && row < count
}

// Rows reads columns that are posted side by side under repeated names.
func Rows(form url.Values, columns ...string) [][]string {
	rows := make([][]string, len(form[columns[0]]))
	for i := range rows {
		rows[i] = make([]string, len(columns))
		for j, column := range columns {
			if i < len(form[column]) {
				rows[i][j] = form[column][i]
			}
		}
	}
	return rows
}

// rows is Rows after the action "remove-LIST:N", if that was pressed.
func (r *reader) rows(list string, columns ...string) [][]string {
	for _, column := range columns {
		if row, pressed := r.pressed("remove-"+list, len(r.form[column])); pressed {
			r.form[column] = slices.Delete(r.form[column], row, row+1)
		}
	}
	return Rows(r.form, columns...)
}
