package importer

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belfry/internal/connection"
	"belfry/internal/curl"
	"belfry/internal/flow"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	httpstep "belfry/internal/step/http"
)

// A Pasted is a curl command as a step.
type Pasted struct {
	Request *httpstep.HTTP
	Notes   []string
	// Origin is the scheme, host and port that it goes to, or "" if a variable has a part in that.
	Origin string

	// signInHeader names the header that signs it in, and signIn has that as a connection's settings, unless it holds a variable.
	signInHeader string
	signIn       connection.Values
}

// ownHeaders are those that belong to one sending, and that a step sets itself.
var ownHeaders = []string{"content-length", "accept-encoding", "connection", "te", "transfer-encoding"}

// ReadCurl converts a curl command. A shell variable in it becomes a secret or a variable of that name.
func ReadCurl(text string) (*Pasted, error) {
	command, err := curl.Parse(text)
	if err != nil {
		return nil, err
	}
	p := &Pasted{Request: &httpstep.HTTP{}, Notes: command.Notes}
	if command.Method != http.MethodGet {
		p.Request.Method = command.Method
	}
	// The url field encodes every value by itself.
	p.Request.URL = curl.Expand(command.URL, literal, func(v curl.Variable) string { return "{{ " + p.variable(v.Name, false) + " }}" })
	p.Origin = fixedOrigin(p.Request.URL)
	var contentType string
	for _, h := range command.Headers {
		switch name := strings.ToLower(h.Name); {
		case slices.Contains(ownHeaders, name) || name == "host" && strings.Contains(command.URL+"/", "//"+h.Value+"/"):
			continue
		case name == "content-type":
			contentType = h.Value
		}
		addHeader(p.Request, h.Name, p.template(h.Value, secret.IsCredential(h.Name)))
	}
	if command.User != "" {
		addHeader(p.Request, "Authorization", "Basic "+p.basic(command.User))
	}
	p.setBody(p.template(command.Body, false), contentType)
	p.findSignIn()
	return p, nil
}

// variable returns the path that stands in for one of the shell's.
func (p *Pasted) variable(name string, isCredential bool) string {
	path := "$.vars." + name
	if isCredential || secret.MayBeCredential(name) {
		path = "$.secrets." + name
	}
	if note := "$" + name + " is now " + path + "."; !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
	return path
}

func (p *Pasted) template(text string, isCredential bool) string {
	return curl.Expand(text, literal, func(v curl.Variable) string {
		if v.Encoded {
			return "{{ urlEncode(" + p.variable(v.Name, isCredential) + ") }}"
		}
		return "{{ " + p.variable(v.Name, isCredential) + " }}"
	})
}

// basic encodes "name:password". A password that is written out beside a variable could not be moved, so it is left out.
func (p *Pasted) basic(user string) string {
	name, password, hasPassword := strings.Cut(user, ":")
	if !curl.HasVariable(user) {
		return base64.StdEncoding.EncodeToString([]byte(name + ":" + password))
	}
	sum := func(text string) string {
		joined := curl.Expand(text, func(text string) string { return strconv.Quote(text) }, func(v curl.Variable) string { return " + " + p.variable(v.Name, true) + " + " })
		return strings.TrimSuffix(strings.TrimPrefix(joined, `"" + `), ` + ""`)
	}
	switch {
	case !hasPassword:
		return "{{ toBase64(" + sum(name) + ") }}"
	case len(password) > 1 && !curl.HasVariable(password):
		p.Notes = append(p.Notes, "The password was left out. Put it in the secret PASSWORD.")
		return "{{ toBase64(" + sum(name+":") + " + $.secrets.PASSWORD) }}"
	}
	return "{{ toBase64(" + sum(user) + ") }}"
}

func (p *Pasted) setBody(body, contentType string) {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	if strings.HasSuffix(mediaType, "json") && json.Valid([]byte(body)) && strings.ContainsAny(strings.TrimSpace(body)[:1], "{[") {
		decoder := json.NewDecoder(strings.NewReader(body))
		decoder.UseNumber()
		_ = decoder.Decode(&p.Request.JSON) // It is valid.
		maps.DeleteFunc(p.Request.Headers, func(name, value string) bool {
			return strings.EqualFold(name, "Content-Type") && value == "application/json"
		})
		return
	}
	// The editor's text box would turn a carriage return into a plain line end.
	p.Request.Body = strings.ReplaceAll(body, "\r", `{{ "\r" }}`)
}

