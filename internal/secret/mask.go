package secret

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/format"
)

// Mask is what stands in for a secret.
const Mask = "***"

// shortestStray keeps a secret such as "postgres" from blanking that word in flows that never use it.
const shortestStray = 12

// A Masker hides secrets in text, in the spellings that they take on their way through a flow.
// It is immutable, and nil hides nothing.
type Masker struct {
	// layers hold what was given to With, the largest first. Merging them only as they grow alike
	// spares a long loop from spelling all its values again for each new one.
	layers []layer
	// strays has the spellings of those given to ForStrays.
	strays *lexicon
}

type layer struct {
	// values is sorted.
	values    []string
	spellings *lexicon
}

// ForStrays returns a masker for secrets that a flow does not use but may come across, in a file or an
// answer. It passes over short ones, and is nil if that leaves none.
func ForStrays(values []string) *Masker {
	if strays := newLexicon(spellAll(values, shortestStray)); strays != nil {
		return &Masker{strays: strays}
	}
	return nil
}

// With returns a masker that also hides values.
func (m *Masker) With(values ...string) *Masker {
	values = m.Unknown(values)
	if len(values) == 0 {
		return m
	}
	more := &Masker{}
	if m != nil {
		more.layers = slices.Clone(m.layers)
		more.strays = m.strays
	}
	spelled := spellAll(values, 1)
	for last := len(more.layers) - 1; last >= 0 && len(more.layers[last].values) <= 2*len(values); last-- {
		values = append(values, more.layers[last].values...)
		spelled = append(spelled, more.layers[last].spellings.all()...)
		more.layers = more.layers[:last]
	}
	slices.Sort(values)
	more.layers = append(more.layers, layer{values, newLexicon(spelled)})
	return more
}

// Unknown returns, once each, those of values that have not been given to With.
func (m *Masker) Unknown(values []string) []string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if m == nil {
		return values
	}
	return slices.DeleteFunc(values, func(value string) bool {
		return slices.ContainsFunc(m.layers, func(l layer) bool {
			_, found := slices.BinarySearch(l.values, value)
			return found
		})
	})
}

// Values lists the secrets given to With.
func (m *Masker) Values() (values []string) {
	if m != nil {
		for _, l := range m.layers {
			values = append(values, l.values...)
		}
	}
	return values
}

// Text hides every secret in text, also where two overlap.
func (m *Masker) Text(text string) string {
	if m == nil {
		return text
	}
	var out strings.Builder
	hiddenTo := 0
	for i := range len(text) {
		length := m.longestAt(text[i:])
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

// Value hides secrets throughout a plain value, and reports whether there were any. It copies only what it changes.
func (m *Masker) Value(value any) (masked any, changed bool) {
	switch v := value.(type) {
	case nil, bool:
		return value, false
	case string:
		masked := m.Text(v)
		// Colours may lie within a secret, as where grep marks a match.
		if plain := format.WithoutTerminalCodes(masked); plain != masked && m.Text(plain) != plain {
			masked = m.Text(plain)
		}
		if masked == v {
			return value, false
		}
		return masked, true
	case []any:
		if items := changeItems(v, m.Value); items != nil {
			return items, true
		}
		return value, false
	case map[string]any:
		return m.fields(v)
	}
	text := fmt.Sprint(value)
	if masked := m.Text(text); masked != text {
		return masked, true
	}
	return value, false
}

func (m *Masker) fields(fields map[string]any) (masked map[string]any, changed bool) {
	masked = fields
	for name, field := range fields {
		maskedField, found := m.Value(field)
		maskedName := m.Text(name)
		if !found && maskedName == name {
			continue
		}
		if !changed {
			masked = maps.Clone(fields)
			changed = true
		}
		delete(masked, name)
		masked[maskedName] = maskedField
	}
	return masked, changed
}

// changeItems returns a changed copy of a list, or nil if no item changes.
func changeItems(items []any, change func(any) (any, bool)) (changed []any) {
	for i, item := range items {
		replacement, differs := change(item)
		if !differs {
			continue
		}
		if changed == nil {
			changed = slices.Clone(items)
		}
		changed[i] = replacement
	}
	return changed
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
	all := slices.Clone(m.strays.all())
	for _, l := range m.layers {
		all = append(all, l.spellings.all()...)
	}
	for _, spelling := range all {
		for n := min(len(spelling), limit); n > longest; n-- {
			if matches(spelling, n) {
				longest = n
			}
		}
	}
	return longest
}
