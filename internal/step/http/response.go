package httpstep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/step"
)

const (
	// maxUnread is the most that is stored of a body which no later step reads.
	maxUnread = 1 << 20
	// maxQuoted is how much of a failure's body goes into its error.
	maxQuoted = 500
)

// A response is an HTTP step's output.
type response struct {
	status int
	header http.Header
	// body is UTF-8.
	body []byte
	// value is nil until Value has made it, which a large body can afford only once.
	value map[string]any
}

func (e *exchange) receive(ctx context.Context, answer *http.Response, call *step.Call) step.Result {
	body, err := e.readBody(ctx, answer)
	switch {
	case errors.Is(err, errBodyTooLarge):
		return step.Result{Err: err}
	case errors.Is(err, errNoRoom):
		return step.Result{Err: err, Retryable: true}
	case err != nil:
		return networkFailure(err)
	}
	size := len(body)
	body, notText := decodeBody(body, answer.Header.Get("Content-Type"))
	if notText != nil {
		body = fmt.Appendf(nil, "… %s left out, as the body %v …", format.Plural(size, "byte"), notText)
	}
	if e.via != nil {
		body = e.via.conceal(body, answer.Header)
	}
	if !e.bodyRead && len(body) > maxUnread {
		body = []byte(step.Cut(string(body[:step.LogEdge]), string(body[len(body)-step.LogEdge:]), int64(len(body)), call.Mask))
	}
	e.answer = response{status: answer.StatusCode, header: answer.Header, body: body}
	result := step.Result{Output: &e.answer, Size: len(body) + 64*len(answer.Header)}
	if status := answer.StatusCode; status >= 400 {
		summary := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
		said := string(body[:min(len(body), maxQuoted)])
		if len(body) > maxQuoted {
			said = call.Mask.BeforeCut(said)
		}
		said = strings.TrimSpace(step.TrimBrokenEnds(said))
		if said != "" {
			summary += "\n" + said
		}
		result.Err = errors.New(summary)
		result.Retryable = outbound.Passing(status)
		result.RetryAfter = outbound.RetryAfter(answer.Header, call.Now())
	} else if notText != nil && e.bodyRead {
		result.Err = fmt.Errorf("a later step reads the response body, which %w; fetch it with a command instead", notText)
	}
	return result
}

// json returns the body if it is JSON. Many servers mislabel it, so an object or a list counts
// whatever the content type; a bare number or word only if it is labelled.
func (r *response) json() []byte {
	body := bytes.TrimSpace(r.body)
	if len(body) == 0 {
		return nil
	}
	claimed := body[0] == '{' || body[0] == '[' || strings.Contains(r.header.Get("Content-Type"), "json")
	if claimed && json.Valid(body) {
		return body
	}
	return nil
}

func (r *response) MayHoldCredentials() bool {
	for name, values := range r.header {
		if secret.Mentions(name) || slices.ContainsFunc(values, secret.Mentions[string]) {
			return true
		}
	}
	return secret.Mentions(r.body)
}

// Sample implements step.Sampler.
func (r *response) Sample() []byte { return r.body[:min(len(r.body), expression.SampleSize)] }

func (r *response) Value() any {
	if r.value != nil {
		return r.value
	}
	headers := make(map[string]any, len(r.header))
	for name, values := range r.header {
		headers[strings.ToLower(name)] = headerText(values)
	}
	body, err := expression.FromJSON(r.json())
	if err != nil {
		body = string(r.body)
	}
	r.value = map[string]any{"status": r.status, "headers": headers, "body": body}
	return r.value
}

func (r *response) AppendJSON(out []byte) []byte {
	out = append(out, `{"status":`...)
	out = strconv.AppendInt(out, int64(r.status), 10)
	out = append(out, `,"headers":{`...)
	for name, values := range r.header {
		out = appendField(out, strings.ToLower(name), headerText(values))
	}
	out = append(out, `},"body":`...)
	if body := r.json(); body == nil {
		out = expression.AppendString(out, string(r.body))
	} else {
		out = append(out, body...)
	}
	return append(out, '}')
}
