package typed

import (
	"belfry/internal/typed/english"
	"belfry/internal/typed/reading"
)

const maxCompletions = 6

// Complete suggests whole texts that begin as a half-typed one does, best first. Read accepts each of them.
func Complete(text string, setting reading.Setting) []string {
	if len(text) > MaxBytes {
		return nil
	}
	var completions []string
	for candidate := range english.Continuations(clean(text)) {
		if _, err := Read(candidate, setting); err == nil {
			completions = append(completions, candidate)
		}
		if len(completions) == maxCompletions {
			break
		}
	}
	return completions
}
