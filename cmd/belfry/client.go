package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"belfry/web/api"
)

// A client is the flags of a command that works through the API, and the means to call it.
type client struct {
	Server string `default:"http://127.0.0.1:7420" placeholder:"URL" help:"The address of the server (default: ${default})."`
	Token  string `placeholder:"TOKEN" help:"An API token, from Settings or \"belfry token create\"."`
	// idempotencyKey, if set, goes with each request.
	idempotencyKey string
}

const parallelRequests = 8

var httpClient = newHTTPClient()

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = parallelRequests
	return &http.Client{
		Transport: transport,
		Timeout:   5 * time.Minute,
		// A redirect would turn a POST into a GET, and could hand the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// call sends body, as JSON unless it is bytes already, and decodes the answer into result.
// Either may be nil. A refusal is an *api.Error.
func (c client) call(ctx context.Context, method, path string, body, result any) error {
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return err
	}
	response, err := httpClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach Belfry at %s (set --server or BELFRY_SERVER): %w", c.address(), failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	if location := response.Header.Get("Location"); location != "" {
		return fmt.Errorf("%s redirects to %s; give --server the address of Belfry itself", c.address(), location)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal api.Error
		if decoder.Decode(&refusal) != nil || refusal.Detail == "" {
			return fmt.Errorf("%s answered %s, and not as Belfry does", c.address(), response.Status)
		}
		if refusal.Status == http.StatusUnauthorized {
			refusal.Detail = c.address() + " does not accept the token: it is mistyped, expired or revoked"
		}
		return &refusal
	}
	if result == nil {
		return nil
	}
	if err := decoder.Decode(result); err != nil {
		return fmt.Errorf("%s did not answer as Belfry does: %w", c.address(), err)
	}
	return nil
}

func (c client) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	token := strings.TrimSpace(c.Token)
	if token == "" {
		return nil, errors.New(`this needs an API token: set --token or BELFRY_TOKEN to one from Settings or "belfry token create NAME"`)
	}
	payload, raw := body.([]byte)
	if !raw && body != nil {
		var encoded bytes.Buffer
		if err := writeJSON(&encoded, body, ""); err != nil {
			return nil, err
		}
		payload = encoded.Bytes()
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address()+api.Prefix+path, bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if c.idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", c.idempotencyKey)
	}
	return request, nil
}

// address forgives a missing scheme, a last slash and the API's own prefix.
func (c client) address() string {
	address := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(c.Server), "/"), api.Prefix)
	if !strings.Contains(address, "://") {
		return "http://" + address
	}
	return address
}

func flowPath(slug string) string { return "/flows/" + url.PathEscape(strings.TrimSpace(slug)) }

// withQuery adds the parameters that have a value, given as names and values in turn.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return path + "?" + query.Encode()
}

func writeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// isRefusal reports whether asking again would only get the same answer.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError
}
