package curl

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errOpenQuote   = errors.New("a quotation mark is not closed; paste the whole command")
	errSubcommand  = errors.New("it runs another command with $(…) or `…`; put that command's result in its place")
	errBinary      = errors.New("it holds binary data, and a step sends only text")
	lineGoesOn     = regexp.MustCompile("^[\\\\`][ \t]*\n")
	shellVariable  = regexp.MustCompile(`^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)
	commandEnds    = regexp.MustCompile(`^(?:[|;]|&&|&\s|&$|\d?>|<[<\s])`)
	numberedEscape = regexp.MustCompile(`^\\(?:x([0-9A-Fa-f]{1,2})|u([0-9A-Fa-f]{1,4})|U([0-9A-Fa-f]{1,8})|([0-7]{1,3}))`)
	// caretEscapes finds a ^ outside quotes that only cmd.exe would have.
	caretEscapes = regexp.MustCompile(`^(?:[^'"]|"[^"]*")*?\s\^(?:"|[ \t]*\n)`)
)

// A wordReader splits a command into words as a shell does, and stops where another command would begin.
type wordReader struct {
	rest string
	// windows says that only " quotes, and that $ is no more than itself.
	windows bool
	word    strings.Builder
}

func splitWords(text string) ([]string, error) {
	r := &wordReader{rest: text, windows: caretEscapes.MatchString(text)}
	if r.windows {
		r.rest = withoutCarets(text)
	}
	var words []string
	for r.skipSpace() {
		r.word.Reset()
		if err := r.readWord(); err != nil {
			return nil, err
		}
		if !utf8.ValidString(r.word.String()) {
			return nil, errBinary
		}
		words = append(words, r.word.String())
	}
	return words, nil
}

// withoutCarets does what cmd.exe does before a program sees its arguments. Browsers escape the quotes too, so that it sees none.
func withoutCarets(text string) string {
	var out strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c != '^' || quoted || i == len(text)-1:
			quoted = quoted != (c == '"' && !strings.HasSuffix(text[:i], `\`))
			out.WriteByte(c)
		case text[i+1] == '\n':
			i++
		default:
			i++
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// skipSpace reports whether a word follows. It is lenient with the ends of lines, which pasting often damages.
func (r *wordReader) skipSpace() bool {
	for {
		r.rest = strings.TrimLeftFunc(r.rest, unicode.IsSpace)
		switch {
		case r.rest == "" || commandEnds.MatchString(r.rest):
			return false
		case r.rest == `\` || strings.HasPrefix(r.rest, `\ `) || lineGoesOn.MatchString(r.rest):
			r.rest = r.rest[1:]
		case r.rest[0] == '#':
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		default:
			return true
		}
	}
}

func (r *wordReader) take(bytes int) {
	r.word.WriteString(r.rest[:bytes])
	r.rest = r.rest[bytes:]
}

func (r *wordReader) cut(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// readWord keeps an & within a word, where a shell would end the command: documentation often leaves a URL unquoted.
func (r *wordReader) readWord() (err error) {
	for r.rest != "" && err == nil {
		c, size := utf8.DecodeRuneInString(r.rest)
		switch {
		case unicode.IsSpace(c) || c == '|' || c == ';':
			return nil
		case r.cut(`"`):
			err = r.readDoubleQuoted()
		case r.windows:
			r.take(size)
		case r.cut("'"):
			err = r.readSingleQuoted()
		case r.cut("$'"):
			err = r.readEscaped()
		case r.cut("\\\n"):
		case lineGoesOn.MatchString(r.rest):
			return nil
		case r.cut(`\`):
			r.take(min(len(r.rest), 1))
		default:
			err = r.readCharacter()
		}
	}
	return err
}

// readCharacter reads where a shell expands what it finds.
func (r *wordReader) readCharacter() error {
	if r.rest[0] == '`' || strings.HasPrefix(r.rest, "$(") {
		return errSubcommand
	}
	match := shellVariable.FindStringSubmatch(r.rest)
	if match == nil {
		r.take(1)
		return nil
	}
	r.word.WriteString(variableMark + match[1] + match[2] + variableMark)
	r.rest = r.rest[len(match[0]):]
	return nil
}

func (r *wordReader) readSingleQuoted() error {
	end := strings.IndexByte(r.rest, '\'')
	if end < 0 {
		return errOpenQuote
	}
	r.take(end)
	r.cut("'")
	return nil
}

func (r *wordReader) readDoubleQuoted() error {
	escapable := "\"\\$`"
	if r.windows {
		escapable = `"\`
	}
	for !r.cut(`"`) {
		switch {
		case r.rest == "":
			return errOpenQuote
		case len(r.rest) > 1 && r.rest[0] == '\\' && strings.Contains(escapable, r.rest[1:2]):
			r.cut(`\`)
			r.take(1)
		case r.windows:
			r.take(1)
		case r.cut("\\\n"):
		default:
			if err := r.readCharacter(); err != nil {
				return err
			}
		}
	}
	return nil
}

var namedEscapes = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', 'a': '\a', 'b': '\b', 'e': 0x1b, 'f': '\f', 'v': '\v', '\\': '\\', '\'': '\'', '"': '"', '?': '?'}

// readEscaped reads bash's $'…', in which browsers write text that has a quote or a control character.
func (r *wordReader) readEscaped() error {
	for !r.cut("'") {
		if len(r.rest) < 2 {
			return errOpenQuote
		}
		if r.rest[0] != '\\' {
			r.take(1)
		} else if named, known := namedEscapes[r.rest[1]]; known {
			r.word.WriteByte(named)
			r.rest = r.rest[2:]
		} else if err := r.readNumbered(); err != nil {
			return err
		}
	}
	return nil
}

func (r *wordReader) readNumbered() error {
	match := numberedEscape.FindStringSubmatch(r.rest)
	if match == nil {
		r.take(1)
		return nil
	}
	r.rest = r.rest[len(match[0]):]
	base := 16
	if match[4] != "" {
		base = 8
	}
	code, err := strconv.ParseInt(strings.Join(match[1:], ""), base, 32)
	isByte := match[1]+match[4] != ""
	switch {
	case err != nil || code == 0 || isByte && code > 0xff:
		return errBinary
	case isByte:
		r.word.WriteByte(byte(code))
	default:
		r.word.WriteRune(rune(code))
	}
	return nil
}
