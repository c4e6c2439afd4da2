package importer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/flow"
	conditionstep "belfry/internal/step/condition"
)

// tests holds each operation as a format of the left and right values.
var tests = map[string]string{
	"equals": "%s == %s", "notEquals": "%s != %s",
	"gt": "%s > %s", "gte": "%s >= %s", "lt": "%s < %s", "lte": "%s <= %s",
	"after": "%s > %s", "afterOrEquals": "%s >= %s", "before": "%s < %s", "beforeOrEquals": "%s <= %s",
	"contains": "%s contains %s", "notContains": "not (%s contains %s)",
	"startsWith": "%s startsWith %s", "notStartsWith": "not (%s startsWith %s)",
	"endsWith": "%s endsWith %s", "notEndsWith": "not (%s endsWith %s)",
	"regex": "%s matches %s", "notRegex": "not (%s matches %s)",
	"lengthEquals": "len(%s) == %s", "lengthNotEquals": "len(%s) != %s",
	"lengthGt": "len(%s) > %s", "lengthGte": "len(%s) >= %s", "lengthLt": "len(%s) < %s", "lengthLte": "len(%s) <= %s",
}

// oldOperations gives version 1's operations their present names.
var oldOperations = map[string]string{
	"equal": "equals", "notEqual": "notEquals", "larger": "gt", "largerEqual": "gte", "smaller": "lt",
	"smallerEqual": "lte", "isEmpty": "empty", "isNotEmpty": "notEmpty",
}

// absent is what n8n takes a missing value of each type for.
var absent = map[string]string{"string": `""`, "boolean": "false", "array": "[]", "object": "{}"}

// A comparison is one row of an IF node.
type comparison struct {
	kind, operation, left, right string
	ignoreCase, loose            bool
	// old is set for version 1, which has its own rules for missing values and other types.
	old bool
}

// fallback is what stands in for a missing value, or "" where the step should fail without one.
func (c comparison) fallback() string {
	equality := c.operation == "equals" || c.operation == "notEquals"
	switch {
	case equality && (c.kind == "boolean" || c.kind == "number" && !c.loose || c.kind == "string" && c.old):
		return "nil"
	case c.old && c.kind == "number":
		return "0"
	}
	return absent[c.kind]
}

func (s *scope) condition(step *flow.Step) {
	p := s.vertex.Parameters
	var parts []string
	for _, row := range p.list("conditions.conditions") {
		parts = append(parts, s.compare(comparison{
			kind: row.choice("operator.type", "string"), operation: row.choice("operator.operation", "equals"),
			left: row.text("leftValue", ""), right: row.text("rightValue", ""),
			ignoreCase: p.choice("conditions.options.caseSensitive", "") == "false" || p.flag("options.ignoreCase"),
			loose: p.choice("conditions.options.typeValidation", "") == "loose" || p.flag("looseTypeValidation") ||
				p.flag("options.looseTypeValidation"),
		}))
	}
	for _, old := range []struct{ kind, operation, value string }{
		{"boolean", "equal", "false"}, {"dateTime", "after", ""}, {"number", "smaller", "0"}, {"string", "equal", ""},
	} {
		for _, row := range p.list("conditions." + old.kind) {
			operation := row.choice("operation", old.operation)
			if renamed, ok := oldOperations[operation]; ok {
				operation = renamed
			}
			parts = append(parts, s.compare(comparison{
				kind: old.kind, operation: operation, left: row.text("value1", old.value), right: row.text("value2", old.value),
				// It converts types for every test but equality.
				old: true, loose: operation != "equals" && operation != "notEquals",
			}))
		}
	}
	if len(parts) == 0 {
		parts = []string{s.mark("an IF with no conditions")}
	}
	joint := " && "
	if p.choice("conditions.combinator", "and") == "or" || p.choice("combineOperation", "all") == "any" {
		joint = " || "
	}
	step.Spec = &conditionstep.Condition{Cases: []conditionstep.Case{{If: strings.Join(parts, joint)}}}
	s.vertex.item = s.in
	// A test that does not read the item sends all of a list the same way.
	if !s.marked {
		s.vertex.passOn()
	}
}

// compare translates one row, or marks it. Either way the step stays a condition, with its branches apart.
func (s *scope) compare(c comparison) string {
	test := s.test(c)
	if s.fault == nil {
		return test
	}
	s.noteOn(s.vertex.node, "One of its tests is not translated: %v.", s.fault)
	s.fault = nil
	return s.mark(strings.TrimSpace(strings.TrimPrefix(c.left, "=") + " " + c.operation + " " + strings.TrimPrefix(c.right, "=")))
}

