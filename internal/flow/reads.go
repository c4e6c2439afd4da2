package flow

import (
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/problem"
)

// Variables lists the variables that the document names, in order. A run is given these and no others.
func (d Document) Variables() []string { return NamesUnder("vars", d.refs()) }

// HasState reports whether the document reads or writes its flow's state.
func (d Document) HasState() bool { return len(d.Remembered()) > 0 || ReadsState(d.refs()) }

// ReadsState reports whether any of the paths leads into $.state. All of $ leaves that out, as it does secrets.
func ReadsState(refs []expression.Ref) bool {
	return slices.ContainsFunc(refs, func(ref expression.Ref) bool { return len(ref.Path) > 0 && ref.Path[0] == "state" })
}

// Remembered lists the names that the document's steps put in its flow's state, in order.
func (d Document) Remembered() []string {
	var names []string
	for i := range d.Steps {
		if d.Steps[i].Kind().Remembers {
			names = append(names, d.Steps[i].attemptFields()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Origins has the paths that each output is made from, for a step whose fields are its outputs.
func (s *Step) Origins() map[string][]expression.Ref {
	origins := map[string][]expression.Ref{}
	names := s.attemptFields()
	for _, source := range s.Sources() {
		refs, _ := source.Refs()
		for _, name := range names {
			rest, found := strings.CutPrefix(source.Path, problem.Field(s.Kind().Name, name))
			if found && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				origins[name] = append(origins[name], refs...)
			}
		}
	}
	return origins
}

func (d Document) refs() []expression.Ref {
	var refs []expression.Ref
	for i := range d.Steps {
		refs = append(refs, d.Steps[i].Refs()...)
	}
	return refs
}

// NamesUnder lists, in order, the names that the paths read within one field of $.
func NamesUnder(field string, refs []expression.Ref) []string {
	var names []string
	for _, ref := range refs {
		if len(ref.Path) > 1 && ref.Path[0] == field {
			names = append(names, ref.Path[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
