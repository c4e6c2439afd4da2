package secret

import (
	"slices"
	"strings"
)

// A lexicon finds spellings in text at a cost that hardly grows with their number. Nil has none.
type lexicon struct {
	spellings []string
	// byStart groups them by their first width bytes, and first marks their first bytes.
	byStart map[string][]string
	width   int
	first   [256]bool
}

// newLexicon takes those spellings of values that have at least shortest bytes.
func newLexicon(values []string, shortest int) *lexicon {
	l := &lexicon{byStart: map[string][]string{}, width: 16}
	for _, value := range values {
		l.spellings = append(l.spellings, spellings(value, shortest)...)
	}
	slices.Sort(l.spellings)
	if l.spellings = slices.Compact(l.spellings); len(l.spellings) == 0 {
		return nil
	}
	for _, spelling := range l.spellings {
		l.width, l.first[spelling[0]] = min(l.width, len(spelling)), true
	}
	for _, spelling := range l.spellings {
		l.byStart[spelling[:l.width]] = append(l.byStart[spelling[:l.width]], spelling)
	}
	return l
}

func (l *lexicon) all() []string {
	if l == nil {
		return nil
	}
	return l.spellings
}

// longestAt returns the length of the longest spelling that text starts with, or 0.
func (l *lexicon) longestAt(text string) (length int) {
	if l == nil || len(text) < l.width || !l.first[text[0]] {
		return 0
	}
	for _, spelling := range l.byStart[text[:l.width]] {
		if strings.HasPrefix(text, spelling) {
			length = max(length, len(spelling))
		}
	}
	return length
}
