// Package stepform has the controls from which a kind of step describes its form. A control points at
// the field that it edits, and is posted under that field's path, so that problems find it.
// templates/step_controls.templ draws them.
package stepform

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/problem"
)

// A Control is one part of a form.
type Control interface {
	// Write puts the field's value in the form.
	Write(form url.Values)
	// Read puts what was posted in the field.
	Read(*Posted)
}

// Flatten lists controls, each followed by those within it.
func Flatten(controls []Control) []Control {
	var all []Control
	for _, control := range controls {
		all = append(all, control)
		switch control := control.(type) {
		case Row:
			all = append(all, Flatten(control.Controls)...)
		case Fold:
			all = append(all, Flatten(control.Controls)...)
		case Choice:
			for _, field := range control.fields() {
				all = append(all, field)
			}
		}
	}
	return all
}

// Posted is a form as it came back.
type Posted struct {
	Form url.Values
	// Action is the button that was pressed. It changes Form, which is then shown again.
	Action string
	// Unsaved is what was typed but has no place in a document.
	Unsaved problem.List
}

// Trimmed returns a field without the spaces around it.
func (p *Posted) Trimmed(name string) string { return strings.TrimSpace(p.Form.Get(name)) }

// pressed returns the row that the action "verb:N" names, if it is below count.
func (p *Posted) pressed(verb string, count int) (int, bool) {
	digits, matches := strings.CutPrefix(p.Action, verb+":")
	row, err := strconv.Atoi(digits)
	return row, matches && err == nil && row >= 0 && row < count
}

// Table returns the rows of a list after the action "remove-LIST:N", if that was pressed.
func (p *Posted) Table(list string, columns ...string) [][]string {
	for _, column := range columns {
		if row, pressed := p.pressed("remove-"+list, len(p.Form[column])); pressed {
			p.Form[column] = slices.Delete(p.Form[column], row, row+1)
		}
	}
	return Table(p.Form, columns...)
}

// Table reads columns that are posted side by side under repeated names.
func Table(form url.Values, columns ...string) [][]string {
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
