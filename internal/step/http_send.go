package step

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belfry/internal/outbound"
)

const maxRedirects = 10

var userAgent = []string{outbound.UserAgent}

// Do follows redirects itself, because http.Client passes all but a few headers on to other hosts.
func (e *exchange) Do(ctx context.Context, call *Call) Result {
	hop := *e.request
	for range maxRedirects + 1 {
		answer, err := call.Transport.RoundTrip(hop.build(ctx, e.key[:]))
		if err != nil {
			return networkFailure(err)
		}
		location := answer.Header["Location"]
		if len(location) == 0 || !slices.Contains([]int{301, 302, 303, 307, 308}, answer.StatusCode) {
			return e.receive(answer, call)
		}
		_ = answer.Body.Close()
		if err := hop.redirect(answer.StatusCode, location[0]); err != nil {
			return Result{Err: err}
		}
	}
	return Result{Err: fmt.Errorf("redirected more than the limit of %d times", maxRedirects)}
}

func (r *request) build(ctx context.Context, key []string) *http.Request {
	out := http.Request{Method: r.method, URL: r.url, Header: http.Header{"User-Agent": userAgent}}
	if !r.ownKey {
		out.Header[keyHeader] = key
	}
	if user := r.url.User; user != nil {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	for _, h := range r.headers {
		switch name := http.CanonicalHeaderKey(h.name); name {
		case "Host":
			out.Host = h.value
		case "Accept-Encoding":
			// Copied from a browser, this would bring an answer that net/http leaves compressed.
		default:
			out.Header[name] = []string{h.value}
		}
	}
	// net/http sends a request that has this header again when a kept connection breaks, though the
	// server may have acted on it. It looks only for the canonical spelling.
	if !r.idempotent && r.method != http.MethodGet && r.method != http.MethodHead {
		for _, name := range [...]string{keyHeader, "X-" + keyHeader} {
			if value, ok := out.Header[name]; ok {
				delete(out.Header, name)
				out.Header[strings.ToLower(name)] = value
			}
		}
	}
	if body := r.body; body != "" {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
		out.Body, out.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	return out.WithContext(ctx)
}

// redirect turns the request into the one that a redirect asks for, as browsers do.
func (r *request) redirect(status int, location string) error {
	target, err := r.url.Parse(location)
	if err == nil {
		target, err = outbound.ParseURL(target.String())
	}
	if err != nil {
		return fmt.Errorf("redirected to %q: %w", location, err)
	}
	if status == http.StatusSeeOther && r.method != http.MethodHead || status < http.StatusSeeOther && r.method == http.MethodPost {
		r.method, r.body = http.MethodGet, ""
	}
	same := sameHost(r.url, target)
	r.headers = slices.DeleteFunc(slices.Clone(r.headers), func(h pair) bool {
		if strings.EqualFold(h.name, "Content-Type") {
			return r.body == ""
		}
		return !same
	})
	if same && target.User == nil {
		target.User = r.url.User
	}
	r.url = target
	return nil
}

// sameHost allows the step up from http to https, but not down, and no other port.
func sameHost(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

func networkFailure(err error) Result {
	if refusal, ok := errors.AsType[outbound.Refusal](err); ok {
		return Result{Err: refusal}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the server closed the connection before it had answered in full: %w", err)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return Result{Err: err, Retryable: !untrusted}
}
