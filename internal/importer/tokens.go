package importer

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/secret"
	commandstep "belfry/internal/step/command"
	httpstep "belfry/internal/step/http"
	setstep "belfry/internal/step/set"
)

// A Token is a password or key that a file holds as plain text. Equal values are one token.
type Token struct {
	// Number is its place among the file's tokens, from 1. People choose tokens by it.
	Number int
	// Secret is a name for its secret, unlike that of any other token of the file.
	Secret string
	Value  string
	// Field is its name where it first stands.
	Field string
	// Step names the step in which it first stands. A crontab's has no name.
	Step string
	// Flows are the positions, in Result.Flows, of those that hold it.
	Flows []int
}

// Label tells the token from others under the same name.
func (t Token) Label() string {
	if t.Step == "" {
		return t.Field
	}
	return t.Field + " of " + strconv.Quote(t.Step)
}

// MoveTokens rewrites the flows to read tokens from secrets. It takes the secret's name for each value to move.
func (r *Result) MoveTokens(secrets map[string]string) {
	if len(secrets) > 0 {
		r.rewrite(newTokenScan(secrets).document)
	}
}

// A tokenScan goes through the fields of flows, noting tokens and moving those that have a secret.
type tokenScan struct {
	secrets map[string]string
	tokens  []Token
	byValue map[string]int
	names   names
	// flow is the position of the flow being read.
	flow int
	// stepName is that of the step being read.
	stepName string
	// lent holds the paths of those of its Set fields that a later step uses as a credential.
	lent map[string]bool
	// seen spares searching a crontab's variables again for each job.
	seen map[[2]string][]find
}

func newTokenScan(secrets map[string]string) *tokenScan {
	return &tokenScan{secrets: secrets, byValue: map[string]int{}, names: names{}, seen: map[[2]string][]find{}}
}

// document reads the flow at an index of Result.Flows.
func (s *tokenScan) document(index int, doc *flow.Document) {
	s.flow = index
	s.lent = lentFields(*doc)
	for _, step := range doc.Steps {
		s.step(step)
	}
}

// lentFields finds the paths that are the whole value of a header or parameter named as a credential.
func lentFields(doc flow.Document) map[string]bool {
	lent := map[string]bool{}
	for _, step := range doc.Steps {
		request, isRequest := step.Spec.(*httpstep.HTTP)
		if !isRequest {
			continue
		}
		for _, fields := range []map[string]string{request.Headers, request.Query} {
			for name, value := range fields {
				if !secret.IsCredential(name) {
					continue
				}
				// One that cannot be read has no paths.
				template, _ := expression.ParseTemplate(value)
				if refs := template.Refs(); len(refs) == 1 {
					lent[strings.Join(refs[0].Path, ".")] = true
				}
			}
		}
	}
	return lent
}

// step looks into the kinds that an import can make and that can hold a token.
func (s *tokenScan) step(step flow.Step) {
	s.stepName = step.Name
	switch spec := step.Spec.(type) {
	case *setstep.Set:
		s.structure("steps."+step.ID, "", map[string]any(*spec))
	case *commandstep.Command:
		s.fields(spec.Env)
		spec.Stdin = s.text(spec.Stdin, findInText(spec.Stdin), asWritten)
		s.command(spec)
	case *httpstep.HTTP:
		s.fields(spec.Headers)
		s.fields(spec.Query)
		spec.JSON = s.structure("", "", spec.JSON)
		spec.URL = s.text(spec.URL, findInText(spec.URL), inAddress)
		spec.Body = s.text(spec.Body, findInText(spec.Body), bodyEncoding(spec))
	}
}

func (s *tokenScan) fields(fields map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fields[name] = s.field(name, fields[name])
	}
}

func (s *tokenScan) structure(path, name string, value any) any {
	switch value := value.(type) {
	case string:
		scheme := len(authScheme.FindString(value))
		if s.lent[path] && isPlainValue(value[scheme:]) {
			return s.text(value, []find{{scheme, len(value), name}}, asWritten)
		}
		return s.field(name, value)
	case []any:
		for i, inner := range value {
			value[i] = s.structure("", name, inner)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = s.structure(path+"."+key, key, value[key])
		}
	}
	return value
}

var stringLiteral = regexp.MustCompile(`"[^"]{8,}"|'[^']{8,}'`)

func (s *tokenScan) field(name, value string) string {
	if secret.IsCredential(name) {
		// JavaScript has to be rewritten anyway, and need not keep a credential until then.
		value = flow.EditUntranslated(value, func(js string) string {
			if strings.Contains(js, "$") {
				return js
			}
			return stringLiteral.ReplaceAllString(js, "'"+hidden+"'")
		})
	}
	key := [2]string{name, value}
	finds, known := s.seen[key]
	if !known {
		finds = findInField(name, value)
		s.seen[key] = finds
	}
	return s.text(value, finds, asWritten)
}

// An encoding is how a field writes a value.
type encoding int

const (
	asWritten encoding = iota
	// inAddress is percent-encoding, which the url field applies to every expression by itself.
	inAddress
	inForm
)

func bodyEncoding(h *httpstep.HTTP) encoding {
	for name, value := range h.Headers {
		if strings.EqualFold(name, "Content-Type") && strings.HasPrefix(strings.ToLower(value), formType) {
			return inForm
		}
	}
	return asWritten
}

// text returns what a templated field should hold from now on.
func (s *tokenScan) text(text string, finds []find, how encoding) string {
	return replaceFinds(text, finds, func(f find) string {
		written := text[f.from:f.to]
		before := text[:f.from]
		if strings.LastIndex(before, "{{") > strings.LastIndex(before, "}}") {
			return written
		}
		value := written
		err := error(nil)
		if how == inAddress && !strings.Contains(before, "?") {
			value, err = url.PathUnescape(written)
		} else if how != asWritten {
			value, err = url.QueryUnescape(written)
		}
		if err != nil {
			value = written
		}
		switch name := s.record(f.field, value); {
		case name == "":
			return written
		case how == inForm:
			return "{{ urlEncode($.secrets." + name + ") }}"
		default:
			return secretReference(name)
		}
	})
}

// command moves tokens by way of variables, because the text of a command is never templated.
func (s *tokenScan) command(c *commandstep.Command) {
	finds := slices.DeleteFunc(findInCommand(c.Run), func(f commandFind) bool { return f.expands })
	for _, f := range finds {
		s.record(f.field, f.value)
	}
	for _, f := range slices.Backward(finds) {
		name := s.secrets[f.value]
		if name == "" {
			continue
		}
		if c.Env == nil {
			c.Env = map[string]string{}
		}
		// The prefix keeps other programs on the line from taking it for a setting of theirs, such as PGPASSWORD.
		variable := "SECRET_" + name
		c.Env[variable] = secretReference(name)
		c.Run = f.readFromVariable(c.Run, variable)
	}
}

// record notes a token, and returns the secret that it moves to, if any.
func (s *tokenScan) record(field, value string) string {
	i, known := s.byValue[value]
	if !known {
		i = len(s.tokens)
		s.byValue[value] = i
		s.tokens = append(s.tokens, Token{Number: i + 1, Secret: s.names.claim(secretName(field), "_"), Value: value, Field: field, Step: s.stepName})
	}
	if token := &s.tokens[i]; !known || token.Flows[len(token.Flows)-1] != s.flow {
		token.Flows = append(token.Flows, s.flow)
	}
	return s.secrets[value]
}

func secretName(name string) string { return strings.ToUpper(identifier(name, "secret")) }

func secretReference(name string) string { return "{{ $.secrets." + name + " }}" }
