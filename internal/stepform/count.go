package stepform

import (
	"net/url"
	"strconv"
)

// A Count is a whole number above zero, or empty for 0. While anything else is typed, the field keeps its last value.
type Count struct {
	Path, Label       string
	Placeholder, Hint string
	Value             *int
}

func (c Count) Write(form url.Values) {
	if *c.Value != 0 {
		form.Set(c.Path, strconv.Itoa(*c.Value))
	}
}

func (c Count) Read(posted *Posted) {
	typed := posted.Trimmed(c.Path)
	number, err := strconv.ParseInt(typed, 10, 32)
	if typed != "" && (err != nil || number < 1) {
		posted.Unsaved.Add(c.Path, "type a whole number above zero")
		return
	}
	*c.Value = int(number)
}
