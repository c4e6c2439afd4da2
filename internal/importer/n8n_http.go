package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
)

// inexactOptions change what a request does in ways that the http step cannot.
var inexactOptions = map[string]string{
	"allowUnauthorizedCerts":               "accepts untrusted certificates",
	"options.allowUnauthorizedCerts":       "accepts untrusted certificates",
	"options.proxy":                        "uses a proxy",
	"options.pagination.pagination":        "follows pages",
	"options.response.response.neverError": "ignores error statuses",
	"options.ignoreResponseCode":           "ignores error statuses",
	"sendBinaryData":                       "sends a file",
}

func (s *scope) http(step *flow.Step) {
	p := s.vertex.Parameters
	request := &flow.HTTP{URL: strings.TrimSpace(s.template(p.text("url", "")))}
	step.HTTP = request
	timeout := 5 * time.Minute
	if s.vertex.Version < 3 {
		timeout = time.Hour
		s.oldRequest(request)
	} else {
		s.request(request)
	}
	if request.Method = strings.ToUpper(request.Method); strings.HasPrefix(request.Method, "=") {
		s.fail("its method is computed")
	}
	for _, option := range slices.Sorted(maps.Keys(inexactOptions)) {
		if value := p.choice(option, ""); value != "" && value != "false" {
			s.fail("it %s", inexactOptions[option])
		}
	}
	if p.choice("options.redirect.redirect.followRedirects", p.choice("options.followRedirect", "")) == "false" {
		s.fail("it does not follow redirects")
	}
	milliseconds, err := p.number("options.timeout", 0)
	if err != nil {
		s.fail("%w", err)
	}
	step.Timeout = duration(cmp.Or(time.Duration(max(milliseconds, 0))*time.Millisecond, timeout))
	s.authenticate(step)
	s.vertex.item = s.response("$.steps." + step.ID)
}

// request reads versions 3 and 4.
func (s *scope) request(request *flow.HTTP) {
	p := s.vertex.Parameters
	request.Method = p.choice("method", "GET")
	part := func(name, list string) map[string]any {
		switch {
		case !p.flag("send" + name):
			return nil
		case p.choice("specify"+name, "keypair") == "json":
			return s.object(p.text("json"+name, "{}"))
		}
		return s.pairs(p.list(list + "Parameters.parameters"))
	}
	request.Query, request.Headers = texts(part("Query", "query")), texts(part("Headers", "header"))
	if !p.flag("sendBody") {
		return
	}
	switch kind, specify := p.choice("contentType", "json"), p.choice("specifyBody", "keypair"); {
	case kind == "json" && specify == "json":
		request.JSON = s.structure(p.text("jsonBody", ""))
	case kind == "json":
		request.JSON = s.pairs(p.list("bodyParameters.parameters"))
	case kind == "raw":
		setBody(request, s.template(p.text("body", "")), s.template(p.text("rawContentType", "")))
	case kind == "form-urlencoded" && specify == "string":
		setBody(request, s.template(p.text("body", "")), formType)
	case kind == "form-urlencoded":
		setBody(request, s.form(p.list("bodyParameters.parameters")), formType)
	default:
		s.fail("it sends %s", title(kind))
	}
}

// oldRequest reads versions 1 and 2.
func (s *scope) oldRequest(request *flow.HTTP) {
	p := s.vertex.Parameters
	request.Method = p.choice("requestMethod", "GET")
	part := func(name string) map[string]any {
		if p.flag("jsonParameters") {
			return s.object(cmp.Or(p.text(name+"ParametersJson", ""), "{}"))
		}
		return s.pairs(p.list(name + "ParametersUi.parameter"))
	}
	request.Query, request.Headers = texts(part("query")), texts(part("header"))
	addHeader(request, "Content-Type", s.template(p.text("options.bodyContentCustomMimeType", "")))
	switch kind := p.choice("options.bodyContentType", "json"); {
	case kind == "json":
		if body := part("body"); len(body) > 0 {
			request.JSON = body
		}
	case kind == "form-urlencoded" && !p.flag("jsonParameters"):
		setBody(request, s.form(p.list("bodyParametersUi.parameter")), formType)
	default:
		s.fail("it sends %s", title(kind))
	}
}

