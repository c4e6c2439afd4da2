package importer

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/flow"
)

var (
	secretive = regexp.MustCompile(`(?i)authorization|token|secret|passw(or)?d|credential|api[-_ ]?key|(^|[-_ ])(key|auth|pass)$|_pwd$`)
	// aboutSecret matches names of things that go with a secret and are not one.
	aboutSecret = regexp.MustCompile(`(?i)tokens$|(file|path|dir|url|uri|type|credentials)$`)
	authScheme  = regexp.MustCompile(`(?i)^(bearer|basic|token|bot) +`)
	urlParam    = regexp.MustCompile(`([?&])([\w.-]+)=([^&#{}]+)(\{\{)?`)
)

// A Token is a password or key that a file holds as plain text.
type Token struct {
	// Secret is the name of the secret that it would move to.
	Secret string
	Value  string
	// Flow is the slug of the first flow that holds it, and Field its name there.
	Flow, Field string
}

// Tokens finds the passwords and keys in the flows' headers, queries, variables and fields, by the
// names that they stand under. Equal values are one token. The secrets named in taken are avoided.
func (r *Result) Tokens(taken []string) []Token { return r.scanTokens(taken, false) }

// MoveTokens is Tokens, and also rewrites the flows to read each from its secret.
func (r *Result) MoveTokens(taken []string) []Token { return r.scanTokens(taken, true) }

type tokenScan struct {
	move    bool
	flow    string
	names   names
	secrets map[string]string
	found   []Token
}

func (r *Result) scanTokens(taken []string, move bool) []Token {
	scan := tokenScan{move: move, names: names{}, secrets: map[string]string{}}
	for _, name := range taken {
		scan.names.claim(strings.ToUpper(name), "_")
	}
	for _, f := range r.Flows {
		scan.flow = f.Slug
		for _, step := range f.Document.Steps {
			scan.step(step)
		}
	}
	return scan.found
}

func (s *tokenScan) step(step flow.Step) {
	s.structure(step.Set)
	if step.Command != nil {
		s.fields(step.Command.Env)
	}
	if step.HTTP == nil {
		return
	}
	s.fields(step.HTTP.Headers)
	s.fields(step.HTTP.Query)
	s.structure(step.HTTP.JSON)
	step.HTTP.URL = urlParam.ReplaceAllStringFunc(step.HTTP.URL, func(param string) string {
		m := urlParam.FindStringSubmatch(param)
		if value, err := url.QueryUnescape(m[3]); err == nil && m[4] == "" {
			if replaced := s.value(m[2], value); replaced != value {
				return m[1] + m[2] + "=" + replaced
			}
		}
		return param
	})
}

func (s *tokenScan) fields(fields map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fields[name] = s.value(name, fields[name])
	}
}

func (s *tokenScan) structure(value any) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			s.structure(inner)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if text, ok := value[name].(string); ok {
				value[name] = s.value(name, text)
			} else {
				s.structure(value[name])
			}
		}
	}
}

// value returns what a field should hold from now on.
func (s *tokenScan) value(field, text string) string {
	scheme := authScheme.FindString(text)
	token := text[len(scheme):]
	const shortest = 4
	if len(token) < shortest || strings.Contains(text, "{{") || !secretive.MatchString(field) || aboutSecret.MatchString(field) {
		return text
	}
	name, seen := s.secrets[token]
	if !seen {
		name = s.names.claim(secretName(field), "_")
		s.secrets[token] = name
		s.found = append(s.found, Token{Secret: name, Value: token, Flow: s.flow, Field: field})
	}
	if !s.move {
		return text
	}
	return scheme + secretReference(name)
}

func secretName(name string) string { return strings.ToUpper(identifier(name, "secret")) }

func secretReference(name string) string { return "{{ $.secrets." + name + " }}" }
