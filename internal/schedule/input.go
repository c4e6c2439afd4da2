package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// IsJSON reports whether the value is to be parsed. A nil Input is empty text.
func (i *Input) IsJSON() bool { return i != nil && fold(i.Type) == "json" }

// JSON returns what a run receives as $.trigger, encoded. JSON input is passed on as it was typed,
// so large numbers keep their digits; text becomes a string, and no input is "".
func (i *Input) JSON() (json.RawMessage, error) {
	switch {
	case i == nil || (i.IsJSON() && blank(i.Value)):
		return json.RawMessage(`""`), nil
	case !i.IsJSON():
		return json.Marshal(i.Value)
	}
	text := strings.TrimPrefix(i.Value, "\ufeff")
	var value json.RawMessage
	err := json.Unmarshal([]byte(text), &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:max(syntax.Offset-1, 0)]
		line := strings.Count(before, "\n") + 1
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		return nil, fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, err)
	}
	return value, err
}

func (i *Input) check(in *reader) {
	if i != nil && in.choice("input.type", i.Type, "text", "json") == "json" {
		_, err := i.JSON()
		in.check("input.value", err)
	}
}
