package httpstep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belfry/internal/capacity"
	"belfry/internal/oauth"
	"belfry/internal/outbound"
	"belfry/internal/step"
)

const maxRedirects = 10

var userAgent = []string{outbound.UserAgent}

func (e *exchange) Do(ctx context.Context, call *step.Call) step.Result {
	if e.connection != "" {
		return e.connected(ctx, call, func(sent *exchange) step.Result { return sent.fetch(ctx, call) })
	}
	return e.fetch(ctx, call)
}

// fetch makes the request. The log tells of each one beyond the first.
func (e *exchange) fetch(ctx context.Context, call *step.Call) step.Result {
	var log strings.Builder
	result := e.follow(ctx, call, &log)
	result.Log = log.String()
	return result
}

func (e *exchange) send(ctx context.Context, call *step.Call, hop *request, log *strings.Builder) (*http.Response, error) {
	if e.via != nil {
		return e.via.send(ctx, call.Client, hop, e.key[:], log)
	}
	return sendLogged(ctx, call.Client, hop.build(e.key[:]), hop.idempotent, log)
}

func sendLogged(ctx context.Context, client *outbound.Client, request *http.Request, idempotent bool, log *strings.Builder) (*http.Response, error) {
	answer, resent, err := client.Send(ctx, request, idempotent)
	for range resent {
		log.WriteString("Sent again, as the server had closed the connection\n")
	}
	return answer, err
}

// follow follows redirects itself, because http.Client passes all but a few headers on to other hosts.
func (e *exchange) follow(ctx context.Context, call *step.Call, log *strings.Builder) step.Result {
	hop := *e.request
	for range maxRedirects + 1 {
		answer, err := e.send(ctx, call, &hop, log)
		if err != nil {
			return networkFailure(err)
		}
		capacity.Begun(ctx)
		redirect, err := outbound.RedirectOf(hop.url, answer)
		if redirect != nil && redirect.Loses(hop.method) {
			err = fmt.Errorf("%s; following that would turn the POST into a GET without its body, so give the step the right address", redirect)
		}
		if redirect == nil || err != nil {
			e.answeredAt = hop.url
			result := e.receive(ctx, answer, call)
			if err != nil {
				result.Err = err
				result.Retryable = false
			}
			return result
		}
		_ = answer.Body.Close()
		hop.redirect(redirect)
		fmt.Fprintf(log, "%s, followed with %s\n", redirect, hop.method)
	}
	return step.Result{Err: fmt.Errorf("redirected more than the limit of %d times", maxRedirects)}
}

func (r *request) build(key []string) *http.Request {
	out := http.Request{Method: r.method, URL: r.url, Header: http.Header{"User-Agent": userAgent}}
	if !r.ownKey {
		out.Header[keyHeader] = key
	}
	if user := r.url.User; user != nil {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	for _, h := range r.headers {
		switch name := http.CanonicalHeaderKey(h.Name); name {
		case "Host":
			out.Host = h.Value
		case "Accept-Encoding":
			// Copied from a browser, this would bring an answer that net/http leaves compressed.
		default:
			out.Header[name] = []string{h.Value}
		}
	}
	if body := r.encoded; body != "" {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
		out.Body = io.NopCloser(strings.NewReader(body))
		out.ContentLength = int64(len(body))
	}
	return &out
}

// redirect turns the request into the one that a redirect asks for.
func (r *request) redirect(redirect *outbound.Redirect) {
	if redirect.Done && r.method != http.MethodHead {
		r.method = http.MethodGet
		r.encoded = ""
	}
	r.moveTo(redirect.To)
}

// moveTo gives the request an address that a server has named. The step's headers stay behind if that is on another host.
func (r *request) moveTo(address *url.URL) {
	target := new(*address)
	same := sameHost(r.url, target)
	r.headers = slices.DeleteFunc(slices.Clone(r.headers), func(h step.Pair) bool {
		if strings.EqualFold(h.Name, "Content-Type") {
			return r.encoded == ""
		}
		return !same
	})
	if same && target.User == nil {
		target.User = r.url.User
	}
	r.url = target
}

// sameHost allows the step up from http to https, but not down, and no other port.
func sameHost(from, to *url.URL) bool {
	return outbound.Origin(from) == outbound.Origin(to) || strings.EqualFold(from.Host, to.Host) && to.Scheme == "https"
}

func networkFailure(err error) step.Result {
	if refusal, ok := errors.AsType[outbound.Refusal](err); ok {
		return step.Result{Err: refusal}
	}
	if failure, ok := errors.AsType[*oauth.Error](err); ok {
		return step.Result{Err: failure, Retryable: failure.Passing}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the server closed the connection before it had answered in full: %w", err)
	}
	return step.Result{Err: err, Retryable: !outbound.Lasting(err)}
}
