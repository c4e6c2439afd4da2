package expression

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"belfry/internal/format"
)

// options are the settings that a function takes in a map, each in the form that its param gives.
type options map[string]any

// someOptions is a map of options. A list in its place is the option that listed names.
func someOptions(known map[string]param, listed string) param {
	return param{"a map of options", func(run *evaluation, value any) (any, error) {
		if is[[]any](value) {
			value = map[string]any{listed: value}
		}
		given, ok := value.(map[string]any)
		if !ok {
			return nil, errWrongKind
		}
		read := options{}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			wanted, exists := known[name]
			if !exists {
				return nil, fmt.Errorf("%s is not an option; there are %s", quote(name), format.Joined(slices.Sorted(maps.Keys(known)), "and"))
			}
			converted, err := wanted.take(run, "the option "+name, given[name])
			if err != nil {
				return nil, err
			}
			read[name] = converted
		}
		return read, nil
	}}
}

// option returns an option from a call's last argument, or else its default.
func option[T any](args []any, name string, otherwise T) T {
	given, _ := args[len(args)-1].(options)
	if value, ok := given[name].(T); ok {
		return value
	}
	return otherwise
}

var (
	someNames = aList.then(func(run *evaluation, list any) (any, error) {
		names := []string{}
		for _, item := range list.([]any) {
			name, err := aName.take(run, "a list of names", item)
			if err != nil {
				return nil, err
			}
			names = append(names, name.(string))
		}
		return names, nil
	})
	aSeparator = aText.then(func(_ *evaluation, value any) (any, error) {
		text := value.(string)
		if utf8.RuneCountInString(text) != 1 || slices.Contains([]string{`"`, "\r", "\n"}, text) {
			return nil, fmt.Errorf(`a separator is one character such as ";" or "\t", not %s`, quote(text))
		}
		return text, nil
	})
)
