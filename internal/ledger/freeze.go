package ledger

import (
	"slices"
	"strings"
)

// A Freeze is a planned stop from From up to, and not including, Until.
type Freeze struct {
	Name        string
	From, Until Millis
	// Tags picks the flows that have any of them, and is in lower case. With none, all flows stop.
	Tags []string
	Note string
}

// ForThaw is what a run is queued for while a freeze keeps it back.
const ForThaw = "the end of a freeze"

// Covers reports whether an instant falls in the freeze.
func (f Freeze) Covers(instant Millis) bool { return f.From <= instant && instant < f.Until }

// Title is the name, and the note if there is one.
func (f Freeze) Title() string {
	if f.Note == "" {
		return f.Name
	}
	return f.Name + " (" + f.Note + ")"
}

// FoldTag gives a tag the form in which tags are compared.
func FoldTag(tag string) string { return strings.ToLower(strings.TrimSpace(tag)) }

// Freezes is some freezes, which may overlap.
type Freezes []Freeze

// For returns those that stop a flow with these tags.
func (all Freezes) For(tags []string) Freezes {
	var found Freezes
	for _, f := range all {
		picked := func(tag string) bool { return slices.Contains(f.Tags, FoldTag(tag)) }
		if len(f.Tags) == 0 || slices.ContainsFunc(tags, picked) {
			found = append(found, f)
		}
	}
	return found
}

// At returns a freeze that covers an instant: of several, the one that ends last.
func (all Freezes) At(instant Millis) (found Freeze, frozen bool) {
	for _, f := range all {
		if f.Covers(instant) && f.Until > found.Until {
			found = f
			frozen = true
		}
	}
	return found, frozen
}

// Edges lists the start and the end of each.
func (all Freezes) Edges() []Millis {
	var edges []Millis
	for _, f := range all {
		edges = append(edges, f.From, f.Until)
	}
	return edges
}
