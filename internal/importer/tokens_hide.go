package importer

import (
	"slices"
	"strings"

	"belfry/internal/flow"
	placeholderstep "belfry/internal/step/placeholder"
)

// A hider takes tokens out of all that only people read, whether or not they move: a name travels into
// addresses, alerts and the audit log. A strings.Replacer would take ten times the memory for a file full of them.
type hider struct {
	values map[string]bool
	// lengths has, longest first, those of the values that begin alike.
	lengths map[[shortestCredential]byte][]int
}

func beginning(text string) (start [shortestCredential]byte) {
	copy(start[:], text)
	return start
}

func newHider(tokens []Token) hider {
	h := hider{values: map[string]bool{}, lengths: map[[shortestCredential]byte][]int{}}
	for _, token := range tokens {
		// A very short one would match within other words, and is hidden only where it stands as a password.
		if len(token.Value) < shortestCredential {
			continue
		}
		h.values[token.Value] = true
		start := beginning(token.Value)
		at, listed := slices.BinarySearchFunc(h.lengths[start], len(token.Value), func(a, b int) int { return b - a })
		if !listed {
			h.lengths[start] = slices.Insert(h.lengths[start], at, len(token.Value))
		}
	}
	return h
}

// tokenAt returns the length of the longest token that text begins with, or 0.
func (h hider) tokenAt(text string) int {
	for _, length := range h.lengths[beginning(text)] {
		if length <= len(text) && h.values[text[:length]] {
			return length
		}
	}
	return 0
}

func (h hider) text(text string) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		length := h.tokenAt(text[at:])
		if length == 0 {
			at++
			continue
		}
		out.WriteString(text[copied:at])
		out.WriteString(hidden)
		at += length
		copied = at
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func (h hider) inDocument(doc *flow.Document) {
	doc.Name = h.text(withoutCredentials(doc.Name))
	doc.Description = h.text(withoutCredentials(doc.Description))
	for i := range doc.Steps {
		step := &doc.Steps[i]
		step.Name = h.text(step.Name)
		if placeholder, ok := step.Spec.(*placeholderstep.Placeholder); ok {
			placeholder.Note = h.text(placeholder.Note)
		}
	}
}

// inReport covers what is said of the file beside its flows.
func (h hider) inReport(r *Result) {
	for i, token := range r.Tokens {
		r.Tokens[i].Step = h.text(token.Step)
	}
	for i, note := range r.Notes {
		r.Notes[i] = Note{Where: h.text(note.Where), Message: h.text(note.Message)}
	}
}
