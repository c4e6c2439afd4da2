package connection

import "strings"

// A Field is one setting of a connection.
type Field struct {
	// Path is its name in the API, with dots into objects, as in "auth.token".
	Path  string
	Value *string
	// Label, Placeholder and Hint present it in the form. Label and Hint describe it in the API reference too.
	Label, Placeholder, Hint string
	Shape                    Shape
	// Options, if set, are the values that it may have. The form is drawn again when another is chosen.
	Options []Option
	// Folded keeps a rare setting out of the way.
	Folded bool
	// Unused says that, with the other settings as they are, this one has no meaning.
	Unused bool

	// Credential says that the value never comes back, and that an edit which leaves it empty keeps it.
	Credential bool
	// Kept says that an edit which does not mention the value keeps it, although it is no credential.
	Kept bool
	// For names the server that such a value belongs to. Once that changes, a credential
	// must be given again, and a kept value is dropped. Without it, the value is always kept.
	For string
}

// A Shape is what sort of text a field holds.
type Shape int

// The shapes. All but Exact lose the spaces at their ends.
const (
	Line Shape = iota
	// Exact is a line whose spaces count, such as a password.
	Exact
	// Lines is several, such as a certificate.
	Lines
	// Number is a number in the API.
	Number
	// Words is separated by spaces, and a list in the API.
	Words
)

// An Option is one value that a field may have.
type Option struct{ Value, Label string }

// tidy undoes what copying and pasting does to a value.
func (f Field) tidy(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	switch {
	case f.Options != nil:
		return strings.ToLower(strings.TrimSpace(text))
	case f.Shape == Exact:
		return strings.TrimRight(text, "\n")
	case f.Shape == Words:
		return strings.Join(strings.Fields(text), " ")
	}
	return strings.TrimSpace(text)
}

// Values are settings by their paths.
type Values map[string]string

// Spec returns a Spec with those of the values that the kind has a field for. It checks nothing.
func (k *Kind) Spec(values Values) Spec {
	spec := k.New()
	for _, field := range spec.Fields() {
		if value, given := values[field.Path]; given {
			*field.Value = field.tidy(value)
		}
	}
	return spec
}

// ValuesOf returns the settings that are not empty, credentials included.
func ValuesOf(spec Spec) Values {
	values := Values{}
	for _, field := range spec.Fields() {
		if *field.Value != "" {
			values[field.Path] = *field.Value
		}
	}
	return values
}

// Public returns the settings that may be shown, and the paths of the credentials that it leaves out.
func Public(spec Spec) (shown Values, withheld []string) {
	shown = ValuesOf(spec)
	for _, field := range spec.Fields() {
		if field.Credential && *field.Value != "" {
			delete(shown, field.Path)
			withheld = append(withheld, field.Path)
		}
	}
	return shown, withheld
}

// Credentials lists the values that must never be shown.
func Credentials(spec Spec) []string {
	var values []string
	for _, field := range spec.Fields() {
		if field.Credential && *field.Value != "" {
			values = append(values, *field.Value)
		}
	}
	return values
}