const formType = "application/x-www-form-urlencoded"

func setBody(request *flow.HTTP, body, contentType string) {
	request.Body = body
	addHeader(request, "Content-Type", contentType)
}

func addHeader(request *flow.HTTP, name, value string) {
	for existing := range request.Headers {
		if strings.EqualFold(existing, name) {
			return
		}
	}
	if value == "" {
		return
	}
	if request.Headers == nil {
		request.Headers = map[string]string{}
	}
	request.Headers[name] = value
}

func (s *scope) pairs(list []params) map[string]any {
	pairs := map[string]any{}
	for _, pair := range list {
		name := pair.choice("name", "")
		if _, repeated := pairs[name]; repeated || strings.HasPrefix(name, "=") {
			s.fail("the parameter name %q is repeated or computed", title(name))
		}
		if name != "" {
			pairs[name] = s.template(pair.text("value", ""))
		}
	}
	return pairs
}

func (s *scope) object(value string) map[string]any {
	object, ok := s.structure(value).(map[string]any)
	if !ok {
		s.fail("its JSON parameters are not an object with fixed names")
	}
	return object
}

func (s *scope) form(list []params) string {
	fields := make([]string, len(list))
	for i, pair := range list {
		fields[i] = url.QueryEscape(pair.choice("name", "")) + "="
		s.split(pair.text("value", ""),
			func(text string) { fields[i] += url.QueryEscape(text) },
			func(string) { s.fail("it sends a form with an expression in it") })
	}
	return strings.Join(fields, "&")
}

func texts(object map[string]any) map[string]string {
	if len(object) == 0 {
		return nil
	}
	converted := make(map[string]string, len(object))
	for name, value := range object {
		converted[name] = asText(value)
	}
	return converted
}

// authenticate stands in for a credential, of which an export holds only the name.
func (s *scope) authenticate(step *flow.Step) {
	p := s.vertex.Parameters
	kind := p.choice("authentication", "none")
	switch kind {
	case "none":
		return
	case "genericCredentialType":
		kind = p.choice("genericAuthType", "")
	case "predefinedCredentialType":
		kind = p.choice("nodeCredentialType", "")
	}
	name := title(s.vertex.Credentials.text(kind+".name", kind))
	if kind == "httpBearerAuth" {
		secret := secretName(name)
		addHeader(step.HTTP, "Authorization", "Bearer "+secretReference(secret))
		s.noteOn(s.vertex.node, "The export does not hold the credential %q. Put its token in the secret %s.", name, secret)
		return
	}
	s.vertex.guard = &flow.Step{
		ID: s.ids.claim(step.ID+"_credential", "_"), Name: title("Credential for " + step.Name),
		Placeholder: &flow.Placeholder{Was: cmp.Or(kind, "credential"), Note: fmt.Sprintf("the export does not hold the "+
			"credential %q; add it to the request from a secret, then delete this step", name)},
	}
}

// response is the item that a request gave: its JSON body, unless the node asked for something else.
func (s *scope) response(output string) item {
	p := s.vertex.Parameters
	full := p.flag("options.response.response.fullResponse") || p.flag("options.fullResponse")
	format := p.choice("options.response.response.responseFormat", p.choice("responseFormat", "json"))
	if format == "file" {
		s.fail("it downloads a file")
	}
	textField := p.choice("options.response.response.outputPropertyName", p.choice("dataPropertyName", "data"))
	return func(field string) (string, error) {
		switch {
		case full && field == "statusCode":
			return output + ".status", nil
		case full && field == "headers":
			return "", errors.New("it reads the headers of a response, whose names may be spelt differently here")
		case (format == "text" || format == "string") && field == textField:
			return output + ".body", nil
		case full:
			return itemAt(output)(field)
		}
		return itemAt(output + ".body")(field)
	}
}
