package connection

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/problem"
)

// ReadJSON returns the settings in an object as the API takes it. A null asks to remove one.
func ReadJSON(object map[string]any) (Edit, problem.List) {
	edit := Edit{Values: Values{}}
	var problems problem.List
	edit.read("", object, &problems)
	return edit, problems
}

func (e *Edit) read(path string, value any, problems *problem.List) {
	switch value := value.(type) {
	case nil:
		e.Remove = append(e.Remove, path)
	case string:
		e.Values[path] = value
	case json.Number:
		e.Values[path] = value.String()
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			e.read(problem.Field(path, name), value[name], problems)
		}
	case []any:
		var words []string
		for _, item := range value {
			word, isText := item.(string)
			if !isText {
				problems.Add(path, "must be a list of texts")
				return
			}
			words = append(words, word)
		}
		e.Values[path] = strings.Join(words, " ")
	default:
		problems.Add(path, "must be text")
	}
}

// JSON returns settings as the API gives them.
func (k *Kind) JSON(values Values) map[string]any {
	object := map[string]any{}
	for _, field := range k.New().Fields() {
		value, isSet := values[field.Path]
		if !isSet {
			continue
		}
		outer, name, nested := strings.Cut(field.Path, ".")
		if !nested {
			object[field.Path] = field.typed(value)
			continue
		}
		if object[outer] == nil {
			object[outer] = map[string]any{}
		}
		object[outer].(map[string]any)[name] = field.typed(value)
	}
	return object
}

func (f Field) typed(value string) any {
	number, err := strconv.Atoi(value)
	switch {
	case f.Shape == Number && err == nil:
		return number
	case f.Shape == Words:
		return strings.Fields(value)
	}
	return value
}

// removes reports whether the edit takes a value away, by its own path or that of the object around it.
func (e Edit) removes(path string) bool {
	outer, _, _ := strings.Cut(path, ".")
	return slices.Contains(e.Remove, path) || slices.Contains(e.Remove, outer)
}
