package stepform

import (
	"net/url"
	"slices"
)

// A Row sets two or three controls side by side, where the screen is wide enough.
type Row struct {
	Controls []Control
	// NarrowFirst leaves most of a row of two to the second.
	NarrowFirst bool
}

func (r Row) Write(form url.Values) {
	for _, control := range r.Controls {
		control.Write(form)
	}
}

func (r Row) Read(posted *Posted) {
	for _, control := range r.Controls {
		control.Read(posted)
	}
}

// A Choice is a switch between fields that exclude each other. Only the chosen one is saved, but all
// stay in the form, so that switching back loses nothing.
type Choice struct {
	// Name is what the switch is posted under. It is no field of the step.
	Name  string
	Label string
	// ShowLabel shows the label, which is otherwise only for screen readers.
	ShowLabel bool
	// Options begins with the one that is chosen if no other has a value.
	Options []Option
}

// An Option is one side of a Choice. Its Field may be nil.
type Option struct {
	Value, Label string
	Field        Field
}

// A Field is a control that a Choice can hold: a Line, a Text or JSON.
type Field interface {
	Control
	filled() bool
	clear()
}

func (c Choice) fields() []Field {
	var fields []Field
	for _, option := range c.Options {
		if option.Field != nil {
			fields = append(fields, option.Field)
		}
	}
	return fields
}

// Chosen returns the value of the option that a form shows.
func (c Choice) Chosen(form url.Values) string {
	value := form.Get(c.Name)
	if slices.ContainsFunc(c.Options, func(option Option) bool { return option.Value == value }) {
		return value
	}
	return c.Options[0].Value
}

func (c Choice) Write(form url.Values) {
	for _, field := range c.fields() {
		field.Write(form)
	}
	form.Set(c.Name, c.Options[0].Value)
	for _, option := range c.Options[1:] {
		if option.Field != nil && option.Field.filled() {
			form.Set(c.Name, option.Value)
			return
		}
	}
}

func (c Choice) Read(posted *Posted) {
	chosen := c.Chosen(posted.Form)
	for _, option := range c.Options {
		if option.Field == nil {
			continue
		}
		if option.Value == chosen {
			option.Field.Read(posted)
		} else {
			option.Field.clear()
		}
	}
}

// A Note is a sentence with its subject in bold. It stands in for the problem at Path, which it explains.
type Note struct {
	Path                   string
	Before, Subject, After string
}

func (Note) Write(url.Values) {}
func (Note) Read(*Posted)     {}

// Replace offers the kinds of step that can take this one's place.
type Replace struct{}

func (Replace) Write(url.Values) {}
func (Replace) Read(*Posted)     {}
