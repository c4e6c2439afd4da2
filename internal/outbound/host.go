package outbound

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"slices"
	"time"
)

const (
	// mostDials bounds the connections to one host that are being opened at once.
	mostDials = 256
	// fullFor is how long a host's ceiling stands before it is slowly raised.
	fullFor = 5 * time.Second
	// aliveFor is how long after taking a request a host that refuses others counts as full, and not as down.
	aliveFor = 30 * time.Second
)

// An origin is where a request goes.
type origin struct {
	name, port string
	secure     bool
	// ownTLS keeps the connections of an Identity apart.
	ownTLS *tls.Config
}

func originOf(address *url.URL) origin {
	if address.Scheme == "https" {
		return origin{name: address.Hostname(), port: cmp.Or(address.Port(), "443"), secure: true}
	}
	return origin{name: address.Hostname(), port: cmp.Or(address.Port(), "80")}
}

func (o origin) address() string { return net.JoinHostPort(o.name, o.port) }

// A habit is what is remembered of a host from one burst to the next.
type habit struct {
	// takes is about how long it takes to answer, or 0 before it has.
	takes time.Duration
	// multiplexes says that it speaks HTTP/2, and so needs few connections.
	multiplexes bool
}

// A host is an origin with its connections and the requests that wait for one. The pool's lock guards it.
type host struct {
	origin
	habit
	// dials holds a token for each connection that is being opened.
	dials chan struct{}

	// open counts its connections. Of those, opening are being opened, and busy have a request.
	open, opening, busy int
	// lastSent and lastAnswer are its latest signs of life.
	lastSent, lastAnswer time.Time

	// admitted counts the requests that have their turn. While it has a ceiling, which it was found to have at fullAt, the rest wait in line.
	admitted, ceiling int
	fullAt            time.Time
	line              []chan struct{}
	// stalled is how many connections are to be closed, so that it takes others out of its backlog.
	stalled int

	// expected counts the coming bursts that call it. spares is the connections opened for them, oldest first.
	expected int
	spares   []*spare
	// keepsSpares is how long it has been seen to leave an unused connection open.
	keepsSpares time.Duration
}

func (h *host) waitWords() string { return "a connection to " + h.name }

func (h *host) unused() bool {
	return h.open == 0 && h.admitted == 0 && len(h.line) == 0 && h.expected == 0
}

func (h *host) hasRoom() bool { return h.ceiling == 0 || h.admitted < h.ceiling }

// enter returns nil if a request has its turn at once. One that the host has just turned away waits for something to change.
func (h *host) enter(turnedAway bool) chan struct{} {
	if !turnedAway && len(h.line) == 0 && h.hasRoom() {
		h.admitted++
		return nil
	}
	turn := make(chan struct{})
	h.line = append(h.line, turn)
	return turn
}

// giveUp is for a request that may or may not have been given its turn.
func (h *host) giveUp(turn chan struct{}) {
	if i := slices.Index(h.line, turn); i >= 0 {
		h.line = slices.Delete(h.line, i, i+1)
		return
	}
	h.admitted--
	h.admit()
}

func (h *host) admit() {
	for len(h.line) > 0 && h.hasRoom() {
		close(h.line[0])
		h.line = h.line[1:]
		h.admitted++
	}
}

// serving reports whether a host that takes no new connection is at work on the ones that it has.
func (h *host) serving(now time.Time) bool {
	if h.busy > 0 {
		return now.Sub(h.lastSent) < aliveFor
	}
	// A host that was full may not yet have noticed that its last connections have closed.
	return (h.open > h.opening || h.ceiling > 0) && h.justAnswered(now)
}

func (h *host) justAnswered(now time.Time) bool { return now.Sub(h.lastAnswer) < time.Second }

// noteFull lets the host have only so many requests at once.
func (h *host) noteFull(takes int, now time.Time) {
	h.ceiling = max(takes, 1)
	h.fullAt = now
}

// relax raises the ceiling, as the host may have been short of room only for a while.
func (h *host) relax(now time.Time) {
	switch {
	case h.ceiling == 0 || now.Sub(h.fullAt) < fullFor:
	case len(h.line) == 0 && h.expected == 0:
		h.ceiling = 0
	case len(h.line) > 0:
		h.ceiling += 1 + h.ceiling/16
	}
	h.admit()
}

// stallsAfter is how long a request on a new connection may go unanswered before it is taken to be in the host's backlog.
func (h *host) stallsAfter() time.Duration {
	return 500*time.Millisecond + min(2*h.takes, 2*time.Second)
}
