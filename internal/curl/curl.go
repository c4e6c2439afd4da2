// Package curl reads a curl command, as a browser copies it or an API's documentation prints it. It runs nothing.
package curl

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxBytes is the size of the longest command that is read.
const MaxBytes = 256 << 10

// mostParts bounds both the options and the variables of a command.
const mostParts = 1000

var errTooManyParts = errors.New("the command has more than the limit of 1,000 options or variables")

// variableMark stands on both sides of the name of a shell variable. No command can hold it.
const variableMark = "\x00"

// A Request is what a command sends. Its URL, User, Body and header values may hold shell variables: see Expand.
type Request struct {
	Method, URL string
	Headers     []Header
	// User is "name:password", or "".
	User string
	Body string
	// Notes say what the command asks for that is not in the request.
	Notes []string
}

// A Header is one of a request's.
type Header struct{ Name, Value string }

// A Variable is one of the shell's.
type Variable struct {
	Name string
	// Encoded says that its value is to be percent-encoded.
	Encoded bool
}

// Expand joins what literal and variable make of the parts of text.
func Expand(text string, literal func(string) string, variable func(Variable) string) string {
	var out strings.Builder
	for i, part := range strings.Split(text, variableMark) {
		if i%2 == 0 {
			out.WriteString(literal(part))
			continue
		}
		name, encoded := strings.CutPrefix(part, "%")
		out.WriteString(variable(Variable{Name: name, Encoded: encoded}))
	}
	return out.String()
}

// HasVariable reports whether text holds one.
func HasVariable(text string) bool { return strings.Contains(text, variableMark) }

func percentEncode(text string) string {
	return Expand(text, url.QueryEscape, func(v Variable) string { return variableMark + "%" + v.Name + variableMark })
}

var (
	// commandStart passes over what is often copied with a command: a fence, comments, exported variables and a prompt.
	commandStart = regexp.MustCompile(`(?im)^[ \t]*(?:[$%>] *)?(?:sudo +)?(?:\S*/)?curl(?:\.exe)?(?:[\s\pZ]|$)`)
	printerQuote = regexp.MustCompile(`[\s\pZ][“‘]`)
	plainQuotes  = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")
)

// Parse reads the first curl command in text. Its errors quote no value, as one may be a credential.
func Parse(text string) (*Request, error) {
	if len(text) > MaxBytes {
		return nil, errors.New("the command is longer than the limit of 256 KiB")
	}
	if strings.Contains(text, variableMark) {
		return nil, errBinary
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	start := commandStart.FindStringIndex(text)
	if start == nil {
		return nil, errors.New("paste a command that starts with curl")
	}
	text = " " + strings.TrimSuffix(strings.TrimSpace(text[start[1]:]), "```")
	// A word processor or a blog has curled the quotes if the first one is curly.
	if first := printerQuote.FindStringIndex(text); first != nil && !strings.ContainsAny(text[:first[0]], `"'`) {
		text = plainQuotes.Replace(text)
	}
	words, err := splitWords(text)
	if err != nil {
		return nil, err
	}
	if strings.Count(strings.Join(words, ""), variableMark) > 2*mostParts {
		return nil, errTooManyParts
	}
	c := &command{}
	if err := c.read(words); err != nil {
		return nil, err
	}
	return c.request()
}

// A command is what the options have said so far.
type command struct {
	Request
	urls, query, data, parts []string
	// get sends the data in the query. json says that it came with --json.
	get, head, json, globOff bool
	// removed has the names of the headers that are not to be sent.
	removed []string
}

func (c *command) note(text string) {
	if !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

func (c *command) headerIndex(name string) int {
	return slices.IndexFunc(c.Headers, func(h Header) bool { return strings.EqualFold(h.Name, name) })
}

func (c *command) addHeader(name, value string) {
	switch i := c.headerIndex(name); {
	case i < 0:
		c.Headers = append(c.Headers, Header{Name: name, Value: value})
	case strings.EqualFold(name, "Cookie"):
		c.Headers[i].Value += "; " + value
	default:
		c.Headers[i].Value += ", " + value
	}
}

func (c *command) defaultHeader(name, value string) {
	if c.headerIndex(name) < 0 && !slices.Contains(c.removed, strings.ToLower(name)) {
		c.addHeader(name, value)
	}
}

func (c *command) request() (*Request, error) {
	switch {
	case len(c.urls) == 0:
		return nil, errors.New("the command has no URL")
	case len(c.urls) > 1:
		return nil, errors.New("the command has more than one URL, or a value that lacks its quotes; a step sends one request")
	case c.data != nil && c.parts != nil:
		return nil, errors.New("the command has both data and a form, which curl refuses too")
	}
	method := http.MethodPost
	switch {
	case c.parts != nil:
		const boundary = "BelfryFormBoundary7MA4YWxkTrZu0gW"
		c.Body = "--" + boundary + "\r\n" + strings.Join(c.parts, "\r\n--"+boundary+"\r\n") + "\r\n--" + boundary + "--\r\n"
		c.Headers = slices.DeleteFunc(c.Headers, func(h Header) bool { return strings.EqualFold(h.Name, "Content-Type") })
		c.addHeader("Content-Type", "multipart/form-data; boundary="+boundary)
	case c.data == nil || c.get:
		method = http.MethodGet
		c.query = append(c.data, c.query...)
	case c.json:
		c.Body = strings.Join(c.data, "")
		c.defaultHeader("Content-Type", "application/json")
		c.defaultHeader("Accept", "application/json")
	default:
		c.Body = strings.Join(c.data, "&")
		c.defaultHeader("Content-Type", "application/x-www-form-urlencoded")
	}
	if c.head {
		method = http.MethodHead
	}
	c.Method = cmp.Or(c.Method, method)
	c.setURL(strings.TrimSpace(c.urls[0]))
	return &c.Request, nil
}

var (
	unglob    = strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}")
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// publicHost has a dot and no port, and is no IP address.
	publicHost = regexp.MustCompile(`^(?:[^/@]*@)?[^/:]+\.[A-Za-z]+(?:[/?]|$)`)
	userInfo   = regexp.MustCompile(`^[^/]*//([^/?]*)@`)
)

func (c *command) setURL(address string) {
	if !c.globOff {
		address = unglob.Replace(address)
	}
	address, _, _ = strings.Cut(address, "#")
	switch {
	case hasScheme.MatchString(address) || strings.HasPrefix(address, variableMark):
	case publicHost.MatchString(address):
		address = "https://" + address
		c.note("The URL had no scheme, so https:// was put before it.")
	default:
		address = "http://" + address
	}
	if at := userInfo.FindStringSubmatchIndex(address); at != nil {
		user := address[at[2]:at[3]]
		if decoded, err := url.PathUnescape(user); err == nil && utf8.ValidString(decoded) && !strings.Contains(user, "%00") {
			user = decoded
		}
		c.User = cmp.Or(c.User, user)
		address = address[:at[2]] + address[at[1]:]
	}
	for _, parameter := range c.query {
		separator := "?"
		if strings.Contains(address, "?") {
			separator = "&"
		}
		address += separator + parameter
	}
	c.URL = address
}
