package flow

import (
	"regexp"
	"slices"
	"strings"

	"belfry/internal/expression"
)

// namedExpression finds an expression that text gives a name, as in ?token={{ … }}.
var namedExpression = regexp.MustCompile(`([\w-]+)"?\s*[=:]\s*"?(?:Bearer )?(\{\{.*?\}\})`)

// CredentialRefs lists the parts of steps' outputs that the flow uses as credentials, directly or
// by way of set steps. So what a command prints is known for one before it is put in a header.
func (d *Document) CredentialRefs(isCredential func(name string) bool) []expression.Ref {
	var found []expression.Ref
	var add func(field source)
	add = func(field source) {
		refs, _ := field.refs()
		for _, ref := range refs {
			known := slices.ContainsFunc(found, func(other expression.Ref) bool { return slices.Equal(other.Path, ref.Path) })
			if known || len(ref.Path) < 3 || ref.Path[0] != "steps" {
				continue
			}
			found = append(found, ref)
			if i := d.StepIndex(ref.Path[1]); i >= 0 {
				if text, ok := d.Steps[i].Set[ref.Path[2]].(string); ok && len(ref.Path) == 3 {
					add(source{text: text})
				}
			}
		}
	}
	for i := range d.Steps {
		d.Steps[i].eachSource(func(field source) string {
			if field.bare || !strings.Contains(field.text, "{{") {
				return field.text
			}
			if isCredential(field.path[strings.LastIndex(field.path, ".")+1:]) {
				add(field)
			}
			for _, match := range namedExpression.FindAllStringSubmatch(field.text, -1) {
				if isCredential(match[1]) {
					add(source{text: match[2]})
				}
			}
			return field.text
		})
	}
	return found
}
