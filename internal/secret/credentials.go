package secret

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// shortestFollowed keeps a password such as "test" from blanking that word wherever else it occurs.
const shortestFollowed = 6

// Findings are the credentials that Conceal came across.
type Findings struct {
	// Any is set if there were some.
	Any bool
	// Values lists those that are long enough to be told from other text, for a Masker to follow.
	Values []string
}

// Conceal masks what is a credential by its name or its form, in a copy of those parts of a plain value. It looks
// at the names of fields, and within text at headers, parameters, variables and quoted fields.
func Conceal(value any) (concealed any, findings Findings) {
	concealed = findings.value(value, "", "")
	return concealed, findings
}

// InText lists the credentials in text that a Masker should follow.
func InText(text string) []string {
	var findings Findings
	findings.text(text)
	return findings.Values
}

// Hide masks in text both the secrets that m knows and the credentials that the text itself gives away.
func (m *Masker) Hide(text string) string {
	var findings Findings
	findings.text(text)
	text = m.With(findings.Values...).Text(text)
	if findings.Any {
		return findings.text(text)
	}
	return text
}

var pagingWords = wordSet("paging pagination cursor next page")

// value conceals what is called name within something called parent.
func (f *Findings) value(value any, name, parent string) any {
	switch v := value.(type) {
	case nil, bool:
		return value
	case map[string]any:
		return f.fields(v, name)
	case []any:
		items := changeItems(v, func(item any) (any, bool) {
			// A list of sentences under "password" says what is wrong with one.
			if text, ok := item.(string); ok && quickKindOf(name) != ordinaryName && isProse(text) {
				return f.part(item, "", "")
			}
			return f.part(item, name, parent)
		})
		if items != nil {
			return items
		}
		return value
	case string:
		isPaging := strings.EqualFold(name, "token") && slices.ContainsFunc(wordsOf(parent), func(word string) bool { return pagingWords[word] })
		if isPaging {
			return v
		}
		if masked, found := f.named(name, v); found {
			return masked
		}
		if concealed := f.text(v); concealed != v {
			f.Any = true
			return concealed
		}
		return value
	}
	if quickKindOf(name) == passwordName {
		masked, _ := f.named(name, fmt.Sprint(value))
		return masked
	}
	return value
}

// part is value, and also reports whether this part had a credential.
func (f *Findings) part(value any, name, parent string) (concealed any, found bool) {
	before := f.Any
	f.Any = false
	concealed = f.value(value, name, parent)
	found = f.Any
	f.Any = before || found
	return concealed, found
}

func (f *Findings) fields(fields map[string]any, name string) map[string]any {
	concealed := fields
	copied := false
	for fieldName, field := range fields {
		meaning := fieldName
		// Both {"token": {"value": …}} and {"name": "token", "value": …} name their value elsewhere.
		if strings.EqualFold(fieldName, "value") {
			meaning = labelOf(fields, name)
		}
		masked, found := f.part(field, meaning, name)
		if !found {
			continue
		}
		if !copied {
			concealed = maps.Clone(fields)
			copied = true
		}
		concealed[fieldName] = masked
	}
	return concealed
}

func labelOf(fields map[string]any, otherwise string) string {
	for _, name := range [...]string{"name", "Name", "key", "Key"} {
		if label, ok := fields[name].(string); ok && quickKindOf(label) != ordinaryName {
			return label
		}
	}
	return otherwise
}

var (
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token|digest|negotiate|ntlm|oauth|apikey|bot|ssws) +`)
	prose      = regexp.MustCompile(`^\pL[\pL'.,!-]*( ([\pL'.,!()-]+|\d{1,3}))+$`)
	longRun    = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	noValues   = wordSet("true false null nil none undefined yes no on off")
)

func isProse(text string) bool {
	return strings.Contains(text, " ") && prose.MatchString(text) && !authScheme.MatchString(text)
}

func onlyLetters(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// looksRandom tells a generated key from a word, a path, a number and a UUID.
func looksRandom(text string) bool {
	run := longRun.FindString(text)
	return len(text) >= 20 && !strings.ContainsAny(text, "/. ") && !onlyLetters(run) && strings.ContainsFunc(run, unicode.IsLetter)
}

// named returns what to show for a value, if its name makes it a credential.
func (f *Findings) named(name, value string) (masked string, found bool) {
	kind := quickKindOf(name)
	value = strings.TrimSpace(value)
	switch {
	case kind == ordinaryName, value == "", noValues[strings.ToLower(value)]:
		return "", false
	case kind == vagueName && !looksRandom(value), kind == tokenName && isProse(value):
		return "", false
	case strings.EqualFold(name, "token") && len(value) < shortestFollowed && onlyLetters(value):
		// It is a currency, or a word of a text.
		return "", false
	}
	f.Any = true
	if isCookieHeader(name) {
		f.followCookies(value)
		return Mask, true
	}
	scheme := ""
	if kind != passwordName {
		scheme = authScheme.FindString(value)
	}
	f.follow(value[len(scheme):])
	if strings.HasPrefix(strings.ToLower(scheme), "basic") {
		pair, _ := base64.StdEncoding.DecodeString(value[len(scheme):])
		_, password, _ := strings.Cut(string(pair), ":")
		f.follow(password)
	}
	return scheme + Mask, true
}

func (f *Findings) follow(value string) {
	if len(value) >= shortestFollowed && !strings.Contains(value, Mask) {
		f.Values = append(f.Values, value)
	}
}

func isCookieHeader(name string) bool { return strings.HasSuffix(strings.ToLower(name), "cookie") }

var cookieAttributes = wordSet("expires max-age domain path samesite priority")

// followCookies passes over a cookie such as theme=dark, whose value is an everyday word.
func (f *Findings) followCookies(header string) {
	for cookie := range strings.FieldsFuncSeq(header, func(r rune) bool { return r == ';' || r == ',' }) {
		name, value, found := strings.Cut(strings.TrimSpace(cookie), "=")
		if !found && cookie == header {
			f.follow(header)
		}
		value = strings.Trim(value, `"`)
		mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
		telling := mixed || len(value) >= 12 || MayBeCredential(name) && value != "deleted"
		if telling && !cookieAttributes[strings.ToLower(name)] {
			f.follow(value)
		}
	}
}

// Tokens lists what a Masker should follow of a plain value that is confidential as a whole.
func Tokens(value any) []string {
	var f Findings
	f.followAll(value)
	return f.Values
}

// longestFollowed is the most that a stored secret may hold. Longer text is followed by its lines.
const longestFollowed = 64 << 10

func (f *Findings) followAll(value any) {
	switch v := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, field := range v {
			f.followAll(field)
		}
	case []any:
		for _, item := range v {
			f.followAll(item)
		}
	case string:
		if len(v) <= longestFollowed {
			f.follow(strings.TrimSpace(v))
			return
		}
		for line := range strings.Lines(v) {
			f.follow(strings.TrimSpace(line[:min(len(line), longestFollowed)]))
		}
	default:
		f.follow(fmt.Sprint(value))
	}
}
