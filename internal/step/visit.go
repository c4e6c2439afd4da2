package step

import (
	"maps"
	"slices"

	"belfry/internal/expression"
	"belfry/internal/problem"
)

// A Source is one piece of text in a step that may hold expressions.
type Source struct {
	Path string
	Text string
	// Bare is set where the whole text is one expression, without {{ }}.
	Bare bool
	// Own, if set, is a field of $ that only this text may read.
	Own *Own
}

// An Own is a field of $ that a kind provides itself, such as $.page.
type Own struct {
	Name   string
	Fields []string
}

// Refs lists the paths below $ that the text reads.
func (s Source) Refs() ([]expression.Ref, error) {
	if !s.Bare {
		template, err := expression.ParseTemplate(s.Text)
		return template.Refs(), err
	}
	compiled, err := expression.Compile(s.Text)
	if err != nil {
		return nil, err
	}
	return compiled.Refs(), nil
}

// Calendars lists the calendars that the text names in so many words. Text that cannot be read names none.
func (s Source) Calendars() []string {
	if !s.Bare {
		template, _ := expression.ParseTemplate(s.Text)
		return template.Calendars()
	}
	if compiled, err := expression.Compile(s.Text); err == nil {
		return compiled.Calendars()
	}
	return nil
}

// Spelled lists the names of each map that the text writes out.
func (s Source) Spelled() [][]string {
	if !s.Bare {
		template, _ := expression.ParseTemplate(s.Text)
		return template.Spelled()
	}
	if compiled, err := expression.Compile(s.Text); err == nil {
		return compiled.Spelled()
	}
	return nil
}

// A Visitor sees a Source and returns its new text. The field is written only if that differs,
// so a visit that changes nothing is safe on a document that others are reading.
type Visitor func(Source) string

// With returns a Visitor for fields that may also read own.
func (visit Visitor) With(own *Own) Visitor {
	return func(source Source) string {
		source.Own = own
		return visit(source)
	}
}

// Text visits text that holds expressions between {{ and }}.
func (visit Visitor) Text(path string, text *string) {
	visit.one(Source{Path: path, Text: *text}, func(changed string) { *text = changed })
}

// Expression visits text that is one expression.
func (visit Visitor) Expression(path string, text *string) {
	visit.one(Source{Path: path, Text: *text, Bare: true}, func(changed string) { *text = changed })
}

// Pairs visits each value of a map as Text does.
func (visit Visitor) Pairs(path string, pairs map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		visit.one(Source{Path: problem.Field(path, name), Text: pairs[name]}, func(changed string) { pairs[name] = changed })
	}
}

// Structure visits each string in a JSON value as Text does.
func (visit Visitor) Structure(path string, value *any) {
	visit.within(path, *value, func(changed string) { *value = changed })
}

func (visit Visitor) within(path string, value any, replace func(string)) {
	switch value := value.(type) {
	case string:
		visit.one(Source{Path: path, Text: value}, replace)
	case []any:
		for i, item := range value {
			visit.within(problem.Item(path, i), item, func(changed string) { value[i] = changed })
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			visit.within(problem.Field(path, name), value[name], func(changed string) { value[name] = changed })
		}
	}
}

func (visit Visitor) one(source Source, replace func(string)) {
	if changed := visit(source); changed != source.Text {
		replace(changed)
	}
}
