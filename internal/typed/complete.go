package typed

import (
	"slices"
	"strings"

	"belfry/internal/typed/english"
	"belfry/internal/typed/reading"
)

const (
	maxCompletions = 6
	// longestCompleted keeps pasted text, which nobody is typing, from being read once for each candidate.
	longestCompleted = 200
)

// Complete suggests whole texts that begin as a half-typed one does, best first. Read accepts each of them.
func Complete(text string, setting reading.Setting) []string {
	if len(text) > longestCompleted {
		return nil
	}
	begun := clean(text)
	if begun != "" && strings.HasSuffix(text, " ") {
		begun += " "
	}
	var completions []string
	for candidate := range english.Continuations(begun) {
		if slices.Contains(completions, candidate) {
			continue
		}
		if _, err := Read(candidate, setting); err == nil {
			completions = append(completions, candidate)
		}
		if len(completions) == maxCompletions {
			break
		}
	}
	return completions
}
