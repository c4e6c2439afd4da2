package format

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// SearchWords keeps lower-case words without accents, so that "São Paulo" finds Sao_Paulo.
func SearchWords(text string) string {
	plain := strings.Map(func(r rune) rune {
		// The dots of "L.A." do not part words.
		if r == '.' || unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return strings.Join(strings.FieldsFunc(plain, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
}
