package outbound

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"belfry/internal/capacity"
)

const (
	// briefIdle is long enough to carry a connection through a burst, and so short that no server's
	// own limit on idle connections, a second at the least in practice, can run out while a request is on its way.
	briefIdle = 200 * time.Millisecond
	longIdle  = 90 * time.Second
	// mostConnections leaves the machine's other programs most of its ports.
	mostConnections = 8192
	// mostTries bounds the connections that may break under one request.
	mostTries = 10
	// mostResends is lower, as a host that drops a request may have read it.
	mostResends = 2
)

// A Client sends requests through a Guard. It follows no redirect.
//
// A server may close an idle connection just as a request sets out on it, and the sender cannot tell
// that from a server that acted and then died. So a request that must not be repeated takes only a
// connection that was in use a moment ago. Any other takes an older one too, and is sent again if that was closed.
//
// A request waits its turn if the Client, or its host, can have no more connections.
type Client struct {
	brief, lasting *http.Transport
	guard          Guard
	proxyFor       func(*url.URL) (*url.URL, error)
	pool           *pool
	// inFlight shares the connections among hosts.
	inFlight *capacity.Slots[*host]
	// ownTLS is set in the Client of an Identity.
	ownTLS *tls.Config
}

// Client returns a Client with connections of its own.
func (g Guard) Client() *Client { return g.ClientOf(mostConnections) }

// ClientOf returns a Client that has at most so many connections, and at most half of the files that the process may open.
func (g Guard) ClientOf(connections int) *Client {
	limit := max(min(connections, mostConnections, fileLimit()/2), 1)
	c := &Client{
		guard:    g,
		proxyFor: httpproxy.FromEnvironment().ProxyFunc(),
		pool:     newPool(g.Dial, limit),
		inFlight: capacity.NewSlots[*host](limit),
	}
	c.brief = c.transport(briefIdle)
	c.lasting = c.transport(longIdle)
	return c
}

func (c *Client) transport(idle time.Duration) *http.Transport {
	proxy := c.guard.proxy(c.proxyFor)
	return &http.Transport{
		// net/http asks for the proxy before each try, which is the only place to refuse it another.
		Proxy: func(request *http.Request) (*url.URL, error) {
			if sendingOf(request.Context()).brokeLater() {
				return nil, errBrokeLater
			}
			return proxy(request)
		},
		DialContext:            c.pool.dialPlain,
		DialTLSContext:         c.pool.dialTLS,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    c.pool.limit,
		IdleConnTimeout:        idle,
		TLSHandshakeTimeout:    dialTimeout,
		MaxResponseHeaderBytes: 1 << 20,
		// Thousands of connections may be open, and what is larger than a buffer bypasses it.
		ReadBufferSize:  2 << 10,
		WriteBufferSize: 2 << 10,
		HTTP2:           &http.HTTP2Config{SendPingTimeout: 30 * time.Second, MaxReceiveBufferPerStream: 1 << 20},
	}
}

// Close drops the connections that no request is using, and opens no more ahead of time.
func (c *Client) Close() {
	c.closeIdle()
	c.pool.close()
}

func (c *Client) closeIdle() {
	c.brief.CloseIdleConnections()
	c.lasting.CloseIdleConnections()
}

func (c *Client) originOf(address *url.URL) origin {
	o := originOf(address)
	o.ownTLS = c.ownTLS
	return o
}

// Repeatable reports whether a request may be sent again when its connection turns out to have been closed.
func Repeatable(method string, idempotent bool) bool {
	return idempotent || method == http.MethodGet || method == http.MethodHead
}

// Send makes a request, and says how often it had to be sent again, for the caller to show.
// That happens only to one that is Repeatable. The caller must close the answer's body.
func (c *Client) Send(ctx context.Context, request *http.Request, idempotent bool) (answer *http.Response, resent int, err error) {
	repeatable := Repeatable(request.Method, idempotent)
	if !repeatable {
		forbidReplay(request.Header)
	}
	departure := departureOf(ctx)
	if departure != nil {
		departure.Held()
	}
	turnedAway := false
	for broken := 0; ; {
		s := &sending{client: c, repeatable: repeatable, departure: departure}
		if err := s.awaitTurn(ctx, request.URL, turnedAway); err != nil {
			return nil, resent, err
		}
		answer, err = s.roundTrip(ctx, request)
		resent += s.resent
		if err == nil {
			return answer, resent, nil
		}
		why := s.setback(ctx, err)
		s.end()
		if why != hostFull {
			broken++
		}
		if why == failed || broken == mostTries || why == dropped && resent >= mostResends || !rewind(request) {
			c.pool.noteFailure(s.host)
			return nil, resent, err
		}
		if why == dropped {
			resent++
		}
		turnedAway = why != unsent
	}
}

// rewind readies a request's body for another try, if it can.
func rewind(request *http.Request) bool {
	if request.Body == nil || request.Body == http.NoBody {
		return true
	}
	if request.GetBody == nil {
		return false
	}
	body, err := request.GetBody()
	request.Body = body
	return err == nil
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
