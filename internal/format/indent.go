package format

import (
	"bytes"
	"encoding/json"
)

// deepestIndented bounds the growth of indenting, which for nested lists is the square of their depth.
const deepestIndented = 32

// IndentJSON lays JSON out for reading. What is not JSON, or is nested too deeply to read, stays as it is.
func IndentJSON(data []byte) string {
	var indented bytes.Buffer
	if jsonDepth(data) > deepestIndented || json.Indent(&indented, data, "", "  ") != nil {
		return string(data)
	}
	return indented.String()
}

func jsonDepth(data []byte) (deepest int) {
	depth := 0
	inString := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}
