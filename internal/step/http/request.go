package httpstep

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/expression"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/step"
)

const (
	keyHeader = "Idempotency-Key"
	jsonType  = "application/json"
)

// A request is an HTTP step with its templates filled in. One that had none is its own Action.
type request struct {
	method string
	// connection is the name of the step's, or "".
	connection string
	// url is nil, with a connection, until that has been found.
	url *url.URL
	// address is url as text or, with a connection, what is to be added to its base URL.
	address string
	headers []step.Pair
	// encoded is body in the charset that it is sent in.
	body, encoded string
	// ownKey is set if the step gives its own Idempotency-Key.
	ownKey               bool
	idempotent, bodyRead bool
	mentionsCredentials  bool
}

// A requestTemplate is the Action of an HTTP step that has expressions.
type requestTemplate struct {
	// fixed has what is the same for every request.
	fixed          request
	url, body      expression.Template
	headers, query []step.PairTemplate
	json           any
	paging         *paging
}

func (h *HTTP) Compile(compile *step.Compiler) step.Action {
	template := requestTemplate{
		fixed:   request{method: h.verb(), connection: h.Connection, idempotent: compile.Idempotent, bodyRead: compile.IsRead("body")},
		url:     compile.Text(h.URL),
		body:    compile.Text(h.Body),
		headers: compile.Pairs(h.Headers),
		query:   compile.Pairs(h.Query),
		json:    compile.Structure(h.JSON),
	}
	if h.Paginate != nil {
		template.paging = h.Paginate.compile(compile)
		template.fixed.bodyRead = true
	}
	if compile.NeedsScope || compile.Err() != nil {
		if h.Connection == "" {
			template.fixed.url = fixedPart(h.URL)
		}
		return new(template)
	}
	constant, err := template.fill(nil)
	compile.Fail(err)
	return constant
}

func (t *requestTemplate) Prepare(scope *expression.Scope, call *step.Call) (step.Attempt, error) {
	filled, err := t.fill(scope)
	if err != nil {
		return nil, err
	}
	if t.paging != nil {
		return t.paging.prepare(filled.exchange(call), scope), nil
	}
	return filled.exchange(call), nil
}

func (t *requestTemplate) fill(scope *expression.Scope) (*request, error) {
	r := t.fixed
	address, err := t.url.URL(scope)
	if err != nil {
		return nil, err
	}
	fill := step.Filler{Scope: scope}
	if err := r.setAddress(address, fill.Pairs(t.query)); err != nil {
		return nil, err
	}
	r.headers = fill.Pairs(t.headers)
	body := fill.Text(t.body)
	for i, h := range r.headers {
		if !httpguts.ValidHeaderFieldValue(h.Value) {
			return nil, fmt.Errorf("the value of the header %s has a line break or another control character; trim() removes one at its end", h.Name)
		}
		r.headers[i].Name = strings.TrimSpace(h.Name)
	}
	contentType := "text/plain; charset=utf-8"
	if t.json != nil {
		contentType = jsonType
		body = string(expression.AppendJSON(nil, fill.Structure(t.json)))
	}
	if err := fill.Err(); err != nil {
		return nil, err
	}
	if body != "" {
		err = r.setBody(body, contentType)
	}
	r.ownKey = r.headerIndex(keyHeader) >= 0
	r.mentionsCredentials = secret.Mentions(r.address) || secret.Mentions(r.body) || slices.ContainsFunc(r.headers, mentionsCredentials)
	return &r, err
}

// setBody gives it the content type too, unless a header names one.
func (r *request) setBody(body, contentType string) (err error) {
	if i := r.headerIndex("Content-Type"); i >= 0 {
		contentType = r.headers[i].Value
	} else {
		r.headers = append(r.headers, step.Pair{Name: "Content-Type", Value: contentType})
	}
	r.body = body
	r.encoded, err = encodeBody(body, contentType)
	return err
}

func (r *request) setAddress(text string, parameters []step.Pair) (err error) {
	if r.connection != "" {
		text, _, _ = strings.Cut(strings.TrimSpace(text), "#")
		path, query, _ := strings.Cut(text, "?")
		r.address = strings.TrimSuffix(path+"?"+withParameters(query, parameters), "?")
		return nil
	}
	r.url, err = outbound.ParseURL(text)
	if err != nil {
		return err
	}
	r.url.RawQuery = withParameters(r.url.RawQuery, parameters)
	r.address = r.url.String()
	return nil
}

func withParameters(query string, parameters []step.Pair) string {
	for _, parameter := range parameters {
		if query != "" {
			query += "&"
		}
		query += expression.PercentEncode(parameter.Name) + "=" + expression.PercentEncode(parameter.Value)
	}
	return query
}

func mentionsCredentials(header step.Pair) bool {
	return secret.Mentions(header.Name) || secret.Mentions(header.Value)
}

func (r *request) headerIndex(name string) int {
	return slices.IndexFunc(r.headers, func(h step.Pair) bool { return strings.EqualFold(h.Name, name) })
}

// An exchange is one sending of a request. It has room for the answer, which saves an allocation.
type exchange struct {
	*request
	key  [1]string
	mask *secret.Masker
	// via is nil without a connection.
	via    *via
	answer response
	// answeredAt is where the answer came from, after any redirects.
	answeredAt *url.URL
}

func (r *request) Prepare(_ *expression.Scope, call *step.Call) (step.Attempt, error) {
	return r.exchange(call), nil
}

func (r *request) exchange(call *step.Call) *exchange {
	return &exchange{request: r, key: [1]string{call.Key}, mask: call.Mask}
}

// InputSize implements step.Sizer.
func (e *exchange) InputSize() int {
	if e.encoded == e.body {
		return len(e.body)
	}
	return len(e.body) + len(e.encoded)
}

func (e *exchange) MayHoldCredentials() bool { return e.mentionsCredentials }

func (e *exchange) Value() any {
	headers := step.PairsValue(e.headers)
	if !e.ownKey {
		headers[keyHeader] = e.key[0]
	}
	input := map[string]any{"method": e.method, "url": e.address, "headers": headers}
	if e.connection != "" {
		input["connection"] = e.connection
	}
	if e.body != "" {
		input["body"] = step.Excerpt(e.body, e.mask)
	}
	return input
}

func (e *exchange) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	out = appendField(out, "method", e.method)
	out = appendField(out, "url", e.address)
	if e.connection != "" {
		out = appendField(out, "connection", e.connection)
	}
	out = append(out, `,"headers":{`...)
	for _, h := range e.headers {
		out = appendField(out, h.Name, h.Value)
	}
	if !e.ownKey {
		out = appendField(out, keyHeader, e.key[0])
	}
	out = append(out, '}')
	if e.body != "" {
		out = appendField(out, "body", step.Excerpt(e.body, e.mask))
	}
	return append(out, '}')
}

// appendField adds to a JSON object that is still open.
func appendField(out []byte, name, value string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out = expression.AppendString(out, name)
	out = append(out, ':')
	return expression.AppendString(out, value)
}
