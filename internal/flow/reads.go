package flow

import (
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/problem"
	"belfry/internal/step"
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
		if d.Steps[i].Watched() != "" {
			names = append(names, d.Steps[i].SeenName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// StateRead lists the names that the document reads from its flow's state, in order.
func (d Document) StateRead() []string { return NamesUnder("state", d.refs()) }

// Watched is the expression whose value must have changed for the step to act, or "".
func (s *Step) Watched() string {
	if watcher, ok := s.Spec.(step.Watcher); ok {
		return watcher.Watched()
	}
	return ""
}

// SeenName is the name under which the flow's state has the value that the step watches.
func (s *Step) SeenName() string { return "seen_by_" + s.ID }

// Origins has the paths that each value which the step remembers is made from.
func (s *Step) Origins() map[string][]expression.Ref {
	origins := map[string][]expression.Ref{}
	if watched := s.Watched(); watched != "" {
		origins[s.SeenName()], _ = step.Source{Text: watched, Bare: true}.Refs()
		return origins
	}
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
