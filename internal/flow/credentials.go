package flow

import (
	"regexp"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/problem"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// namedExpression finds an expression that text gives a name, as in ?token={{ … }}.
var namedExpression = regexp.MustCompile(`([\w-]+)"?\s*[=:]\s*"?(?:Bearer )?(\{\{.*?\}\})`)

// CredentialRefs lists the parts of steps' outputs that the flow uses as credentials, directly or by
// way of steps that pass values on. So what a command prints is known for one before it is put in a header.
func (d *Document) CredentialRefs() []expression.Ref {
	var found []expression.Ref
	for i := range d.Steps {
		for _, source := range d.Steps[i].Sources() {
			if source.Bare || !strings.Contains(source.Text, "{{") {
				continue
			}
			fieldName := source.Path[strings.LastIndex(source.Path, ".")+1:]
			if secret.IsCredential(fieldName) {
				found = d.addOrigins(found, source)
			}
			for _, match := range namedExpression.FindAllStringSubmatch(source.Text, -1) {
				if secret.IsCredential(match[1]) {
					found = d.addOrigins(found, step.Source{Text: match[2]})
				}
			}
		}
	}
	return found
}

// addOrigins adds the outputs that a piece of text is made from, and those that they are made from.
func (d *Document) addOrigins(found []expression.Ref, source step.Source) []expression.Ref {
	refs, _ := source.Refs()
	for _, ref := range refs {
		known := slices.ContainsFunc(found, func(other expression.Ref) bool { return slices.Equal(other.Path, ref.Path) })
		if known || len(ref.Path) < 3 || ref.Path[0] != "steps" {
			continue
		}
		found = append(found, ref)
		i := d.StepIndex(ref.Path[1])
		if i < 0 || len(ref.Path) > 3 {
			continue
		}
		if origin, ok := d.Steps[i].passesOn(ref.Path[2]); ok {
			found = d.addOrigins(found, origin)
		}
	}
	return found
}

// passesOn returns the field of a pure step that has the name of one of its outputs, and so is taken to be its origin.
func (s *Step) passesOn(output string) (step.Source, bool) {
	kind := s.Kind()
	if !kind.Pure {
		return step.Source{}, false
	}
	for _, source := range s.Sources() {
		if source.Path == problem.Field(kind.Name, output) {
			return source, true
		}
	}
	return step.Source{}, false
}
