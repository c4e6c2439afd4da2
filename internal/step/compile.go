package step

import (
	"cmp"
	"maps"
	"slices"

	"belfry/internal/expression"
)

// A Compiler compiles one step's fields and keeps the first error. It has a method for each of Visitor's.
type Compiler struct {
	// Idempotent is the step's.
	Idempotent bool
	// IsRead reports whether a later step reads a field of the output, which must then be kept whole.
	IsRead func(field string) bool
	// NeedsScope is set once a field holds an expression. A kind sets it itself if it needs the scope in any case.
	NeedsScope bool

	err error
}

// Fail says that the step cannot be run, unless err is nil.
func (c *Compiler) Fail(err error) { c.err = cmp.Or(c.err, err) }

// Err returns the first error.
func (c *Compiler) Err() error { return c.err }

// Text compiles text that holds expressions between {{ and }}.
func (c *Compiler) Text(source string) expression.Template {
	template, err := expression.ParseTemplate(source)
	c.Fail(err)
	if !template.Constant() {
		c.NeedsScope = true
	}
	return template
}

// Expression compiles text that is one expression.
func (c *Compiler) Expression(source string) *expression.Expression {
	compiled, err := expression.Compile(source)
	c.Fail(err)
	c.NeedsScope = true
	return compiled
}

// A PairTemplate is a Pair whose value is yet to be filled in.
type PairTemplate struct {
	name  string
	value expression.Template
}

// Pairs compiles the values of a map, in the order of their names.
func (c *Compiler) Pairs(sources map[string]string) []PairTemplate {
	var all []PairTemplate
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		all = append(all, PairTemplate{name: name, value: c.Text(sources[name])})
	}
	return all
}

// Structure copies a JSON value with a Template in place of each string.
func (c *Compiler) Structure(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return c.Text(text)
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
