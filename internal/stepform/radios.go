package stepform

import (
	"cmp"
	"net/url"
	"strings"
)

// Radios is one of a few words, each with an explanation. An empty field shows as Usual, and stays empty until another is chosen.
type Radios struct {
	Path, Label string
	Options     []Radio
	Usual       string
	Value       *string
}

// A Radio is one option of Radios.
type Radio struct{ Value, Label, Hint string }

// Shown is the value of the option that is chosen.
func (r Radios) Shown() string { return cmp.Or(strings.ToLower(strings.TrimSpace(*r.Value)), r.Usual) }

func (r Radios) Write(form url.Values) { form.Set(r.Path, r.Shown()) }

func (r Radios) Read(posted *Posted) {
	if chosen := posted.Trimmed(r.Path); chosen != "" && chosen != r.Shown() {
		*r.Value = chosen
	}
}
