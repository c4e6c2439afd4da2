package importer

import (
	"fmt"
	"testing"

	"belfry/internal/expression"
	conditionstep "belfry/internal/step/condition"
	placeholderstep "belfry/internal/step/placeholder"
)

// wantDecision imports an IF node and evaluates it on an item with a value of each type.
func wantDecision(t *testing.T, version float64, parameters string, want bool) {
	t.Helper()
	item, err := expression.FromJSON([]byte(`{"text": "Hello", "blank": "", "null": null, "n": 5, "digits": "5", "yes": true,
		"no": "False", "zero": 0, "list": [1, 2], "none": [], "object": {}, "when": "2027-03-10T12:00:00Z"}`))
	if err != nil {
		t.Fatal(err)
	}
	scope := &expression.Scope{Root: map[string]any{"planned": item}, Now: now}
	step := stepsOf(t, "if", version, parameters)[0]
	if step.Kind() != conditionstep.Kind {
		t.Fatalf("%s: %s", parameters, step.Spec.(*placeholderstep.Placeholder).Note)
	}
	source := step.Spec.(*conditionstep.Condition).Cases[0].If
	compiled, err := expression.Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	if got, err := compiled.Bool(scope); got != want || err != nil {
		t.Errorf("%s is %v, %v; want %v", source, got, err, want)
	}
}

func TestImportedConditionsDecideAsInN8N(t *testing.T) {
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
		{"text", "string", "regex", `^h\w+$`, ignoreCase, true},
		{"text", "string", "regex", `^h\w+$`, "{}", false},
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
		{"absent", "boolean", "false", "", "{}", true},
		{"absent", "boolean", "equals", "false", "{}", false},
		{"absent", "boolean", "notEquals", "false", "{}", true},
		{"text", "boolean", "true", "", loose, true},
		{"blank", "boolean", "true", "", loose, false},
		{"no", "boolean", "false", "", loose, true},
		{"list", "array", "lengthGt", "1", "{}", true},
		{"absent", "array", "notEmpty", "", "{}", false},
		{"object", "object", "empty", "", "{}", true},
		{"when", "dateTime", "after", "2027-03-10T20:59:00", "{}", true},
		{"when", "dateTime", "afterOrEquals", "2027-03-10T21:01:00", "{}", false},
	} {
		wantDecision(t, 2.2, fmt.Sprintf(`{"conditions": {"options": %s, "conditions": [{"leftValue": "={{ $json.%s }}",
			"rightValue": %q, "operator": {"type": %q, "operation": %q}}]}}`, c.options, c.field, c.right, c.kind, c.operation), c.want)
	}
}

func TestLooseTruthBeforeVersion22IsJavaScripts(t *testing.T) {
	for field, want := range map[string]bool{"no": true, "list": true, "zero": false, "blank": false, "absent": false} {
		wantDecision(t, 2.1, `{"looseTypeValidation": true, "conditions": {"conditions": [{"leftValue": "={{ $json.`+field+` }}",
			"operator": {"type": "boolean", "operation": "true"}}]}}`, want)
	}
}

func TestVersion1ConditionsDecideAsInN8N(t *testing.T) {
	for _, c := range []struct {
		field, kind, operation, right string
		want                          bool
	}{
		{"absent", "boolean", "equal", "false", false},
		{"absent", "boolean", "notEqual", "false", true},
		{"yes", "boolean", "equal", "true", true},
		{"absent", "string", "equal", `""`, false},
		{"n", "string", "equal", `"5"`, false},
		{"n", "string", "contains", `"5"`, true},
		{"absent", "string", "notContains", `"a"`, true},
		{"absent", "number", "equal", "0", false},
		{"absent", "number", "smaller", "1", true},
		{"null", "number", "largerEqual", "0", true},
		{"digits", "number", "larger", "4", true},
		{"none", "string", "isEmpty", "null", true},
		{"object", "string", "isEmpty", "null", true},
		{"blank", "number", "isEmpty", "null", true},
		{"absent", "string", "isNotEmpty", "null", false},
		{"zero", "number", "isNotEmpty", "null", true},
		{"list", "string", "isNotEmpty", "null", true},
	} {
		wantDecision(t, 1, fmt.Sprintf(`{"conditions": {%q: [{"value1": "={{ $json.%s }}", "operation": %q, "value2": %s}]}}`,
			c.kind, c.field, c.operation, c.right), c.want)
	}
}
