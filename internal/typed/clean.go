package typed

import (
	"strings"
	"unicode"
)

// clean undoes what word processors, chat programs and web pages do to text. It keeps lines, and the
// space that begins one, as iCalendar folds long lines so.
func clean(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.TrimSpace(strings.Map(plainRune, text))
}

func plainRune(r rune) rune {
	switch {
	case r == '\r' || r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029':
		return '\n'
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		// Byte order marks, soft hyphens, zero-width spaces and marks of direction.
		return -1
	case unicode.Is(unicode.Pd, r) || r == '−':
		return '-'
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”' || r == '„':
		return '"'
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	return r
}
