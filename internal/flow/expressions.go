package flow

import (
	"belfry/internal/calendar"
	"belfry/internal/expression"
	"belfry/internal/step"
)

// rewriteSources shows the visitor each field of the step in which expressions count.
func (s *Step) rewriteSources(visit step.Visitor) {
	if s.ForEach != "" {
		visit.Expression("for_each", &s.ForEach)
	}
	for _, spec := range s.specs() {
		spec.Templates(visit)
	}
}

// Sources lists the pieces of text in the step in which expressions count.
func (s *Step) Sources() []step.Source {
	var sources []step.Source
	s.rewriteSources(func(source step.Source) string {
		sources = append(sources, source)
		return source.Text
	})
	return sources
}

// Refs lists the paths below $ that the step reads. Expressions that cannot be read add none.
func (s *Step) Refs() []expression.Ref {
	var all []expression.Ref
	for _, source := range s.Sources() {
		refs, _ := source.Refs()
		all = append(all, refs...)
	}
	if s.Watched() != "" {
		all = append(all, expression.Ref{Path: []string{"state", s.SeenName()}})
	}
	return all
}

// Secrets lists the secrets that the document names, in order. A run is given those of its steps and no others,
// so no expression reaches another, however it is written.
func (d Document) Secrets() []string {
	refs := d.refs()
	for _, t := range d.Triggers {
		if spec, may := t.Spec.(SecretSpec); may && spec.SecretName() != "" {
			refs = append(refs, expression.Ref{Path: []string{"secrets", spec.SecretName()}})
		}
	}
	return NamesUnder("secrets", refs)
}

// StepCalendars lists the calendars that the document's expressions name, as they are stored.
func (d Document) StepCalendars() []string {
	var names []string
	for i := range d.Steps {
		for _, source := range d.Steps[i].Sources() {
			for _, name := range source.Calendars() {
				names = append(names, calendar.Key(name))
			}
		}
	}
	return names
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
		s := &d.Steps[i]
		if s.ID == from {
			s.ID = to
		}
		for _, outcome := range s.Outcomes() {
			rename(*outcome.Targets)
		}
		s.rewriteSources(func(source step.Source) string {
			if source.Bare {
				return expression.RenameStep(source.Text, from, to)
			}
			return expression.RenameStepInTemplate(source.Text, from, to)
		})
	}
}
