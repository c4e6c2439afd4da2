package step

import (
	"cmp"
	"maps"
	"slices"

	"belfry/internal/expression"
)

// templates compiles a step's fields and keeps the first error.
type templates struct {
	err error
	// dynamic is set once any field holds an expression.
	dynamic bool
}

func (t *templates) text(source string) expression.Template {
	template, err := expression.ParseTemplate(source)
	t.err, t.dynamic = cmp.Or(t.err, err), t.dynamic || !template.Constant()
	return template
}

type namedTemplate struct {
	name  string
	value expression.Template
}

func (t *templates) named(sources map[string]string) []namedTemplate {
	var all []namedTemplate
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		all = append(all, namedTemplate{name, t.text(sources[name])})
	}
	return all
}

// structure copies a JSON value with a Template in place of each string.
func (t *templates) structure(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return t.text(text)
		}
		return leaf
	})
}

func mapLeaves(value any, change func(any) any) any {
	switch v := value.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapLeaves(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			fields[name] = mapLeaves(field, change)
		}
		return fields
	}
	return change(value)
}

// A filler fills in a step's fields and keeps the first error. All of them share one limit of size.
type filler struct {
	scope *expression.Scope
	size  int
	err   error
}

func (f *filler) keep(value any, err error) any {
	if err == nil {
		var size int
		value, size, err = expression.Plain(value)
		if f.size += size; err == nil && f.size > expression.MaxValue {
			err = expression.ErrTooLarge
		}
	}
	f.err = err
	return value
}

func (f *filler) text(template expression.Template) string {
	if f.err != nil {
		return ""
	}
	text, _ := f.keep(template.Text(f.scope)).(string)
	return text
}

func (f *filler) structure(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if f.err != nil {
			return nil
		}
		if template, ok := leaf.(expression.Template); ok {
			return f.keep(template.Value(f.scope))
		}
		return f.keep(leaf, nil)
	})
}

// A pair is a header or a variable.
type pair struct{ name, value string }

func (f *filler) named(templates []namedTemplate) []pair {
	var pairs []pair
	for _, t := range templates {
		pairs = append(pairs, pair{t.name, f.text(t.value)})
	}
	return pairs
}

func pairsValue(pairs []pair) map[string]any {
	fields := make(map[string]any, len(pairs))
	for _, p := range pairs {
		fields[p.name] = p.value
	}
	return fields
}
