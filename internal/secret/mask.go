package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/expression"
)

// Mask is what stands in for a secret.
const Mask = "***"

// A Masker hides secrets in text, in the spellings that they take on their way through a flow.
// It is immutable, and nil hides nothing.
type Masker struct {
	values, spellings []string
}

// With returns a masker that also hides values.
func (m *Masker) With(values ...string) *Masker {
	if len(values) == 0 {
		return m
	}
	more := &Masker{values: slices.Concat(m.Values(), values)}
	slices.Sort(more.values)
	more.values = slices.Compact(more.values)
	for _, value := range more.values {
		more.spellings = append(more.spellings, spellings(value)...)
	}
	slices.Sort(more.spellings)
	more.spellings = slices.DeleteFunc(slices.Compact(more.spellings), func(s string) bool { return s == "" })
	return more
}

// Values lists the secrets that m hides.
func (m *Masker) Values() []string {
	if m == nil {
		return nil
	}
	return m.values
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

func spellings(value string) []string {
	value = strings.TrimSpace(value)
	all := []string{value}
	escapedHTML, _ := json.Marshal(value)
	for _, quoted := range []string{string(escapedHTML), string(expression.AppendJSON(nil, value)), strconv.Quote(value), strconv.QuoteToASCII(value)} {
		inner := quoted[1 : len(quoted)-1]
		all = append(all, inner, strings.ReplaceAll(inner, "/", `\/`))
	}
	for _, escaped := range []string{
		url.QueryEscape(value), url.PathEscape(value), expression.PercentEncode(value),
		strings.ReplaceAll(expression.PercentEncode(value), "%2F", "/"), (&url.URL{Path: value}).EscapedPath(),
	} {
		all = append(all, escaped, percentEscape.ReplaceAllStringFunc(escaped, strings.ToLower))
	}
	// Base64 has three spellings, by how many bytes come before. Letters shared with neighbours are left off.
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte("xx"[:before] + value))
		if from, to := (before*8+5)/6, (before+len(value))*8/6; to-from >= 6 {
			all = append(all, encoded[from:to])
		}
	}
	// A secret of several lines may be printed with other line ends, or a prefix on each.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= 16 {
			all = append(all, line)
		}
	}
	// A secret that is an address shows in errors by its parts.
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		all = append(all, address.String(), password)
	}
	return all
}

// Text hides every secret in text, also where two overlap.
func (m *Masker) Text(text string) string {
	if m == nil {
		return text
	}
	var hidden []bool
	for _, spelling := range m.spellings {
		for at, end := 0, 0; ; at++ {
			i := strings.Index(text[at:], spelling)
			if i < 0 {
				break
			}
			if at += i; hidden == nil {
				hidden = make([]bool, len(text))
			}
			for end = max(end, at); end < at+len(spelling); end++ {
				hidden[end] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i, hide := range hidden {
		if !hide {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Mask)
		}
	}
	return out.String()
}

// Value hides secrets throughout a plain value, in a copy, and reports whether there were any.
func (m *Masker) Value(value any) (masked any, changed bool) {
	switch v := value.(type) {
	case nil, bool:
		return value, false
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
	for _, spelling := range m.spellings {
		for n := min(len(spelling), limit); n > longest; n-- {
			if matches(spelling, n) {
				longest = n
			}
		}
	}
	return longest
}
