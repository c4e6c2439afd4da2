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
	// A suggestion has to say something new, unless it is the first to finish a word.
	meanings := map[string]bool{}
	asTyped, _ := Read(begun, setting)
	for candidate := range english.Continuations(begun) {
		if slices.Contains(completions, candidate) {
			continue
		}
		read, err := Read(candidate, setting)
		addsWords := strings.HasPrefix(candidate, strings.TrimSpace(begun)+" ")
		if err != nil || meanings[meaningOf(read)] || addsWords && meaningOf(read) == meaningOf(asTyped) {
			continue
		}
		meanings[meaningOf(read)] = true
		completions = append(completions, candidate)
		if len(completions) == maxCompletions {
			break
		}
	}
	return completions
}

func meaningOf(read reading.Reading) string { return read.Words + " in " + read.Trigger.Timezone }
