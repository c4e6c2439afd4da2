package step

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/outbound"
	"belfry/internal/secret"
)

// A request is an HTTP step with its templates filled in. One that had none is its own Action.
type request struct {
	method string
	url    *url.URL
	// address is url as text.
	address string
	headers []pair
	// encoded is body in the charset that it is sent in.
	body, encoded string
	// ownKey is set if the step gives its own Idempotency-Key.
	ownKey               bool
	idempotent, bodyRead bool
	mentionsCredentials  bool
}

type requestTemplate struct {
	request
	urlText, bodyText  expression.Template
	headerTexts, query []namedTemplate
	json               any
}

func compileHTTP(t *templates, s *flow.Step, bodyRead bool) Action {
	h := s.HTTP
	template := requestTemplate{
		request: request{method: h.Verb(), idempotent: s.Idempotent, bodyRead: bodyRead},
		urlText: t.text(h.URL), bodyText: t.text(h.Body),
		headerTexts: t.named(h.Headers), query: t.named(h.Query), json: t.structure(h.JSON),
	}
	if t.dynamic || t.err != nil {
		return &template
	}
	var constant *request
	constant, t.err = template.fill(nil)
	return constant
}

func (t *requestTemplate) Prepare(scope *expression.Scope, call *Call) (Attempt, error) {
	filled, err := t.fill(scope)
	if err != nil {
		return nil, err
	}
	return filled.Prepare(scope, call)
}

func (t *requestTemplate) fill(scope *expression.Scope) (*request, error) {
	r := t.request
	address, err := t.urlText.URL(scope)
	if err != nil {
		return nil, err
	}
	if r.url, err = outbound.ParseURL(address); err != nil {
		return nil, err
	}
	fill := filler{scope: scope}
	for _, p := range fill.named(t.query) {
		r.url.RawQuery = strings.TrimPrefix(r.url.RawQuery+"&", "&") + expression.PercentEncode(p.name) + "=" + expression.PercentEncode(p.value)
	}
	r.address, r.headers, r.body = r.url.String(), fill.named(t.headerTexts), fill.text(t.bodyText)
	for i, h := range r.headers {
		if !httpguts.ValidHeaderFieldValue(h.value) {
			return nil, fmt.Errorf("the value of the header %s has a line break or another control character; trim() removes one at its end", h.name)
		}
		r.headers[i].name = strings.TrimSpace(h.name)
	}
	contentType := "text/plain; charset=utf-8"
	if t.json != nil {
		contentType, r.body = "application/json", string(expression.AppendJSON(nil, fill.structure(t.json)))
	}
	if r.body != "" && !r.has("Content-Type") {
		r.headers = append(r.headers, pair{"Content-Type", contentType})
	}
	r.ownKey = r.has(keyHeader)
	if fill.err != nil {
		return nil, fill.err
	}
	r.mentionsCredentials = secret.Mentions(r.address) || secret.Mentions(r.body) ||
		slices.ContainsFunc(r.headers, func(h pair) bool { return secret.Mentions(h.name) || secret.Mentions(h.value) })
	r.encoded = r.body
	if i := r.headerIndex("Content-Type"); i >= 0 && r.body != "" {
		r.encoded, err = encodeBody(r.body, r.headers[i].value)
	}
	return &r, err
}

func (r *request) has(header string) bool { return r.headerIndex(header) >= 0 }

func (r *request) headerIndex(header string) int {
	return slices.IndexFunc(r.headers, func(p pair) bool { return strings.EqualFold(p.name, header) })
}

const keyHeader = "Idempotency-Key"

// An exchange is one sending of a request. It has room for the answer, which saves an allocation.
type exchange struct {
	*request
	key    [1]string
	mask   *secret.Masker
	answer response
}

func (r *request) Prepare(_ *expression.Scope, call *Call) (Attempt, error) {
	return &exchange{request: r, key: [1]string{call.Key}, mask: call.Mask}, nil
}

func (e *exchange) Value() any {
	headers := pairsValue(e.headers)
	if !e.ownKey {
		headers[keyHeader] = e.key[0]
	}
	input := map[string]any{"method": e.method, "url": e.address, "headers": headers}
	if e.body != "" {
		input["body"] = excerpt(e.body, e.mask)
	}
	return input
}

func (e *exchange) AppendJSON(out []byte) []byte {
	out = expression.AppendString(append(out, `{"method":`...), e.method)
	out = expression.AppendString(append(out, `,"url":`...), e.address)
	out = append(out, `,"headers":{`...)
	for _, h := range e.headers {
		out = appendField(out, h.name, h.value)
	}
	if !e.ownKey {
		out = appendField(out, keyHeader, e.key[0])
	}
	if out = append(out, '}'); e.body != "" {
		out = appendField(out, "body", excerpt(e.body, e.mask))
	}
	return append(out, '}')
}

// appendField adds to a JSON object that is still open.
func appendField(out []byte, name, value string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return expression.AppendString(append(expression.AppendString(out, name), ':'), value)
}
