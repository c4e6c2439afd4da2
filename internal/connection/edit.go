package connection

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"belfry/internal/format"
	"belfry/internal/problem"
)

const maxValue = 256 << 10

// An Edit is a connection's settings as someone has given them.
type Edit struct {
	Values Values
	// Remove lists the paths of stored values to forget, since a credential that is left empty is kept.
	Remove []string
	// Partial says that every setting which is not mentioned stays as it is.
	Partial bool
}

// Apply returns the Spec that an edit comes to. Old is the Spec that it replaces, of the same kind, or nil.
// A stored credential is not dropped unasked, shown, or sent to another server: an edit that would do so has a problem there.
func (e Edit) Apply(kind *Kind, old Spec) (Spec, problem.List) {
	spec := kind.Spec(e.Values)
	kept := map[string]Field{}
	if old != nil {
		kept = e.keep(spec, old)
	}
	if problems := e.checkFields(spec, kept); problems != nil {
		return spec, problems
	}
	if problems := spec.Check(); problems != nil {
		return spec, problems
	}
	var problems problem.List
	for _, field := range spec.Fields() {
		was, isKept := kept[field.Path]
		switch {
		case !isKept || *field.Value == "":
		case was.Credential && !field.Credential:
			problems.Add(field.Path, "the stored one is a credential, and with these settings it would be shown: give it again, or remove it")
		case was.For == field.For:
		case was.Credential:
			problems.Add(field.Path, "the stored one is for %s, and goes nowhere else: give it again, or remove it", was.For)
		default:
			*field.Value = ""
		}
	}
	return spec, problems
}

// keep copies to spec the values of old that the edit leaves alone, and returns old's fields for them.
func (e Edit) keep(spec, old Spec) map[string]Field {
	before := map[string]Field{}
	for _, field := range old.Fields() {
		before[field.Path] = field
	}
	kept := map[string]Field{}
	for _, field := range spec.Fields() {
		_, mentioned := e.Values[field.Path]
		stays := !mentioned && (field.Kept || e.Partial)
		if before[field.Path].Credential {
			stays = !mentioned || *field.Value == ""
		}
		if stays && !e.removes(field.Path) {
			*field.Value = *before[field.Path].Value
			kept[field.Path] = before[field.Path]
		}
	}
	return kept
}

// checkFields makes the checks that are the same for every kind, and empties the fields that are unused.
func (e Edit) checkFields(spec Spec, kept map[string]Field) problem.List {
	var problems problem.List
	var paths []string
	for _, field := range spec.Fields() {
		paths = append(paths, field.Path)
		_, isKept := kept[field.Path]
		value := *field.Value
		switch {
		case value == "":
		case field.Unused && isKept:
			*field.Value = ""
		case field.Unused:
			problems.Add(field.Path, "does not go with the other settings; leave it out")
		case len(value) > maxValue:
			problems.Add(field.Path, "is larger than the limit of 256 KiB")
		case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
			problems.Add(field.Path, "must be text")
		case field.Shape != Lines && strings.ContainsAny(value, "\r\n"):
			problems.Add(field.Path, "must be one line")
		case field.Options != nil && !slices.Contains(field.Choices(), value):
			return problem.New(field.Path, "must be %s", format.Joined(field.Choices(), "or"))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.Values)) {
		if !slices.Contains(paths, path) {
			problems.Add(path, "is no setting of this kind, which has %s", format.Joined(paths, "and"))
		}
	}
	return problems
}

// Choices lists the values of the field's options.
func (f Field) Choices() []string {
	var values []string
	for _, option := range f.Options {
		values = append(values, option.Value)
	}
	return values
}
