package database

import (
	"regexp"
	"strconv"
	"strings"
)

// parameterOrText finds each parameter, with an IN that it alone follows, and the text and comments in which there is none.
var parameterOrText = regexp.MustCompile(`(?is)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\bin\s*\(\s*(\?|\$\d+)\s*\)|\?`)

// HasListAfterIn reports whether a list is given for IN (?) or IN ($1). A server takes it for one value, and silently matches the wrong rows.
func (q Query) HasListAfterIn() bool {
	marks := 0
	for _, match := range parameterOrText.FindAllStringSubmatch(q.Text, -1) {
		if match[0] == "?" || match[1] == "?" {
			marks++
		}
		if match[1] == "" {
			continue
		}
		position, err := strconv.Atoi(strings.TrimPrefix(match[1], "$"))
		if err != nil {
			position = marks
		}
		if position < 1 || position > len(q.Params) {
			continue
		}
		if _, isList := q.Params[position-1].([]any); isList {
			return true
		}
	}
	return false
}
