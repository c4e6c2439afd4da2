package format_test

import (
	"strings"
	"testing"

	"belfry/internal/format"
)

func TestOnlyJSONOfAReadableDepthIsIndented(t *testing.T) {
	opening := strings.Repeat("[", 100)
	deep := opening + strings.Repeat("]", 100)
	for data, want := range map[string]string{
		`{"a":[1]}`:             "{\n  \"a\": [\n    1\n  ]\n}",
		`["\"` + opening + `"]`: "[\n  \"\\\"" + opening + "\"\n]",
		`["\\",` + deep + `]`:   `["\\",` + deep + `]`,
		deep:                    deep,
		"[1,":                   "[1,",
	} {
		if got := format.IndentJSON([]byte(data)); got != want {
			t.Errorf("%s gives %q", data, got)
		}
	}
}
