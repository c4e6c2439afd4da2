package importer

import (
	"fmt"
	"testing"

	"belfry/internal/expression"
)

func TestImportedConditionsDecideAsInN8N(t *testing.T) {
	item, err := expression.FromJSON([]byte(`{"text": "Hello", "blank": "", "null": null, "n": 5, "digits": "5", "yes": true,
		"list": [1, 2], "object": {}, "when": "2027-03-10T12:00:00Z"}`))
	if err != nil {
		t.Fatal(err)
	}
	scope := &expression.Scope{Root: map[string]any{"planned": item}, Now: now}
	const ignoreCase, loose = `{"caseSensitive": false}`, `{"typeValidation": "loose"}`
	for _, c := range []struct {
		field, kind, operation, right, options string
		want                                   bool
	}{
		{"text", "string", "equals", "hello", "{}", false},
		{"text", "string", "equals", "HELLO", ignoreCase, true},
		{"absent", "string", "notEquals", `a "b"`, "{}", true},
		{"text", "string", "contains", "ell", "{}", true},
		{"absent", "string", "notContains", "ell", "{}", true},
		{"text", "string", "startsWith", "He", "{}", true},
		{"text", "string", "notEndsWith", "lo", "{}", false},
		{"text", "string", "regex", `/^h\w+$/i`, "{}", true},
		{"text", "string", "notRegex", `\d`, "{}", true},
		{"blank", "string", "exists", "", "{}", true},
		{"null", "string", "exists", "", "{}", false},
		{"absent.deeper", "number", "notExists", "", "{}", true},
		{"blank", "string", "empty", "", "{}", true},
		{"absent", "string", "notEmpty", "", "{}", false},
		{"n", "number", "equals", "5", "{}", true},
		{"absent", "number", "equals", "5", "{}", false},
		{"n", "number", "gte", "5.5", "{}", false},
		{"n", "number", "gt", "-1", "{}", true},
		{"digits", "number", "lt", "10", loose, true},
		{"n", "string", "equals", "5", loose, true},
		{"yes", "boolean", "true", "", "{}", true},
		{"absent", "boolean", "true", "", "{}", false},
		{"list", "array", "lengthGt", "1", "{}", true},
		{"absent", "array", "notEmpty", "", "{}", false},
		{"object", "object", "empty", "", "{}", true},
		{"when", "dateTime", "after", "2027-03-10T20:59:00", "{}", true},
		{"when", "dateTime", "afterOrEquals", "2027-03-10T21:01:00", "{}", false},
	} {
		step := stepsOf(t, "if", 2.2, fmt.Sprintf(`{"conditions": {"options": %s, "conditions": [{"leftValue": "={{ $json.%s }}",
			"rightValue": %q, "operator": {"type": %q, "operation": %q}}]}}`, c.options, c.field, c.right, c.kind, c.operation))[0]
		if step.Condition == nil {
			t.Fatalf("%v: %s", c, step.Placeholder.Note)
		}
		source := step.Condition.Cases[0].If
		compiled, err := expression.Compile(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got, err := compiled.Bool(scope); got != c.want || err != nil {
			t.Errorf("%s is %v, %v; want %v", source, got, err, c.want)
		}
	}
}
