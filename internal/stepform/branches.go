package stepform

import (
	"net/url"
	"slices"
)

// Branches is a list of tests, each with an outcome of its own, that can be added to and reordered.
type Branches struct {
	// Path is that of the list, and Name what each test is posted under.
	Path, Name string
	// Noun is what one is called, as in "Add case".
	Noun              string
	Placeholder, Hint string
	Rows              []Branch
	// Otherwise is the path of the outcome for when no test is true.
	Otherwise string
	// Store takes the rows as they were edited.
	Store func([]Branch)
}

// A Branch is one row of Branches.
type Branch struct {
	Label          string
	Test, TestPath string
	Next           []string
	NextPath       string
}

func (b Branches) Write(form url.Values) {
	form.Del(b.Name)
	for _, row := range b.Rows {
		form.Add(b.Name, row.Test)
	}
}

func (b Branches) Read(posted *Posted) {
	tests := posted.Form[b.Name]
	rows := make([]Branch, len(tests))
	copy(rows, b.Rows)
	for i, test := range tests {
		rows[i].Test = test
	}
	if posted.Action == "add-"+b.Noun {
		rows = append(rows, Branch{})
	}
	if i, pressed := posted.pressed("remove-"+b.Noun, len(rows)); pressed {
		rows = slices.Delete(rows, i, i+1)
	}
	if i, pressed := posted.pressed("raise-"+b.Noun, len(rows)); pressed && i > 0 {
		rows[i-1], rows[i] = rows[i], rows[i-1]
	}
	b.Store(rows)
	b.Rows = rows
	b.Write(posted.Form)
}
