package editor

import (
	"errors"
	"maps"
	"slices"

	"belfry/internal/app/values"
	"belfry/internal/expression"
	"belfry/templates"
)

// keptValueGroups lists the flow's state and the variables as they are now.
func (r *flowRequest) keptValueGroups() ([]templates.ValueGroup, error) {
	state, variables, err := r.keptValues()
	remembered := templates.ValueGroup{Title: "State"}
	names := slices.Concat(r.flow.Draft.Remembered(), slices.Sorted(maps.Keys(state)))
	for i, name := range names {
		if len(remembered.Values) < pathsInGroup && slices.Index(names, name) == i {
			// What is yet to be remembered is null.
			remembered.Values = append(remembered.Values, pathsIn(expression.Path("state", name), state[name])...)
		}
	}
	named := templates.ValueGroup{Title: "Variables"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		named.Values = append(named.Values, pathsIn(expression.Path("vars", name), variables[name])...)
	}
	groups := []templates.ValueGroup{remembered, named}
	return slices.DeleteFunc(groups, func(group templates.ValueGroup) bool { return len(group.Values) == 0 }), err
}

// keptValues returns $.state, as it may be shown, and $.vars.
func (r *flowRequest) keptValues() (state, variables map[string]any, err error) {
	stored, err := r.App.Values.StateOf(r.ctx, r.flow)
	if err != nil && !errors.Is(err, values.ErrDamagedState) {
		return nil, nil, err
	}
	state = map[string]any{}
	for _, name := range stored.Names() {
		state[name], _ = expression.FromExactJSON(stored.Entries[name].Shown) // Belfry wrote it
	}
	all, err := r.App.Values.BareVariables(r.ctx, r.who)
	variables = map[string]any{}
	for _, variable := range all {
		variables[variable.Name], _ = expression.FromExactJSON(variable.Value) // it was checked when it was saved
	}
	return state, variables, err
}

// hasState reports whether the flow's page has a State tab.
func (r *flowRequest) hasState() bool {
	return r.tab == stateTab || r.flow.Draft.HasState() || r.flow.Live != nil && r.flow.Live.HasState()
}
