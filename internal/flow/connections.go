package flow

import (
	"slices"
	"strings"

	"belfry/internal/format"
	"belfry/internal/stepform"
)

// ConnectionFields lists the step's fields for a connection, whether or not they name one.
func (s *Step) ConnectionFields() []stepform.Connection {
	var fields []stepform.Connection
	for _, spec := range s.specs() {
		for _, control := range stepform.Flatten(spec.Form()) {
			if field, ok := control.(stepform.Connection); ok {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// Connections lists the connections that the document names, in order.
func (d Document) Connections() []string {
	var names []string
	for i := range d.Steps {
		for _, field := range d.Steps[i].ConnectionFields() {
			if *field.Value != "" {
				names = append(names, *field.Value)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *validator) connections(path string, s *Step) {
	for _, field := range s.ConnectionFields() {
		v.connection(path+"."+field.Path, field)
	}
}

func (v *validator) connection(path string, field stepform.Connection) {
	name := *field.Value
	switch {
	case name == "" && field.None == "":
		v.problems.Add(path, "choose a connection")
	case strings.Contains(name, "{{"):
		v.problems.Add(path, "give the connection's name as it is; it cannot be an expression")
	case name != "" && v.env.Connections != nil:
		kinds, err := v.env.Connections()
		kind, exists := kinds[name]
		if err == nil && !exists {
			v.problems.Add(path, "there is no connection named %q; an admin can add it under Settings, Connections", name)
		}
		if exists && !slices.Contains(field.Kinds, kind) {
			v.problems.Add(path, "the connection %q is of the kind %s, and this step needs %s", name, kind, format.Joined(field.Kinds, "or"))
		}
	}
}
