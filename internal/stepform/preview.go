package stepform

import "net/url"

// Preview offers to show the first rows of a step whose Attempt is a step.Previewer.
type Preview struct{ Label, Hint string }

func (Preview) Write(url.Values) {}
func (Preview) Read(*Posted)     {}
