package step

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"belfry/internal/format"
)

// LongestSection is how much of a Section a page shows.
const LongestSection = 64 << 10

// A Section is one block of text about an attempt. One without text is left out.
type Section struct {
	Title string
	Text  string
}

// JSONFields returns the fields of an object, and none of anything else.
func JSONFields(data json.RawMessage) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &fields)
	return fields
}

// JSONText gives a string as itself, and any other value indented.
func JSONText(data json.RawMessage) string {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return text
	}
	// Indenting multiplies the size of deep values, and only the start is shown.
	if len(data) > LongestSection {
		return string(data)
	}
	return strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(format.IndentJSON(data))
}

// JSONLines gives an object's fields in order, one a line.
func JSONLines(data json.RawMessage, separator string) (lines []string) {
	fields := JSONFields(data)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, name+separator+JSONText(fields[name]))
	}
	return lines
}
