package secret

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	quoteRuns      = regexp.MustCompile(`'+`)
	shellSpecials  = regexp.MustCompile("[ !\"$&'()*,;<>?\\[\\\\\\]^`{|}]")
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	cEscapes       = map[byte]string{
		'\a': `\a`, '\b': `\b`, '\x1b': `\E`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\v': `\v`, '\\': `\\`, '\'': `\'`,
	}
)

// shellSpellings lists how shells write a value in set -x, set, export -p and printf %q.
func shellSpellings(value string) []string {
	// Quotes at the ends are left off, as shells differ in whether they open an empty string there.
	bare := func(spelling string) string { return strings.TrimSuffix(strings.TrimPrefix(spelling, "'"), "'") }
	return []string{
		bare(strings.ReplaceAll(value, `'`, `'\''`)),      // bash and zsh
		bare(quoteRuns.ReplaceAllString(value, `'"$0"'`)), // dash and BusyBox
		inDoubleQuotes.Replace(value),
		shellSpecials.ReplaceAllString(value, `\$0`),
		cQuoted(value, false),
		cQuoted(value, true),
	}
}

// cQuoted is the inside of bash's $'…', which outside a UTF-8 locale holds only ASCII.
func cQuoted(value string, onlyASCII bool) string {
	var out strings.Builder
	for _, c := range []byte(value) {
		switch escape, known := cEscapes[c]; {
		case known:
			out.WriteString(escape)
		case c < ' ' || c == 0x7f || c > 0x7f && onlyASCII:
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}
