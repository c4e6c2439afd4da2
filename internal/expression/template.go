package expression

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Template is text with {{ }} in it. The zero value is the empty text.
type Template struct {
	// tail is the text after the last expression.
	tail  string
	parts []part
}

type part struct {
	before string
	value  *Expression
}

// A span is where one expression lies in a template, without its braces.
type span struct{ from, to int }

// split finds the expressions, up to any that is not closed. Braces within quotes or maps do not close one.
func split(source string) ([]span, error) {
	var spans []span
	for at := 0; ; {
		open := strings.Index(source[at:], "{{")
		if open < 0 {
			return spans, nil
		}
		from := at + open + 2
		length := closing(source[from:])
		if length < 0 {
			return spans, errors.New(`{{ has no closing }}, or a quote inside it is not closed; for the braces themselves write {{ "{{" }}`)
		}
		spans = append(spans, span{from, from + length})
		at = from + length + 2
	}
}

func closing(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0:
			if c == '\\' && quote != '`' {
				i++
			} else if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// ParseTemplate compiles the expressions in source.
func ParseTemplate(source string) (Template, error) {
	spans, err := split(source)
	if err != nil {
		return Template{}, err
	}
	var t Template
	at := 0
	for _, s := range spans {
		e, err := compile(source[s.from:s.to])
		if err != nil {
			return Template{}, err
		}
		t.parts = append(t.parts, part{source[at : s.from-2], e})
		at = s.to + 2
	}
	t.tail = source[at:]
	return t, nil
}

// Constant reports whether the template holds no expression, and so needs no Scope.
func (t Template) Constant() bool { return len(t.parts) == 0 }

// Refs lists the paths that the template reads.
func (t Template) Refs() []Ref {
	var refs []Ref
	for _, p := range t.parts {
		refs = append(refs, p.value.refs...)
	}
	return refs
}

// Calendars lists the calendars that the template names in so many words.
func (t Template) Calendars() []string {
	var names []string
	for _, p := range t.parts {
		names = append(names, p.value.calendars...)
	}
	return names
}

// Text fills the template in.
func (t Template) Text(scope *Scope) (string, error) {
	return t.fill(scope, func(_, value string) (string, error) { return value, nil })
}

// Value is Text, except that a template which is one expression and nothing else keeps that value's type.
func (t Template) Value(scope *Scope) (any, error) {
	if len(t.parts) == 1 && strings.TrimSpace(t.parts[0].before+t.tail) == "" {
		return t.parts[0].value.Eval(scope)
	}
	return t.Text(scope)
}

// Lacks reports whether an expression that reads the field root of $ gives null, false or empty text.
func (t Template) Lacks(scope *Scope, root string) (bool, error) {
	for _, p := range t.parts {
		if !slices.ContainsFunc(p.value.refs, func(ref Ref) bool { return ref.Touches(root) }) {
			continue
		}
		value, err := p.value.Eval(scope)
		if err != nil {
			return false, err
		}
		if value == nil || value == false || strings.TrimSpace(Text(value)) == "" {
			return true, nil
		}
	}
	return false, nil
}

// URL fills in an address. Values are percent-encoded, except one that the address starts with.
func (t Template) URL(scope *Scope) (string, error) {
	first := true
	return t.fill(scope, func(before, value string) (string, error) {
		leading := first && strings.TrimSpace(before) == ""
		first = false
		if leading {
			return strings.TrimSpace(value), nil
		}
		// Servers resolve dots even when they are encoded.
		if (value == "." || value == "..") && strings.HasSuffix(before, "/") && !strings.Contains(before, "?") {
			return "", fmt.Errorf("the value %q would change the address's path", value)
		}
		return PercentEncode(value), nil
	})
}

func (t Template) fill(scope *Scope, encode func(before, value string) (string, error)) (string, error) {
	if t.Constant() {
		return t.tail, nil
	}
	var out strings.Builder
	for _, p := range t.parts {
		out.WriteString(p.before)
		value, err := p.value.Eval(scope)
		if err != nil {
			return "", err
		}
		text, err := encode(out.String(), Text(value))
		if err != nil {
			return "", err
		}
		if out.Len()+len(text) > MaxValue {
			return "", ErrTooLarge
		}
		out.WriteString(text)
	}
	return out.String() + t.tail, nil
}

// PercentEncode makes text safe in any part of a URL.
func PercentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
