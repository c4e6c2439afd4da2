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
	httpstep "belfry/internal/step/http"
	placeholderstep "belfry/internal/step/placeholder"
)

// inexactOptions change what a request does in ways that the http step cannot.
var inexactOptions = map[string]string{
	"allowUnauthorizedCerts":               "accepts untrusted certificates",
	"options.allowUnauthorizedCerts":       "accepts untrusted certificates",
	"options.proxy":                        "uses a proxy",
	"options.response.response.neverError": "ignores error statuses",
	"options.ignoreResponseCode":           "ignores error statuses",
	"sendBinaryData":                       "sends a file",
}

func (s *scope) http(step *flow.Step) {
	p := s.vertex.Parameters
	request := &httpstep.HTTP{URL: strings.TrimSpace(s.template(p.text("url", "")))}
	step.Spec = request
	timeout := 5 * time.Minute
	if s.vertex.Version < 3 {
		timeout = time.Hour
		s.oldRequest(request)
	} else {
		s.request(request)
	}
	request.Method = strings.ToUpper(request.Method)
	if strings.HasPrefix(request.Method, "=") {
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
	addHeader(request, "Accept", cmp.Or(accepted[s.responseFormat()], accepted["autodetect"]))
	s.vertex.item = s.response(s.output(step))
	s.paginate(step)
	s.sendTogether(step)
	s.authenticate(step)
	s.keepRequest(step)
}

// accepted is the Accept header that n8n sends for each format of response. Many servers answer JSON only if asked.
var accepted = map[string]string{
	"json":       "application/json,text/*;q=0.99",
	"text":       "application/json,text/html,application/xhtml+xml,application/xml,text/*;q=0.9, */*;q=0.1",
	"autodetect": "application/json,text/html,application/xhtml+xml,application/xml,text/*;q=0.9, image/*;q=0.8, */*;q=0.7",
}

// keepRequest turns a fault into a placeholder ahead of the request, so that its address, headers and body are not lost.
func (s *scope) keepRequest(step *flow.Step) {
	if s.fault == nil {
		return
	}
	note := fmt.Sprintf("the request after this differs from n8n's, where %v; put that right, then delete this step", s.fault)
	s.fault = nil
	if guard := s.vertex.guard; guard != nil {
		guard.Spec.(*placeholderstep.Placeholder).Note += ". Also, " + note
		return
	}
	s.vertex.guard = &flow.Step{
		ID: s.ids.claim(step.ID+"_check", "_"), Name: title("Check " + step.Name),
		Spec: &placeholderstep.Placeholder{Was: "an option of the request", Note: note},
	}
}

// jsonBody keeps JSON that is only whole once its expressions have run as the text that n8n would have sent.
func (s *scope) jsonBody(request *httpstep.HTTP, body string) {
	earlier := s.fault
	s.fault = nil
	request.JSON = s.structure(body)
	if s.fault != nil {
		request.JSON = nil
		setBody(request, s.template(body), "application/json")
	}
	s.fault = cmp.Or(earlier, s.fault)
}

// request reads versions 3 and 4.
func (s *scope) request(request *httpstep.HTTP) {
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
	request.Query = texts(part("Query", "query"))
	request.Headers = texts(part("Headers", "header"))
	if !p.flag("sendBody") {
		return
	}
	switch kind, specify := p.choice("contentType", "json"), p.choice("specifyBody", "keypair"); {
	case kind == "json" && specify == "json":
		s.jsonBody(request, p.text("jsonBody", ""))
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
func (s *scope) oldRequest(request *httpstep.HTTP) {
	p := s.vertex.Parameters
	request.Method = p.choice("requestMethod", "GET")
	part := func(name string) map[string]any {
		if p.flag("jsonParameters") {
			return s.object(cmp.Or(p.text(name+"ParametersJson", ""), "{}"))
		}
		return s.pairs(p.list(name + "ParametersUi.parameter"))
	}
	request.Query = texts(part("query"))
	request.Headers = texts(part("header"))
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

func setBody(request *httpstep.HTTP, body, contentType string) {
	request.Body = body
	addHeader(request, "Content-Type", contentType)
}

func addHeader(request *httpstep.HTTP, name, value string) {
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
			func(expr string) { fields[i] += "{{ urlEncode(" + expr + ") }}" })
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

func (s *scope) wantsFullResponse() bool {
	p := s.vertex.Parameters
	return p.flag("options.response.response.fullResponse") || p.flag("options.fullResponse")
}

func (s *scope) responseFormat() string {
	p := s.vertex.Parameters
	if s.vertex.Version >= 3 {
		return p.choice("options.response.response.responseFormat", "autodetect")
	}
	return strings.Replace(p.choice("responseFormat", "json"), "string", "text", 1)
}

// response is the item that a request gave: its JSON body, unless the node asked for something else.
func (s *scope) response(output string) item {
	p := s.vertex.Parameters
	full := s.wantsFullResponse()
	format := s.responseFormat()
	if format == "file" {
		s.fail("it downloads a file")
	}
	textField := p.choice("options.response.response.outputPropertyName", p.choice("dataPropertyName", "data"))
	if format == "autodetect" && !full {
		// n8n puts an answer that is not JSON into a field, and only the answer will tell which it is.
		body := output + ".body"
		field := body + accessor(textField)
		s.textAnswers[field] = fmt.Sprintf(`(type(%s) == "string" ? %[1]s : (%s ?? nil))`, body, field)
	}
	return func(field string) (string, error) {
		switch {
		case full && field == "statusCode":
			return output + ".status", nil
		case full && field == "headers":
			return "", errors.New("it reads the headers of a response, whose names may be spelt differently here")
		case (format == "text" || format == "autodetect" && full) && field == textField:
			return output + ".body", nil
		case full:
			return itemAt(output)(field)
		}
		return itemAt(output + ".body")(field)
	}
}
