package format

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// LooksLikeFormula reports whether a spreadsheet might run text that it finds in a cell. An apostrophe before it prevents that.
func LooksLikeFormula(text string) bool {
	if text != "" && strings.ContainsAny(text[:1], "\t\r\n") {
		return true
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}
