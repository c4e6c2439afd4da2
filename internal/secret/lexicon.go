package secret

import "slices"

// A lexicon finds spellings in text at a cost that hardly grows with their number. Nil has none.
type lexicon struct {
	spellings []string
	// byStart groups them, sorted, by their first width bytes, and first marks their first bytes.
	byStart map[string][]string
	width   int
	first   [256]bool
}

// spellAll lists the spellings of those values, and parts of them, that have at least shortest bytes.
func spellAll(values []string, shortest int) (all []string) {
	for _, value := range values {
		all = append(all, spellings(value, shortest)...)
	}
	return all
}

func newLexicon(spellings []string) *lexicon {
	l := &lexicon{spellings: spellings, byStart: map[string][]string{}, width: 16}
	slices.Sort(l.spellings)
	l.spellings = slices.Compact(l.spellings)
	if len(l.spellings) == 0 {
		return nil
	}
	for _, spelling := range l.spellings {
		l.width = min(l.width, len(spelling))
		l.first[spelling[0]] = true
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
func (l *lexicon) longestAt(text string) int {
	if l == nil || len(text) < l.width || !l.first[text[0]] {
		return 0
	}
	// Tokens often share a long start, so their group is searched by halves. If the spelling that sorts
	// just before text is not its start, only one within what the two have in common can be.
	for group := l.byStart[text[:l.width]]; len(group) > 0; {
		at, found := slices.BinarySearch(group, text)
		if found {
			return len(text)
		}
		if at == 0 {
			break
		}
		group = group[:at]
		text = commonStart(text, group[at-1])
	}
	return 0
}

func commonStart(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
