package cron

import (
	"fmt"
	"strings"

	"belfry/internal/format"
)

// An Error says why an expression is refused, and what would work instead.
type Error struct {
	// Field is "minute", "weekday" and so on, or empty if no one field is at fault.
	Field  string
	Reason string
	Fixes  []Fix
}

// A Fix is a rule that can take a refused expression's place.
type Fix struct {
	// Label says what taking it does: "Use an interval of 90 minutes".
	Label string
	// Expr is an expression that parses. It is empty if Period is set.
	Expr string
	// Period asks for an interval rule instead, as in "90m".
	Period string
	// Timezone, if set, becomes the trigger's.
	Timezone string
}

// Message is the refusal without its fixes, for a page that shows them as buttons.
func (e *Error) Message() string {
	if e.Field == "" {
		return "Invalid cron expression: " + e.Reason
	}
	return "Invalid cron expression: in the " + e.Field + " field, " + e.Reason
}

func (e *Error) Error() string {
	sentences := []string{e.Message()}
	for _, fix := range e.Fixes {
		sentences = append(sentences, fmt.Sprintf("%s (%s)", fix.Label, fix.Expr+fix.Period))
	}
	return strings.Join(sentences, ". ")
}

func intervalFix(count int, f *field) Fix {
	return Fix{Label: "Use an interval of " + format.Plural(count, f.label), Period: fmt.Sprint(count, f.unit)}
}

// offer adds a fix if its expression is one that would be accepted.
func (e *Error) offer(label string, words ...string) *Error {
	expr := strings.Join(words, " ")
	if _, err := parse(expr); err == nil {
		e.Fixes = append(e.Fixes, Fix{Label: label, Expr: expr})
	}
	return e
}
