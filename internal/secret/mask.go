package secret

import (
	"fmt"
	"slices"
	"strings"
)

// Mask is what stands in for a secret.
const Mask = "***"

// shortestStray keeps a secret such as "postgres" from blanking that word in flows that never use it.
const shortestStray = 12

// A Masker hides secrets in text, in the spellings that they take on their way through a flow.
// It is immutable, and nil hides nothing.
type Masker struct {
	values []string
	// own has the spellings of values, and strays those given to ForStrays.
	own, strays *lexicon
}

// ForStrays returns a masker for secrets that a flow does not use but may come across, in a file or an
// answer. It passes over short ones, and is nil if that leaves none.
func ForStrays(values []string) *Masker {
	if strays := newLexicon(values, shortestStray); strays != nil {
		return &Masker{strays: strays}
	}
	return nil
}

// With returns a masker that also hides values.
func (m *Masker) With(values ...string) *Masker {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Values(), values))))
	if len(all) == len(m.Values()) {
		return m
	}
	more := &Masker{values: all, own: newLexicon(all, 1)}
	if m != nil {
		more.strays = m.strays
	}
	return more
}

// Values lists the secrets given to With.
func (m *Masker) Values() []string {
	if m == nil {
		return nil
	}
	return m.values
}

// Text hides every secret in text, also where two overlap.
func (m *Masker) Text(text string) string {
	if m == nil {
		return text
	}
	var out strings.Builder
	hiddenTo := 0
	for i := range len(text) {
		length := max(m.own.longestAt(text[i:]), m.strays.longestAt(text[i:]))
		if length == 0 {
			continue
		}
		if i > hiddenTo || i == 0 {
			out.WriteString(text[hiddenTo:i] + Mask)
		}
		hiddenTo = max(hiddenTo, i+length)
	}
	return out.String() + text[hiddenTo:]
}

// Value hides secrets throughout a plain value, in a copy, and reports whether there were any.
func (m *Masker) Value(value any) (masked any, changed bool) {
	switch v := value.(type) {
	case nil, bool:
		return value, false
	case string:
		masked := m.Text(v)
		return masked, masked != v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			masked, found := m.Value(item)
			items[i], changed = masked, changed || found
		}
		return items, changed
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, field := range v {
			masked, found := m.Value(field)
			maskedName := m.Text(name)
			fields[maskedName], changed = masked, changed || found || maskedName != name
		}
		return fields, changed
	}
	text := fmt.Sprint(value)
	if masked := m.Text(text); masked != text {
		return masked, true
	}
	return value, false
}

// BeforeCut drops the end of text if it may be the start of a secret whose rest is cut off or yet to come.
func (m *Masker) BeforeCut(text string) string {
	return text[:len(text)-m.overlap(len(text), func(spelling string, n int) bool { return strings.HasSuffix(text, spelling[:n]) })]
}

// AfterCut drops the start of text if it may be the end of a secret.
func (m *Masker) AfterCut(text string) string {
	return text[m.overlap(len(text), func(spelling string, n int) bool { return strings.HasPrefix(text, spelling[len(spelling)-n:]) }):]
}

func (m *Masker) overlap(limit int, matches func(spelling string, n int) bool) int {
	if m == nil {
		return 0
	}
	longest := 0
	for _, spelling := range slices.Concat(m.own.all(), m.strays.all()) {
		for n := min(len(spelling), limit); n > longest; n-- {
			if matches(spelling, n) {
				longest = n
			}
		}
	}
	return longest
}
