package outbound

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/netutil"
)

// A receiver counts requests and connections on loopback.
type receiver struct {
	*httptest.Server
	requests, connections atomic.Int32
}

func receive(t *testing.T, client *Client, scheme string, listen func(net.Listener) net.Listener, handle func()) *receiver {
	r := &receiver{}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		r.requests.Add(1)
		handle()
		_, _ = io.WriteString(w, "done")
	}))
	r.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	if listen != nil {
		r.Listener = listen(r.Listener)
	}
	r.EnableHTTP2 = scheme == "h2"
	if scheme == "http" {
		r.Start()
	} else {
		r.StartTLS()
		client.pool.tls.RootCAs = x509.NewCertPool()
		client.pool.tls.RootCAs.AddCert(r.Certificate())
	}
	t.Cleanup(r.Close)
	t.Cleanup(client.Close)
	return r
}

func sendTo(ctx context.Context, client *Client, method, address string) error {
	request, _ := http.NewRequest(method, address, strings.NewReader("x"))
	answer, _, err := client.Send(ctx, request, false)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, answer.Body)
	_ = answer.Body.Close()
	return err
}

// sendAll sends so many requests to each address at once. Its limit only ends a test that would hang.
func sendAll(t *testing.T, client *Client, method string, each int, addresses ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var senders sync.WaitGroup
	var failures atomic.Int32
	for range each {
		for _, address := range addresses {
			senders.Go(func() {
				if err := sendTo(ctx, client, method, address); err != nil && failures.Add(1) == 1 {
					t.Errorf("a %s failed: %v", method, err)
				}
			})
		}
	}
	senders.Wait()
}

func slowly() { time.Sleep(20 * time.Millisecond) }

// A turnstile closes at once each connection past its limit.
type turnstile struct {
	net.Listener
	room chan struct{}
}

type admitted struct {
	net.Conn
	leave func()
}

func (c *admitted) Close() error { c.leave(); return c.Conn.Close() }

func (l turnstile) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.room <- struct{}{}:
			return &admitted{conn, sync.OnceFunc(func() { <-l.room })}, nil
		default:
			_ = conn.Close()
		}
	}
}

func TestAReceiverWithFewConnectionsGetsEveryRequestOnce(t *testing.T) {
	backlog := func(l net.Listener) net.Listener { return netutil.LimitListener(l, 8) }
	closing := func(l net.Listener) net.Listener { return turnstile{l, make(chan struct{}, 8)} }
	for name, c := range map[string]struct {
		scheme, method string
		listen         func(net.Listener) net.Listener
	}{
		"the rest wait in its backlog":          {"http", http.MethodPost, backlog},
		"the rest wait in its backlog, for GET": {"http", http.MethodGet, backlog},
		"the rest wait for a handshake":         {"https", http.MethodPost, backlog},
		"it closes the rest":                    {"http", http.MethodGet, closing},
		"it closes the rest in the handshake":   {"https", http.MethodPost, closing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client := Guard{}.Client()
			r := receive(t, client, c.scheme, c.listen, slowly)
			sendAll(t, client, c.method, 200, r.URL)
			if got := r.requests.Load(); got != 200 {
				t.Errorf("%d of 200 requests arrived", got)
			}
		})
	}
}

// failPast fails the test if a client ever has more connections open.
func failPast(t *testing.T, client *Client, limit int32) {
	var open atomic.Int32
	connect := client.pool.connect
	client.pool.connect = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := connect(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if now := open.Add(1); now > limit {
			t.Errorf("%d connections are open", now)
		}
		return &admitted{conn, sync.OnceFunc(func() { open.Add(-1) })}, nil
	}
}

func TestConnectionsStayUnderTheLimitAcrossHosts(t *testing.T) {
	for _, scheme := range []string{"http", "https", "h2"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			const limit = 8
			client := Guard{}.ClientOf(limit)
			failPast(t, client, limit)
			var receivers []*receiver
			var addresses []string
			for range 12 {
				r := receive(t, client, scheme, nil, func() {})
				receivers = append(receivers, r)
				addresses = append(addresses, r.URL)
			}
			sendAll(t, client, http.MethodPost, 20, addresses...)
			for _, r := range receivers {
				if got := r.requests.Load(); got != 20 {
					t.Errorf("%d of 20 requests arrived", got)
				}
			}
		})
	}
}

