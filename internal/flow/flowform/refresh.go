package flowform

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/stepform"
)

// Refresh brings someone else's changes, which turned the form before into after, to a form that is being
// typed in. It leaves alone whatever holds unsaved text.
func Refresh(typed, before, after url.Values, unsaved problem.List) {
	all := []url.Values{typed, before, after}
	changed := map[string]bool{}
	for _, form := range all {
		for name := range form {
			if !slices.Equal(before[name], after[name]) {
				changed[group(name)] = true
			}
		}
	}
	for _, p := range unsaved {
		path, _, _ := strings.Cut(strings.TrimPrefix(p.Path, "rows."), "[")
		delete(changed, path)
	}
	for _, form := range all {
		for name := range form {
			if !changed[group(name)] {
				continue
			}
			if after.Has(name) {
				typed[name] = after[name]
			} else {
				delete(typed, name)
			}
		}
	}
}

// group names the fields that make sense only together, such as the columns of a list.
func group(name string) string {
	if path, isSwitch := jsonSwitches()[name]; isSwitch {
		return path
	}
	if slices.Contains(InputColumns, name) {
		return "inputs"
	}
	if slices.Contains(AlertColumns, name) {
		return "alerts"
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".name"), ".value")
}

// jsonSwitches maps each switch that shows JSON to the path of that. Half-typed JSON must not be switched out of sight.
var jsonSwitches = sync.OnceValue(func() map[string]string {
	switches := map[string]string{}
	for _, kind := range flow.Kinds {
		for _, control := range stepform.Flatten(kind.New().Form()) {
			choice, _ := control.(stepform.Choice)
			for _, option := range choice.Options {
				if field, isJSON := option.Field.(stepform.JSON); isJSON {
					switches[choice.Name] = field.Path
				}
			}
		}
	}
	return switches
})
