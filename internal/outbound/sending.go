package outbound

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"belfry/internal/capacity"
)

// A connection that was already closed fails within a round trip. One that fails later than
// staleWithin was open, so the server had the request.
const staleWithin = time.Second

var errBrokeLater = errors.New("the server closed the connection without answering")

// A sending follows one request from its turn, through net/http's tries, until its answer is closed.
// It is also that answer's body. Dials only read its first fields; the rest belong to the goroutine that sends.
type sending struct {
	client     *Client
	repeatable bool
	departure  Departure
	host       *host
	// connected says that the request needs no dial any more.
	connected atomic.Bool

	trace httptrace.ClientTrace
	// conn is that of the latest try, since sentAt. By then writesBefore had been made on it.
	conn         *conn
	sentAt       time.Time
	writesBefore int64
	// resent counts the earlier tries that had left.
	resent int
	body   io.ReadCloser
	ended  bool
}

type sendingKey struct{}

func sendingOf(ctx context.Context) *sending { return ctx.Value(sendingKey{}).(*sending) }

// awaitTurn waits until both the host and the Client can have another request. Unless it fails, end must follow.
func (s *sending) awaitTurn(ctx context.Context, address *url.URL, turnedAway bool) error {
	pool := s.client.pool
	var turn chan struct{}
	s.host, turn = pool.enter(s.client.originOf(address), turnedAway)
	var err error
	if turn != nil {
		err = capacity.Wait(ctx, s.host.waitWords(), turn)
	}
	if err == nil {
		if place := s.client.inFlight.Take(s.host); place != nil {
			err = s.client.inFlight.Await(ctx, s.host.waitWords(), place)
		}
	}
	if err != nil {
		pool.giveUp(s.host, turn)
	}
	return err
}

func (s *sending) roundTrip(ctx context.Context, request *http.Request) (*http.Response, error) {
	transport := s.client.brief
	if s.repeatable {
		transport = s.client.lasting
	}
	s.trace.GotConn = s.gotConn
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, sendingKey{}, s), &s.trace)
	answer, err := transport.RoundTrip(request.WithContext(ctx))
	s.connected.Store(true)
	if err != nil {
		return nil, err
	}
	s.client.pool.answered(s.conn, time.Since(s.sentAt))
	if answer.Body == http.NoBody {
		s.end()
		return answer, nil
	}
	s.body = answer.Body
	answer.Body = s
	return answer, nil
}

// gotConn is called for each try, before any of it is written.
func (s *sending) gotConn(info httptrace.GotConnInfo) {
	if s.conn != nil && !s.neverLeft() {
		s.resent++
	}
	taken := unwrap(info.Conn)
	s.client.pool.use(taken, s.conn)
	taken.gate.add(s.departure)
	s.conn = taken
	s.sentAt = time.Now()
	s.writesBefore = taken.writes.Load()
	s.connected.Store(true)
}

// neverLeft reports whether the latest try's connection closed before any of the request was written.
func (s *sending) neverLeft() bool { return s.conn != nil && s.conn.closedAfter(s.writesBefore) }

// brokeLater is asked as a try begins, which may need a dial of its own.
func (s *sending) brokeLater() bool {
	s.connected.Store(false)
	return s.conn != nil && !s.neverLeft() && time.Since(s.sentAt) > staleWithin
}

// A setback is why a sending got no answer. After any but the first, the request can be tried again.
type setback int

const (
	failed setback = iota
	// hostFull and unsent say that nothing left: there was no connection to be had, or it closed first.
	hostFull
	unsent
	// dropped is for a repeatable request that lost a new connection at once, while its host served others.
	// Some servers turn connections away like that.
	dropped
)

func (s *sending) setback(ctx context.Context, err error) setback {
	switch {
	case ctx.Err() != nil:
		return failed
	case errors.Is(err, errHostFull):
		return hostFull
	case s.neverLeft() || s.conn == nil && errors.Is(err, net.ErrClosed):
		return unsent
	case s.repeatable && s.conn != nil && time.Since(s.sentAt) <= staleWithin && s.client.pool.noteDropped(s.conn):
		return dropped
	}
	return failed
}

func (s *sending) Read(into []byte) (int, error) { return s.body.Read(into) }

func (s *sending) Close() error {
	err := s.body.Close()
	s.end()
	return err
}

// end gives back the request's connection and its turn.
func (s *sending) end() {
	if s.ended {
		return
	}
	s.ended = true
	s.client.pool.leave(s.host, s.conn)
	s.client.inFlight.Release(s.host)
}