func TestAHostThatHangsLeavesConnectionsForOthers(t *testing.T) {
	client := Guard{}.ClientOf(16)
	reached, letGo := make(chan struct{}, 100), make(chan struct{})
	stuck := receive(t, client, "http", nil, func() { reached <- struct{}{}; <-letGo })
	var hanging sync.WaitGroup
	hanging.Go(func() { sendAll(t, client, http.MethodPost, 100, stuck.URL) })
	for range 14 {
		<-reached
	}
	sendAll(t, client, http.MethodPost, 5, receive(t, client, "http", nil, func() {}).URL)
	close(letGo)
	hanging.Wait()
}

func TestAHostThatIsDownFailsItsRequests(t *testing.T) {
	client := Guard{}.Client()
	r := receive(t, client, "http", nil, func() {})
	sendAll(t, client, http.MethodGet, 20, r.URL)
	r.Close()
	var senders sync.WaitGroup
	for range 300 {
		senders.Go(func() {
			if err := sendTo(t.Context(), client, http.MethodGet, r.URL); err == nil {
				t.Error("a request succeeded")
			}
		})
	}
	senders.Wait()
}

func expect(client *Client, method string, count int, at time.Time) {
	for range count {
		client.Expect(&url.URL{Scheme: "http", Host: "127.0.0.1"}, Repeatable(method, false), at)
	}
}

func sendAtOnce(t *testing.T, client *Client, method string, count int) {
	var senders sync.WaitGroup
	for range count {
		senders.Go(func() {
			if _, err := send(client, method, "/"); err != nil {
				t.Errorf("%s: %v", method, err)
			}
		})
	}
	senders.Wait()
}

func TestABurstFindsItsConnectionsOpenAndLeavesNoneBehind(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		synctest.Test(t, func(t *testing.T) {
			far, client := startFarServer(t, time.Hour, nil)
			at := time.Now().Add(10 * time.Second)
			expect(client, method, 200, at)
			time.Sleep(5 * time.Second)
			if got := far.dials.Load(); got != 0 {
				t.Errorf("%d connections were opened long before they were needed", got)
			}
			time.Sleep(time.Until(at))
			before := far.dials.Load()
			sendAtOnce(t, client, method, 150)
			if before != 200 || far.dials.Load() != before {
				t.Errorf("%s: %d connections were opened ahead, and %d in all", method, before, far.dials.Load())
			}
			time.Sleep(2 * crowdIdle)
			client.pool.mu.Lock()
			defer client.pool.mu.Unlock()
			if client.pool.open > keptIdle {
				t.Errorf("%s: %d connections are left", method, client.pool.open)
			}
		})
	}
}

func TestUnusedConnectionsGoEvenIfAnotherBurstIsComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := startFarServer(t, time.Hour, nil)
		expect(client, http.MethodGet, 200, time.Now().Add(time.Second))
		expect(client, http.MethodGet, 200, time.Now().Add(14*time.Second))
		time.Sleep(2*time.Second + lateBy)
		client.pool.mu.Lock()
		defer client.pool.mu.Unlock()
		if client.pool.open != 0 {
			t.Errorf("%d connections are left", client.pool.open)
		}
	})
}

func TestAFewRequestsOpenNothingAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		far, client := startFarServer(t, time.Hour, nil)
		expect(client, http.MethodGet, smallestBurst-1, time.Now().Add(time.Second))
		time.Sleep(time.Minute)
		if got := far.dials.Load(); got != 0 {
			t.Errorf("%d connections were opened", got)
		}
	})
}

func TestNoPostFailsOnASpareThatTheServerJustClosed(t *testing.T) {
	for patience := time.Second; patience < 3*time.Second; patience += 23 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			far, client := startImpatientServer(t, patience)
			at := time.Now().Add(5 * time.Second)
			expect(client, http.MethodPost, 20, at)
			// The burst is late, so that its spares are of every age.
			time.Sleep(time.Until(at) + time.Second)
			sendAtOnce(t, client, http.MethodPost, 20)
			if got := far.requests.Load(); got != 20 {
				t.Errorf("%d of 20 requests reached a server that waits %v", got, patience)
			}
		})
	}
}