func (s *scope) test(c comparison) string {
	switch c.operation {
	case "exists", "notExists":
		return s.presence(c, c.operation == "exists", "")
	case "empty", "notEmpty":
		return s.presence(c, c.operation == "notEmpty", absent[c.kind])
	case "true", "false":
		return s.truth(c)
	}
	format, known := tests[c.operation]
	if !known || c.kind == "array" && strings.HasSuffix(c.operation, "ontains") || c.kind == "boolean" && c.loose {
		s.fail("the test %q on a value of type %s has no exact equivalent", title(c.operation), title(c.kind))
		return ""
	}
	if c.operation == "regex" || c.operation == "notRegex" {
		pattern := s.pattern(c.right, c.ignoreCase)
		c.ignoreCase = false
		return fmt.Sprintf(format, s.operand(c, c.left), pattern)
	}
	left := s.operand(c, c.left)
	if strings.HasPrefix(c.operation, "length") {
		c.kind = "number"
	}
	return fmt.Sprintf(format, left, s.operand(c, c.right))
}

// truth tests for true or false. Loose typing takes any value, and from version 2.2 reads text as well.
func (s *scope) truth(c comparison) string {
	value := s.operand(c, c.left)
	test := map[string]string{"true": "not in", "false": "in"}[c.operation]
	switch {
	case !c.loose:
		return value + " == " + c.operation
	case s.vertex.Version < 2.2:
		return fmt.Sprintf(`%s %s [false, 0, ""]`, value, test)
	}
	return fmt.Sprintf(`lower(string(%s)) %s ["false", "0", ""]`, value, test)
}

// presence tests whether a value is there and, if it has an empty form, is not that.
func (s *scope) presence(c comparison, wanted bool, empty string) string {
	value, ok := s.sole(c.left)
	if !ok {
		s.fail("it asks whether fixed text is there")
	}
	if c.old {
		return fmt.Sprintf(`(%s ?? "") %s ["", [], {}]`, value, map[bool]string{true: "not in", false: "in"}[wanted])
	}
	if empty == "" || c.kind == "boolean" {
		return fmt.Sprintf("(%s ?? nil) %s nil", value, map[bool]string{true: "!=", false: "=="}[wanted])
	}
	if c.kind == "string" {
		return fmt.Sprintf(`(%s ?? "") %s ""`, value, map[bool]string{true: "!=", false: "=="}[wanted])
	}
	return fmt.Sprintf("len(%s ?? %s) %s 0", value, empty, map[bool]string{true: ">", false: "=="}[wanted])
}

// operand translates one side of a comparison.
func (s *scope) operand(c comparison, value string) string {
	expr, computed := s.sole(value)
	if !computed {
		return s.fixedOperand(c, value)
	}
	if fallback := c.fallback(); fallback != "" && !constant.MatchString(expr) {
		expr = "(" + expr + " ?? " + fallback + ")"
	}
	switch {
	case c.kind == "dateTime":
		expr = "date(" + expr + ")"
	case c.loose && c.kind == "number":
		expr = "float(" + expr + ")"
	case c.loose && c.kind == "string":
		expr = "string(" + expr + ")"
	}
	if c.ignoreCase && c.kind == "string" {
		return "lower(" + expr + ")"
	}
	return expr
}

func (s *scope) fixedOperand(c comparison, value string) string {
	var text string
	s.split(value, func(part string) { text += part }, func(string) { s.fail("it compares text with expressions inside it") })
	switch c.kind {
	case "string":
		if c.ignoreCase {
			text = strings.ToLower(text)
		}
		return strconv.Quote(text)
	case "dateTime":
		return "date(" + strconv.Quote(s.instant(text)) + ")"
	}
	text = strings.TrimSpace(text)
	if !constant.MatchString(text) {
		s.fail("%q is not a value of type %s", title(text), title(c.kind))
	}
	return text
}

var regexLiteral = regexp.MustCompile(`(?s)^/(.*)/([gimsu]*)$`)

// pattern translates a JavaScript regular expression, which may be written /like this/i.
func (s *scope) pattern(value string, ignoreCase bool) string {
	pattern := params{"pattern": value}.choice("pattern", "")
	computed := strings.HasPrefix(pattern, "=")
	if m := regexLiteral.FindStringSubmatch(pattern); m != nil {
		pattern = m[1]
		if flags := strings.NewReplacer("g", "", "u", "").Replace(m[2]); flags != "" {
			pattern = "(?" + flags + ")" + pattern
		}
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	if _, err := regexp.Compile(pattern); err != nil || computed {
		s.fail("the pattern %s has no exact equivalent", title(value))
	}
	return strconv.Quote(pattern)
}
