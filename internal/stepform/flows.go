package stepform

import (
	"net/url"
	"slices"
)

// Flows is a list of the server's flows, by slug, with a picker that adds one.
type Flows struct {
	Path, Label string
	Value       *[]string
}

// Picked is the name under which the picker's choice is posted.
func (f Flows) Picked() string { return f.Path + ".picked" }

func (f Flows) Write(form url.Values) {
	form[f.Path] = slices.Clone(*f.Value)
	form.Del(f.Picked())
}

func (f Flows) Read(posted *Posted) {
	slugs := []string{}
	for _, row := range posted.Table(f.Path, f.Path) {
		slugs = append(slugs, row[0])
	}
	if picked := posted.Trimmed(f.Picked()); picked != "" && !slices.Contains(slugs, picked) {
		slugs = append(slugs, picked)
	}
	if !slices.Equal(slugs, *f.Value) {
		*f.Value = slugs
	}
	f.Write(posted.Form)
}
