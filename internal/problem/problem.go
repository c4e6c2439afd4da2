// Package problem describes what is wrong with someone's input, and where.
package problem

import (
	"fmt"
	"strings"
)

// A Problem is one mistake, worded for the person who made it.
type Problem struct {
	// Path names the field, as in "triggers[0].rules[1].expr". It is empty for the input as a whole.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Line is the line of the source text, counted from 1, or 0 where there is none.
	Line int `json:"line,omitempty"`
}

// String reads as "line 3: name: is required".
func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// A List is the error for invalid input. Pages show it at its fields and the API answers 422.
type List []Problem

// New returns a list of one problem.
func New(path, format string, args ...any) List {
	return List{{Path: path, Message: fmt.Sprintf(format, args...)}}
}

// Add appends a problem.
func (l *List) Add(path, format string, args ...any) {
	*l = append(*l, New(path, format, args...)...)
}

// Under returns the problems with their paths placed below prefix.
func (l List) Under(prefix string) List {
	var moved List
	for _, p := range l {
		p.Path = strings.TrimSuffix(prefix+"."+p.Path, ".")
		moved = append(moved, p)
	}
	return moved
}

// Within returns the problems at or below prefix, with their paths relative to it.
func (l List) Within(prefix string) List {
	var found List
	for _, p := range l {
		rest, ok := strings.CutPrefix(p.Path, prefix)
		if ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			p.Path = strings.TrimPrefix(rest, ".")
			found = append(found, p)
		}
	}
	return found
}

// At returns the first message at or below path, or "".
func (l List) At(path string) string {
	if found := l.Within(path); len(found) > 0 {
		return found[0].Message
	}
	return ""
}

// Err returns the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
