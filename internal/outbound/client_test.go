package outbound

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const oneWay = 20 * time.Millisecond

// A farServer is a real HTTP server behind a proxy that delays all that passes, the closing of a
// connection too. Its pipes are in memory, so that time can be simulated.
type farServer struct {
	accepted chan net.Conn
	dials    atomic.Int32
	requests atomic.Int32
}

func (s *farServer) Accept() (net.Conn, error) {
	if conn, open := <-s.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (s *farServer) Close() error   { close(s.accepted); return nil }
func (s *farServer) Addr() net.Addr { return &net.TCPAddr{} }

func (s *farServer) dial(context.Context, string, string) (net.Conn, error) {
	s.dials.Add(1)
	client, nearSide := net.Pipe()
	farSide, server := net.Pipe()
	go relay(farSide, nearSide)
	go relay(nearSide, farSide)
	s.accepted <- server
	return client, nil
}

func relay(to, from net.Conn) {
	for {
		data := make([]byte, 4096)
		n, err := from.Read(data)
		time.Sleep(oneWay)
		if err != nil {
			_ = to.Close()
			return
		}
		_, _ = to.Write(data[:n])
	}
}

func startFarServer(t *testing.T, keepAlive time.Duration, handle func()) (*farServer, *Client) {
	return serveFar(t, &http.Server{IdleTimeout: keepAlive}, handle)
}

// startImpatientServer closes a new connection that brings no request in time.
func startImpatientServer(t *testing.T, patience time.Duration) (*farServer, *Client) {
	return serveFar(t, &http.Server{ReadHeaderTimeout: patience}, nil)
}

func serveFar(t *testing.T, server *http.Server, handle func()) (*farServer, *Client) {
	far := &farServer{accepted: make(chan net.Conn)}
	server.Handler = http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		far.requests.Add(1)
		if request.URL.Path == "/special" {
			handle()
		}
	})
	go func() { _ = server.Serve(far) }()
	client := Guard{}.Client()
	client.pool.connect = far.dial
	t.Cleanup(func() {
		client.Close()
		_ = server.Close()
		time.Sleep(time.Minute)
	})
	return far, client
}

func send(client *Client, method, path string) (resent int, err error) {
	request, _ := http.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader("x"))
	request.Header.Set("Idempotency-Key", "k")
	answer, resent, err := client.Send(context.Background(), request, false)
	if err == nil {
		err = answer.Body.Close()
	}
	return resent, err
}

func TestNoRequestFailsOnAConnectionThatTheServerJustClosed(t *testing.T) {
	for _, keepAlive := range []time.Duration{300 * time.Millisecond, time.Second, 5 * time.Second, 75 * time.Second} {
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			synctest.Test(t, func(t *testing.T) {
				far, client := startFarServer(t, keepAlive, nil)
				var sent int32
				resends := 0
				for pause := keepAlive - 3*oneWay; pause < keepAlive+oneWay; pause += 3 * time.Millisecond {
					resent, err := send(client, method, "/")
					if err != nil {
						t.Errorf("%s, %v after the last, with a limit of %v: %v", method, pause, keepAlive, err)
					}
					sent++
					resends += resent
					time.Sleep(pause)
				}
				if far.requests.Load() != sent || (resends > 0) != (method == http.MethodGet) {
					t.Errorf("%s: %d of %d arrived, and %d were sent again", method, far.requests.Load(), sent, resends)
				}
			})
		}
	}
}

func TestABurstSharesItsConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		far, client := startFarServer(t, 5*time.Second, nil)
		var senders sync.WaitGroup
		for range 10 {
			senders.Go(func() {
				for range 50 {
					if _, err := send(client, http.MethodPost, "/"); err != nil {
						t.Error(err)
					}
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		senders.Wait()
		if far.dials.Load() != 10 {
			t.Errorf("500 requests took %d connections", far.dials.Load())
		}
	})
}

func TestAGetIsNotSentAgainOnceTheServerHasWorkedOnIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		far, client := startFarServer(t, time.Minute, func() {
			time.Sleep(10 * time.Second)
			panic(http.ErrAbortHandler)
		})
		_, _ = send(client, http.MethodGet, "/")
		_, err := send(client, http.MethodGet, "/special")
		if !errors.Is(err, errBrokeLater) || far.requests.Load() != 2 {
			t.Errorf("%v, after %d requests", err, far.requests.Load())
		}
	})
}

func TestOnlyAppsScriptsOwn302CountsAsDone(t *testing.T) {
	from := &url.URL{Scheme: "https", Host: "script.google.com"}
	for location, lost := range map[string]bool{"https://script.googleusercontent.com/macros/echo": false, "https://accounts.google.com/": true} {
		redirect, err := RedirectOf(from, &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {location}}})
		if err != nil || redirect.Loses(http.MethodPost) != lost {
			t.Errorf("%s: %v, %v", location, redirect, err)
		}
	}
}
