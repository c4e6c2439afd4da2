package httpstep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
)

var (
	byteOrderMarks = []struct{ mark, label string }{{"\xef\xbb\xbf", "utf-8"}, {"\xff\xfe", "utf-16le"}, {"\xfe\xff", "utf-16be"}}
	// charsetParameter is more lenient than mime.ParseMediaType, which gives up on a type that is written wrong.
	charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w:.-]+)`)
	ownCharset       = regexp.MustCompile(`(?i)(?:<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w:.-]+)`)
	// Some servers add their default charset to every type.
	binaryType = regexp.MustCompile(`(?i)^\s*(image/(png|jpeg|gif|webp)|audio/|video/|font/|application/(pdf|zip|gzip|x-gzip|x-protobuf))`)
)

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// decodeBody returns a body as UTF-8, or says why it is not text. It never guesses a charset.
func decodeBody(body []byte, contentType string) ([]byte, error) {
	label := ""
	if strings.Contains(contentType, "=") {
		label = firstGroup(charsetParameter, contentType)
	}
	for _, bom := range byteOrderMarks {
		if rest, found := bytes.CutPrefix(body, []byte(bom.mark)); found {
			body = rest
			label = bom.label
			break
		}
	}
	isUTF8 := utf8.Valid(body)
	if isUTF8 && (label == "" || strings.EqualFold(label, "utf-8")) {
		return body, nil // the usual case, which is spared the look-up
	}
	if label == "" {
		label = firstGroup(ownCharset, string(body[:min(len(body), 1024)]))
	}
	encoding, name := charset.Lookup(cmp.Or(label, "utf-8"))
	switch {
	// Latin-1 is what many servers say of anything, and real Latin-1 is all but never valid UTF-8.
	case isUTF8 && (encoding == nil || name == "utf-8" || name == "windows-1252"):
		return body, nil
	case binaryType.MatchString(contentType):
		return nil, errors.New("is not text")
	case label == "":
		return nil, errors.New("is not UTF-8 text and names no other charset")
	case encoding == nil:
		return nil, fmt.Errorf("is in the charset %q, which Belfry does not know", label)
	}
	text, err := encoding.NewDecoder().Bytes(body)
	if err != nil || bytes.ContainsAny(text, "\x00\uFFFD") {
		return nil, fmt.Errorf("is not the %s text that it claims to be", label)
	}
	return text, nil
}

// encodeBody returns a request's text in the charset that its Content-Type promises.
func encodeBody(text, contentType string) (string, error) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	label := parameters["charset"]
	// Bytes from fromBase64 are sent as they are.
	if label == "" || strings.EqualFold(label, "utf-8") || !utf8.ValidString(text) {
		return text, nil
	}
	encoding, _ := ianaindex.IANA.Encoding(label)
	if encoding == nil {
		return text, nil
	}
	encoded, err := encoding.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the body has a character that %s, the charset in its Content-Type, lacks", label)
	}
	return encoded, nil
}

// headerText joins a header's values. One that is not UTF-8 is Latin-1, as HTTP first had it.
func headerText(values []string) string {
	text := strings.Join(values, ", ")
	if !utf8.ValidString(text) {
		text, _ = charmap.ISO8859_1.NewDecoder().String(text)
	}
	return text
}
