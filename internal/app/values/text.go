package values

import (
	"bytes"
	"encoding/json"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/secret"
)

// FromText reads a value as people type one: JSON if it is that, and otherwise text. Digits that
// would not come back as they were typed, such as the commit 12e4, are text.
func FromText(typed string) json.RawMessage {
	trimmed := strings.TrimSpace(strings.TrimPrefix(typed, "\ufeff"))
	value, err := expression.FromExactJSON([]byte(trimmed))
	if err == nil {
		encoded := expression.AppendJSON(nil, value)
		isNumber := strings.ContainsAny(trimmed[:1], "-0123456789")
		if !isNumber || string(encoded) == trimmed && !strings.ContainsAny(trimmed, "eE") {
			return encoded
		}
	}
	if strings.Contains(trimmed, "\n") {
		return expression.AppendString(nil, typed)
	}
	return expression.AppendString(nil, trimmed)
}

// ToText writes a value so that FromText reads it back.
func ToText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && bytes.Equal(FromText(text), value) && !strings.ContainsAny(text, "\r\x00") {
		return text
	}
	return string(value)
}

// inBrief is a value as a message or the audit log shows it.
func inBrief(value json.RawMessage, mask *secret.Masker) string {
	const length = 100
	if value == nil {
		return "nothing"
	}
	return format.Excerpt(mask.Hide(string(value)), length)
}
