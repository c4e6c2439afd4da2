package secret

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

// longestName bounds the look back from each separator.
const longestName = 80

// A span is a part of a text, and what to show in its place.
type span struct {
	from, to int
	shown    string
}

// text conceals credentials within text. It is written out, as a regular expression for all their
// forms would take a second over a large answer.
func (f *Findings) text(text string) string {
	if !Mentions(text) {
		return text
	}
	var out strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		found, ok := f.credentialAt(text, i)
		if !ok {
			continue
		}
		out.WriteString(text[copied:found.from])
		out.WriteString(found.shown)
		copied = found.to
		i = found.to - 1
	}
	return out.String() + text[copied:]
}

var (
	userInfo   = regexp.MustCompile(`^://[^\s/:@"']*:([^\s/?#"<>]+)@`)
	webToken   = regexp.MustCompile(`^(eyJ[\w-]{8,}\.eyJ[\w-]*(?:\.[\w-]*)?)`)
	bearer     = regexp.MustCompile(`^Bearer +([\w.~+/=-]{16,})`)
	privateKey = regexp.MustCompile(`^-----BEGIN [A-Z ]*PRIVATE KEY-----\s*((?s:.+?))\s*(?:-----END|$)`)
	forms      = [256]struct {
		start   string
		pattern *regexp.Regexp
	}{':': {"://", userInfo}, 'e': {"eyJ", webToken}, 'B': {"Bearer ", bearer}, '-': {"-----BEGIN ", privateKey}}
)

// credentialAt finds the credential whose form starts at i, or whose name ends there.
func (f *Findings) credentialAt(text string, i int) (span, bool) {
	if form := &forms[text[i]]; form.pattern != nil && strings.HasPrefix(text[i:], form.start) {
		match := form.pattern.FindStringSubmatchIndex(text[i:min(len(text), i+longestFollowed)])
		if match == nil {
			return span{}, false
		}
		found := span{i + match[2], i + match[3], Mask}
		f.Any = true
		f.follow(text[found.from:found.to])
		f.followDecoded(text[found.from:found.to])
		return found, true
	}
	if separator := text[i]; separator != ':' && separator != '=' && separator != '>' && separator != ' ' {
		return span{}, false
	}
	name := nameBefore(text, i)
	kind := quickKindOf(name)
	if kind == ordinaryName {
		return span{}, false
	}
	found, ok := valueAfter(text, i, name, kind)
	if !ok {
		return span{}, false
	}
	value := text[found.from:found.to]
	found.shown, ok = f.named(name, value)
	if ok && !isCookieHeader(name) {
		f.followDecoded(value)
	}
	return found, ok
}

// followDecoded follows what a value stands for that was written in a URL or in JSON.
func (f *Findings) followDecoded(value string) {
	for _, unescape := range [...]func(string) (string, error){url.QueryUnescape, url.PathUnescape, unescapeJSON} {
		if decoded, err := unescape(value); err == nil && decoded != value {
			f.follow(decoded)
		}
	}
}

func unescapeJSON(inner string) (text string, err error) {
	err = json.Unmarshal([]byte(`"`+inner+`"`), &text)
	return text, err
}

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// nameBefore returns the name that the separator at i follows: that of name=, "name":, <name> or "--name ".
func nameBefore(text string, i int) string {
	before := text[max(i-longestName, 0):i]
	if text[i] == ':' || text[i] == '=' {
		before = strings.TrimRight(strings.TrimSuffix(before, "%5D"), ` "'\]`)
	}
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	name := before[start:]
	switch {
	case text[i] == ' ' && !strings.HasPrefix(name, "--"):
		return ""
	case text[i] == '>' && !strings.HasSuffix(before[:start], "<"):
		return ""
	}
	return name
}

var (
	variable    = regexp.MustCompile(`^(\$[{(]|\{\{|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$)`)
	wholeLineOf = regexp.MustCompile(`(?i)(authorization|cookie)$`)
)

// valueAfter finds the value that follows the separator at i, unless what is there is prose or code.
func valueAfter(text string, i int, name string, kind nameKind) (span, bool) {
	separator := text[i]
	line := text[i+1 : min(len(text), i+1+longestFollowed)]
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		line = strings.TrimSuffix(line[:end], "\r")
	}
	rest := line
	// After "name=" a space ends an empty value, while "name = value" has one on each side.
	if separator != '=' || text[i-1] == ' ' {
		rest = strings.TrimLeft(line, " \t")
	}
	quote := openingQuote(rest)
	rest = rest[len(quote):]
	var value string
	switch {
	case quote != "":
		value = untilQuote(rest, quote)
	case separator == '>':
		value = until(rest, "<")
	case separator == ':' && wholeLineOf.MatchString(name) && !strings.HasSuffix(text[:i], `"`):
		value = untilLineQuote(rest)
	default:
		scheme := authScheme.FindString(rest)
		value = scheme + until(rest[len(scheme):], " \t&,;\"'<>(){}[]\\")
		if !isBareValue(value, rest[len(value):], separator, kind) {
			return span{}, false
		}
	}
	from := i + 1 + len(line) - len(rest)
	return span{from: from, to: from + len(value)}, value != "" && !variable.MatchString(value)
}

// isBareValue tells "token: 8f3a…" from "invalid token: expired" and from "token = fetch()".
func isBareValue(value, after string, separator byte, kind nameKind) bool {
	switch {
	case value == "", value == "$", value[0] == '=', strings.HasPrefix(after, "("), strings.HasPrefix(after, "["):
		return false
	case separator == '=':
		return true
	case (value[0] == '-' || value[0] == '?') && !looksRandom(value):
		// It is the next option, or the rest of ${NAME:?message}.
		return false
	case kind == passwordName && (after == "" || separator == ' '):
		return true
	}
	word := strings.TrimRight(value, ".:!")
	return len(word) >= shortestFollowed && (!onlyLetters(word) || len(word) >= 16)
}

// openingQuote knows those of JSON within JSON, and bash's for text with control characters.
func openingQuote(text string) string {
	for _, quote := range [...]string{`"`, `'`, `\"`, `$'`} {
		if strings.HasPrefix(text, quote) {
			return quote
		}
	}
	return ""
}

// untilQuote returns text up to its closing quote, or all of it if that has been cut off.
func untilQuote(text, opening string) string {
	closing := strings.TrimPrefix(opening, "$")
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case closing == `'` && strings.HasPrefix(rest, `'\''`):
			i += len(`\''`)
		case closing == `'` && strings.HasPrefix(rest, `'"'"'`):
			i += len(`"'"'`)
		case strings.HasPrefix(rest, closing):
			return text[:i]
		case rest[0] == '\\' && opening != `'`:
			i++
		}
	}
	return text
}

// untilLineQuote returns a header's value, less the quote that closes it on a command line. One
// that follows = belongs to the value.
func untilLineQuote(text string) string {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `="`) && i+2 < len(text) && text[i+2] != ' ' {
			i += len(untilQuote(text[i+2:], `"`)) + 2
		} else if text[i] == '"' || text[i] == '\'' || text[i] == '\\' {
			return text[:i]
		}
	}
	return text
}

func until(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}
