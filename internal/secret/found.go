package secret

import (
	"fmt"
	"slices"

	"belfry/internal/format"
)

// Found lists what Value hides in a plain value, as it is spelled there, so that another Masker can follow just that.
func (m *Masker) Found(value any) []string {
	if m == nil {
		return nil
	}
	found := m.appendFound(nil, value)
	slices.Sort(found)
	return slices.Compact(found)
}

func (m *Masker) appendFound(found []string, value any) []string {
	switch v := value.(type) {
	case nil, bool:
	case []any:
		for _, item := range v {
			found = m.appendFound(found, item)
		}
	case map[string]any:
		for name, field := range v {
			found = m.appendFound(m.appendFound(found, name), field)
		}
	default:
		text := format.WithoutTerminalCodes(fmt.Sprint(value))
		for i := range len(text) {
			if length := m.longestAt(text[i:]); length > 0 {
				found = append(found, text[i:i+length])
			}
		}
	}
	return found
}

// longestAt is the length of the longest secret that text begins with, or 0.
func (m *Masker) longestAt(text string) int {
	length := m.strays.longestAt(text)
	for _, l := range m.layers {
		length = max(length, l.spellings.longestAt(text))
	}
	return length
}
