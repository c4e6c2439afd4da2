package stepform

import (
	"cmp"
	"net/url"
	"strings"
)

// A Line is one line of text. Like a Text, it completes $. paths if the kind's Templates visits its path.
type Line struct {
	Path, Label       string
	Placeholder, Hint string
	Value             *string
	// KeepSpaces keeps those at its ends.
	KeepSpaces bool
}

func (l Line) Write(form url.Values) { form.Set(l.Path, *l.Value) }

func (l Line) Read(posted *Posted) {
	if l.KeepSpaces {
		*l.Value = posted.Form.Get(l.Path)
	} else {
		*l.Value = posted.Trimmed(l.Path)
	}
}

func (l Line) filled() bool { return *l.Value != "" }
func (l Line) clear()       { *l.Value = "" }

// A Text is several lines, kept as they are typed.
type Text struct {
	Path, Label       string
	Placeholder, Hint string
	Rows              int
	Value             *string
}

func (t Text) Write(form url.Values) { form.Set(t.Path, *t.Value) }
func (t Text) Read(posted *Posted)   { *t.Value = posted.Form.Get(t.Path) }
func (t Text) filled() bool          { return *t.Value != "" }
func (t Text) clear()                { *t.Value = "" }

// JSON is a structure that is typed as JSON. While that is invalid, the field keeps its last value.
type JSON struct {
	Path, Label       string
	Placeholder, Hint string
	Rows              int
	Value             *any
}

func (j JSON) Write(form url.Values) {
	if j.filled() {
		form.Set(j.Path, encodeJSON(*j.Value, "  "))
	}
}

func (j JSON) Read(posted *Posted) {
	text := posted.Form.Get(j.Path)
	if strings.TrimSpace(text) == "" {
		j.clear()
		return
	}
	value, err := decodeJSON(text)
	if err == nil {
		*j.Value = value
		return
	}
	advice := ""
	if strings.Contains(text, "{{") {
		advice = `. Put each expression in quotes, as in "{{ $.item }}"; its value keeps its type`
	}
	posted.Unsaved.Add(j.Path, "not valid JSON, %v%s", err, advice)
}

func (j JSON) filled() bool { return *j.Value != nil }
func (j JSON) clear()       { *j.Value = nil }

// A Checkbox is true or false.
type Checkbox struct {
	Path, Label, Hint string
	Value             *bool
}

func (c Checkbox) Write(form url.Values) {
	if *c.Value {
		form.Set(c.Path, "on")
	}
}

func (c Checkbox) Read(posted *Posted) { *c.Value = posted.Form.Has(c.Path) }

// A Select is one of a list of words. An empty field shows as the first, and stays empty until another is chosen.
type Select struct {
	Path, Label string
	Options     []string
	Value       *string
}

func (s Select) shown() string { return cmp.Or(*s.Value, s.Options[0]) }

func (s Select) Write(form url.Values) { form.Set(s.Path, s.shown()) }

func (s Select) Read(posted *Posted) {
	if chosen := posted.Trimmed(s.Path); chosen != s.shown() {
		*s.Value = chosen
	}
}

// A Channel is one of the server's channels. Having this control is also how a step is known to use it.
type Channel struct {
	Path, Label string
	Value       *string
}

func (c Channel) Write(form url.Values) { form.Set(c.Path, *c.Value) }
func (c Channel) Read(posted *Posted)   { *c.Value = posted.Trimmed(c.Path) }
