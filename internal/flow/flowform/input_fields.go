package flowform

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/stepform"
)

// InputColumns are the fields of one row of a flow's inputs.
var InputColumns = []string{
	"input.name", "input.type", "input.required", "input.label", "input.default", "input.choices", "input.description", "input.min", "input.max",
}

// An InputRow is one declared input, as it is typed.
type InputRow struct{ Name, Type, Required, Label, Default, Choices, Description, Min, Max string }

// InputRows returns the rows in a form.
func InputRows(form url.Values) []InputRow {
	var rows []InputRow
	for _, cells := range stepform.Table(form, InputColumns...) {
		rows = append(rows, InputRow{
			Name: cells[0], Type: cells[1], Required: cells[2], Label: cells[3], Default: cells[4], Choices: cells[5], Description: cells[6],
			Min: cells[7], Max: cells[8],
		})
	}
	return rows
}

func (r InputRow) addTo(form url.Values) {
	for i, value := range []string{r.Name, r.Type, r.Required, r.Label, r.Default, r.Choices, r.Description, r.Min, r.Max} {
		form.Add(InputColumns[i], value)
	}
}

func rowOf(field flow.InputField) InputRow {
	row := InputRow{
		Name: field.Name, Type: field.Kind(), Label: field.Label, Default: field.Typed(field.Default),
		Choices: strings.Join(field.Choices, "\n"), Description: field.Description,
		Min: flow.InputText(field.Min), Max: flow.InputText(field.Max),
	}
	if field.Required {
		row.Required = "yes"
	}
	return row
}

// ReadInputFields applies the settings form and its action to the inputs that a flow declares, and returns what
// cannot be saved. The values that triggers give follow an input that is renamed, and go with one that is removed.
func ReadInputFields(form url.Values, action string, doc *flow.Document) (unsaved problem.List) {
	before := doc.Inputs
	posted := &stepform.Posted{Form: form, Action: action}
	shown := len(InputRows(form))
	posted.Table("input", InputColumns...)
	if action == "add-input" {
		InputRow{Type: flow.TextInput}.addTo(form)
	}
	doc.Inputs = nil
	for i, row := range InputRows(form) {
		doc.Inputs = append(doc.Inputs, row.read(before, fmt.Sprintf("inputs[%d]", i), &unsaved))
	}
	for i, old := range before {
		if _, kept := doc.Inputs.Find(old.Name); kept || shown != len(before) {
			continue
		}
		if action == fmt.Sprint("remove-input:", i) {
			moveValues(doc, old.Name, "")
		} else if len(doc.Inputs) >= shown && isNew(doc.Inputs[i].Name, before) {
			moveValues(doc, old.Name, doc.Inputs[i].Name)
		}
	}
	return unsaved
}

func isNew(name string, before flow.Inputs) bool {
	return name != "" && !slices.Contains(before.Names(), name)
}

// moveValues gives the triggers' values of one name to another or, with "", drops them.
func moveValues(doc *flow.Document, from, to string) {
	for _, t := range doc.Triggers {
		value, given := t.Inputs[from]
		delete(t.Inputs, from)
		if given && to != "" {
			t.Inputs[to] = value
		}
	}
}

// read leaves an input whose row was not touched exactly as it was written.
func (r InputRow) read(before flow.Inputs, path string, unsaved *problem.List) flow.InputField {
	old, _ := before.Find(r.Name)
	if rowOf(old) == r {
		return old
	}
	field := flow.InputField{
		Name: strings.TrimSpace(r.Name), Type: r.Type, Required: r.Required != "",
		Label: strings.TrimSpace(r.Label), Description: strings.TrimSpace(r.Description),
	}
	for line := range strings.Lines(r.Choices) {
		if choice := strings.TrimSpace(line); choice != "" && field.Kind() == flow.ChoiceInput {
			field.Choices = append(field.Choices, choice)
		}
	}
	field.Default = written(field, strings.TrimSpace(r.Default), old.Default, path+".default", unsaved)
	if field.Kind() == flow.NumberInput {
		anyNumber := flow.InputField{Type: flow.NumberInput}
		field.Min = written(anyNumber, strings.TrimSpace(r.Min), old.Min, path+".min", unsaved)
		field.Max = written(anyNumber, strings.TrimSpace(r.Max), old.Max, path+".max", unsaved)
	}
	return field
}
