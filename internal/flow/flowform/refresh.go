package flowform

import (
	"net/url"
	"slices"
	"strings"

	"belfry/internal/problem"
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
	switch {
	case name == "send":
		return "http.json"
	case slices.Contains(AlertColumns, name):
		return "alerts"
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".name"), ".value")
}
