package editor

import (
	"errors"
	"slices"

	"belfry/internal/app/values"
	"belfry/internal/expression"
	"belfry/templates"
)

// keptValueGroups lists the flow's state and the variables as they are now.
func (r *flowRequest) keptValueGroups() ([]templates.ValueGroup, error) {
	state, err := r.App.Values.StateOf(r.ctx, r.flow)
	if err != nil && !errors.Is(err, values.ErrDamagedState) {
		return nil, err
	}
	remembered := templates.ValueGroup{Title: "State"}
	names := slices.Concat(r.flow.Draft.Remembered(), state.Names())
	for i, name := range names {
		if len(remembered.Values) < pathsInGroup && slices.Index(names, name) == i {
			value, _ := expression.FromExactJSON(state.Entries[name].Shown) // what is yet to be remembered is null
			remembered.Values = append(remembered.Values, pathsIn(expression.Path("state", name), value)...)
		}
	}
	variables, err := r.App.Values.BareVariables(r.ctx, r.who)
	named := templates.ValueGroup{Title: "Variables"}
	for _, variable := range variables {
		value, _ := expression.FromExactJSON(variable.Value) // it was checked when it was saved
		named.Values = append(named.Values, pathsIn(expression.Path("vars", variable.Name), value)...)
	}
	groups := []templates.ValueGroup{remembered, named}
	return slices.DeleteFunc(groups, func(group templates.ValueGroup) bool { return len(group.Values) == 0 }), err
}

// hasState reports whether the flow's page has a State tab.
func (r *flowRequest) hasState() bool {
	return r.tab == stateTab || r.flow.Draft.HasState() || r.flow.Live != nil && r.flow.Live.HasState()
}
