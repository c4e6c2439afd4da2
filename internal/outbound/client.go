package outbound

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// briefIdle is long enough to carry a connection through a burst, and so short that no server's
	// own limit on idle connections, a second at the least in practice, can run out while a request is on its way.
	briefIdle = 200 * time.Millisecond
	longIdle  = 90 * time.Second
	// A connection that was already closed fails within a round trip. One that fails later than
	// staleWithin was open, so the server had the request.
	staleWithin = time.Second
)

var errBrokeLater = errors.New("the server closed the connection without answering")

// A Client sends requests through a Guard. It follows no redirect.
//
// A server may close an idle connection just as a request sets out on it, and the sender cannot tell
// that from a server that acted and then died. So a request that must not be repeated takes only a
// connection that was in use a moment ago. Any other takes an older one too, and is sent again if that was closed.
type Client struct {
	brief, lasting *http.Transport
}

// Client returns a Client with connections of its own.
func (g Guard) Client() *Client {
	c := &Client{brief: g.transport(briefIdle), lasting: g.transport(longIdle)}
	// net/http asks for the proxy before each try, which is the only place to refuse it another.
	proxy := c.lasting.Proxy
	c.lasting.Proxy = func(request *http.Request) (*url.URL, error) {
		if s, ok := request.Context().Value(sendingKey{}).(*sending); ok && s.brokeLater() {
			return nil, errBrokeLater
		}
		return proxy(request)
	}
	return c
}

// Close drops idle connections.
func (c *Client) Close() {
	c.brief.CloseIdleConnections()
	c.lasting.CloseIdleConnections()
}

// Send makes a request, and says how often it had to be sent again, for the caller to show.
// That happens only to a GET, a HEAD, or one that is idempotent and has an Idempotency-Key.
func (c *Client) Send(ctx context.Context, request *http.Request, idempotent bool) (answer *http.Response, resent int, err error) {
	if !idempotent && request.Method != http.MethodGet && request.Method != http.MethodHead {
		forbidReplay(request.Header)
		answer, err = c.brief.RoundTrip(request.WithContext(ctx))
		return answer, 0, err
	}
	s := &sending{}
	s.trace.WroteHeaders = s.wrote
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, sendingKey{}, s), &s.trace)
	answer, err = c.lasting.RoundTrip(request.WithContext(ctx))
	return answer, max(int(s.writes.Load())-1, 0), err
}

// forbidReplay hides the headers for which net/http sends a request again when a kept connection
// breaks. It looks only for their canonical spelling.
func forbidReplay(header http.Header) {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if value, ok := header[name]; ok {
			delete(header, name)
			header[strings.ToLower(name)] = value
		}
	}
}

type sendingKey struct{}

// A sending follows one request through net/http's tries.
type sending struct {
	trace     httptrace.ClientTrace
	writes    atomic.Int32
	writtenAt atomic.Pointer[time.Time]
}

func (s *sending) wrote() {
	s.writes.Add(1)
	s.writtenAt.Store(new(time.Now()))
}

func (s *sending) brokeLater() bool {
	at := s.writtenAt.Load()
	return at != nil && time.Since(*at) > staleWithin
}