// findSignIn takes the Authorization header or, failing that, the first whose name says that it is a key.
func (p *Pasted) findSignIn() {
	for _, name := range slices.Sorted(maps.Keys(p.Request.Headers)) {
		isKey := secret.IsCredential(name) && !browserOnly.MatchString(name)
		if strings.EqualFold(name, "Authorization") || isKey && p.signInHeader == "" {
			p.signInHeader = name
		}
	}
	value := p.Request.Headers[p.signInHeader]
	if value == "" || strings.Contains(value, "{{") {
		return
	}
	p.signIn = connection.Values{"auth.type": "header", "auth.name": p.signInHeader, "auth.value": value}
	if !strings.EqualFold(p.signInHeader, "Authorization") {
		return
	}
	scheme, rest, _ := strings.Cut(value, " ")
	decoded, err := base64.StdEncoding.DecodeString(rest)
	name, password, isPair := strings.Cut(string(decoded), ":")
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		p.signIn = connection.Values{"auth.type": "bearer", "auth.token": rest}
	case strings.EqualFold(scheme, "Basic") && err == nil && isPair:
		p.signIn = connection.Values{"auth.type": "basic", "auth.username": name, "auth.password": password}
	}
}

var (
	browserOnly = regexp.MustCompile(`(?i)cookie|[cx]srf`)
	serverPart  = regexp.MustCompile(`^(?i:https?)://[^/?{]+([/?]|$)`)
)

// fixedOrigin returns that of a URL, or "" if an expression has a part in it.
func fixedOrigin(address string) string { return outbound.OriginIn(serverPart.FindString(address)) }

// SignsIn reports whether the command has a header that a connection could stand in for.
func (p *Pasted) SignsIn() bool { return p.signInHeader != "" }

// Connection returns the settings of one that would sign in as the command does, or nil.
func (p *Pasted) Connection() connection.Values {
	if p.signIn == nil || p.Origin == "" {
		return nil
	}
	values := maps.Clone(p.signIn)
	values["base_url"] = p.Origin
	return values
}

// Site is a short name for the server, as "example" is for api.example.com.
func (p *Pasted) Site() string {
	address, err := outbound.ParseURL(p.Origin)
	if err != nil {
		return "api"
	}
	host := address.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return "api"
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		host, _, _ = strings.Cut(domain, ".")
	}
	return identifier(host, "api")
}

// Under returns the rest of the URL after a base URL, if it is under that.
func (p *Pasted) Under(baseURL string) (rest string, found bool) {
	base, err := outbound.ParseURL(baseURL)
	if err != nil || outbound.Origin(base) != p.Origin {
		return "", false
	}
	path := p.Request.URL[len(strings.TrimRight(serverPart.FindString(p.Request.URL), "/?")):]
	rest, found = strings.CutPrefix(path, strings.TrimSuffix(base.EscapedPath(), "/"))
	return rest, found && (rest == "" || rest[0] == '/' || rest[0] == '?')
}

// UseConnection has the request sign in with a connection, whose base URL it must be under.
func (p *Pasted) UseConnection(name, baseURL string) {
	p.Request.URL, _ = p.Under(baseURL)
	p.Request.Connection = name
	delete(p.Request.Headers, p.signInHeader)
}

// Tokens lists the passwords and keys that the request holds as plain text.
func (p *Pasted) Tokens() []Token {
	tokens := p.scan(nil)
	taken := names{}
	for i, token := range tokens {
		field := strings.TrimPrefix(strings.ToLower(token.Field), "x-")
		if field == "authorization" {
			field = "token"
		}
		tokens[i].Secret = taken.claim(secretName(p.Site()+" "+strings.TrimPrefix(field, p.Site())), "_")
	}
	return tokens
}

// MoveTokens has the request read tokens from their secrets.
func (p *Pasted) MoveTokens(tokens []Token) {
	secrets := map[string]string{}
	for _, token := range tokens {
		secrets[token.Value] = token.Secret
	}
	p.scan(secrets)
}

func (p *Pasted) scan(secrets map[string]string) []Token {
	scan := newTokenScan(secrets)
	// A browser's cookies hold addresses and files' names, for which a value is otherwise not taken to be a credential.
	for _, name := range slices.Sorted(maps.Keys(p.Request.Headers)) {
		value := p.Request.Headers[name]
		if secret.IsCredential(name) && !strings.Contains(value, "{{") && len(value) >= shortestCredential {
			whole := []find{{len(authScheme.FindString(value)), len(value), name}}
			scan.seen[[2]string{name, value}] = whole
		}
	}
	scan.step(flow.Step{Spec: p.Request})
	return scan.tokens
}
