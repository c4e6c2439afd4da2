package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/expression"
)

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// spellings lists the forms that a secret, and each telling part of it, takes on its way through a flow.
func spellings(value string, shortest int) []string {
	var all []string
	for _, part := range parts(strings.TrimSpace(value)) {
		if len(part) >= shortest {
			all = append(all, encodings(part)...)
		}
	}
	return all
}

// parts leaves out what is so short that it would more often be met by chance.
func parts(value string) []string {
	all := []string{value}
	add := func(part string, shortest int) {
		part = strings.TrimSpace(part)
		if len(part) >= shortest && part != value {
			all = append(all, part)
		}
	}
	// A secret of several lines may be printed with other line ends, or a prefix on each.
	for line := range strings.Lines(value) {
		add(line, 16)
	}
	// A server that echoes a request shows a secret address without its host.
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		add(password, 1)
		add(address.String(), 1)
		add(address.Path, 16)
		for _, values := range address.Query() {
			add(values[0], 16)
		}
	}
	// Credentials often come as JSON, of which a flow sends one field.
	var fields map[string]any
	if json.Unmarshal([]byte(value), &fields) == nil {
		for _, text := range texts(fields) {
			add(text, 8)
		}
	}
	return all
}

func texts(fields map[string]any) (all []string) {
	for _, field := range fields {
		switch field := field.(type) {
		case string:
			all = append(all, field)
		case map[string]any:
			all = append(all, texts(field)...)
		}
	}
	return all
}

var urlSafeBase64 = strings.NewReplacer("+", "-", "/", "_")

func encodings(value string) []string {
	all := append(shellSpellings(value), value)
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
			all = append(all, encoded[from:to], url.QueryEscape(encoded[from:to]), urlSafeBase64.Replace(encoded[from:to]))
		}
	}
	return all
}
