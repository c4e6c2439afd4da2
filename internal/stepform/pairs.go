package stepform

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Pairs is a list of names with text, such as headers. Its values complete $. paths.
type Pairs struct {
	Path, Label, Hint string
	// Noun is what one row is called, as in "Header".
	Noun  string
	Value *map[string]string
}

func (p Pairs) Write(form url.Values) { writePairs(form, p.Path, *p.Value, verbatim) }
func (p Pairs) Read(posted *Posted)   { *p.Value = readPairs(posted, p.Path, verbatim) }

// Values is like Pairs, but a value that is valid JSON is read as that.
type Values struct {
	Path, Label, Hint string
	Noun              string
	Value             *map[string]any
}

func (v Values) Write(form url.Values) { writePairs(form, v.Path, *v.Value, ShowValue) }
func (v Values) Read(posted *Posted)   { *v.Value = readPairs(posted, v.Path, ReadValue) }

// PairRow is the path under which the problems of one row of names and values are kept.
func PairRow(path string, row int) string { return fmt.Sprintf("rows.%s[%d]", path, row) }

func writePairs[V any](form url.Values, path string, pairs map[string]V, show func(V) string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		form.Add(path+".name", name)
		form.Add(path+".value", show(pairs[name]))
	}
}

func readPairs[V any](posted *Posted, path string, read func(string) V) map[string]V {
	pairs := map[string]V{}
	for i, row := range posted.Table(path, path+".name", path+".value") {
		name := strings.TrimSpace(row[0])
		_, repeated := pairs[name]
		switch {
		case name == "" && strings.TrimSpace(row[1]) != "":
			posted.Unsaved.Add(PairRow(path, i), "give this value a name")
		case repeated:
			posted.Unsaved.Add(PairRow(path, i), "%q is in the list twice", name)
		case name != "":
			pairs[name] = read(row[1])
		}
	}
	return pairs
}

func verbatim(text string) string { return text }

// ShowValue writes text as it is, unless it would be read back as JSON.
func ShowValue(value any) string {
	if text, isText := value.(string); isText && !json.Valid([]byte(text)) {
		return text
	}
	return encodeJSON(value, "")
}

// ReadValue takes what is valid JSON for that, and anything else for text.
func ReadValue(text string) any {
	if value, err := decodeJSON(text); err == nil {
		return value
	}
	return text
}

func encodeJSON(value any, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // A document holds nothing but JSON's own values.
	return strings.TrimSpace(out.String())
}

func decodeJSON(text string) (any, error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(0, syntax.Offset-1)], "\n"), err)
		}
		return nil, err
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}
