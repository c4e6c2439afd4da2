package step

import "belfry/internal/expression"

// A Filler fills in what a Compiler made, and keeps the first error. All that it fills shares one limit of size.
type Filler struct {
	Scope *expression.Scope

	size int
	err  error
}

// Size is roughly the bytes filled in so far.
func (f *Filler) Size() int { return f.size }

// Err returns the first error.
func (f *Filler) Err() error { return f.err }

// Text fills in what Compiler.Text made.
func (f *Filler) Text(template expression.Template) string {
	if f.err != nil {
		return ""
	}
	text, _ := f.count(template.Text(f.Scope)).(string)
	return text
}

// Structure fills in what Compiler.Structure made. A string that is one expression takes the type of its value.
func (f *Filler) Structure(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if f.err != nil {
			return nil
		}
		if template, ok := leaf.(expression.Template); ok {
			return f.count(template.Value(f.Scope))
		}
		return f.count(leaf, nil)
	})
}

// A Pair is a named text, such as a header or a variable.
type Pair struct {
	Name  string
	Value string
}

// Pairs fills in what Compiler.Pairs made.
func (f *Filler) Pairs(templates []PairTemplate) []Pair {
	var pairs []Pair
	for _, t := range templates {
		pairs = append(pairs, Pair{Name: t.name, Value: f.Text(t.value)})
	}
	return pairs
}

// PairsValue returns pairs as a plain value.
func PairsValue(pairs []Pair) map[string]any {
	fields := make(map[string]any, len(pairs))
	for _, p := range pairs {
		fields[p.Name] = p.Value
	}
	return fields
}

// count makes a value plain and counts it against the limit.
func (f *Filler) count(value any, err error) any {
	if err != nil {
		f.err = err
		return value
	}
	plain, size, err := expression.Plain(value)
	f.size += size
	if err == nil && f.size > expression.MaxValue {
		err = expression.ErrTooLarge
	}
	f.err = err
	return plain
}
