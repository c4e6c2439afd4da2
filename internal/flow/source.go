package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/expression"
)

// A source is one field of a step that may hold expressions.
type source struct {
	path, text string
	// bare is set where the whole text is one expression.
	bare bool
}

func (s source) refs() ([]expression.Ref, error) {
	if !s.bare {
		template, err := expression.ParseTemplate(s.text)
		return template.Refs(), err
	}
	e, err := expression.Compile(s.text)
	if err != nil {
		return nil, err
	}
	return e.Refs(), nil
}

// A sourceVisitor sees a field and returns its new text. A field is written only if that differs.
type sourceVisitor func(source) string

// eachSource is the one list of the fields in which expressions count.
func (s *Step) eachSource(visit sourceVisitor) {
	if s.ForEach != "" {
		visit.field("for_each", &s.ForEach, true)
	}
	if h := s.HTTP; h != nil {
		visit.field("http.url", &h.URL, false)
		visit.texts("http.headers", h.Headers)
		visit.texts("http.query", h.Query)
		visit.field("http.body", &h.Body, false)
		visit.structure("http.json", h.JSON, func(text string) { h.JSON = text })
	}
	if c := s.Command; c != nil {
		visit.texts("command.env", c.Env)
		visit.field("command.stdin", &c.Stdin, false)
	}
	if c := s.Condition; c != nil {
		for i := range c.Cases {
			visit.field(fmt.Sprintf("condition.cases[%d].if", i), &c.Cases[i].If, true)
		}
	}
	visit.structure("set", s.Set, nil)
	if w := s.Wait; w != nil {
		visit.field("wait.for", &w.For, false)
		visit.field("wait.until", &w.Until, false)
	}
	if n := s.Notify; n != nil {
		visit.field("notify.subject", &n.Subject, false)
		visit.field("notify.message", &n.Message, false)
	}
}

func (visit sourceVisitor) field(path string, text *string, bare bool) {
	if changed := visit(source{path, *text, bare}); changed != *text {
		*text = changed
	}
}

func (visit sourceVisitor) texts(path string, texts map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		visit.structure(join(path, name), texts[name], func(text string) { texts[name] = text })
	}
}

func (visit sourceVisitor) structure(path string, value any, replace func(string)) {
	switch v := value.(type) {
	case string:
		if changed := visit(source{path: path, text: v}); changed != v {
			replace(changed)
		}
	case []any:
		for i, item := range v {
			visit.structure(fmt.Sprintf("%s[%d]", shorten(path), i), item, func(text string) { v[i] = text })
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			visit.structure(join(path, name), v[name], func(text string) { v[name] = text })
		}
	}
}

// Refs lists the paths below $ that the step reads. Expressions that cannot be read add none.
func (s *Step) Refs() []expression.Ref {
	var all []expression.Ref
	s.eachSource(func(field source) string {
		refs, _ := field.refs()
		all = append(all, refs...)
		return field.text
	})
	return all
}

// HasExpressions reports whether anything in the step is worked out when it runs.
func (s *Step) HasExpressions() bool {
	found := false
	s.eachSource(func(field source) string {
		found = found || field.bare || strings.Contains(field.text, "{{")
		return field.text
	})
	return found
}

// RenameStep changes a step's id, and every outcome and expression that names it, in place.
func (d *Document) RenameStep(from, to string) {
	rename := func(ids []string) {
		for i := range ids {
			if ids[i] == from {
				ids[i] = to
			}
		}
	}
	for _, t := range d.Triggers {
		rename(t.Next)
	}
	for i := range d.Steps {
		step := &d.Steps[i]
		if step.ID == from {
			step.ID = to
		}
		for _, outcome := range step.Outcomes() {
			rename(*outcome.Targets)
		}
		step.eachSource(func(field source) string {
			if field.bare {
				return expression.RenameStep(field.text, from, to)
			}
			return expression.RenameStepInTemplate(field.text, from, to)
		})
	}
}
