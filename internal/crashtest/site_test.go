//go:build linux

package crashtest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "belfry-crashtest")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "belfry")
	if output, err := exec.Command("go", "build", "-o", binary, "belfry/cmd/belfry").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

// A site is flows on one database, the servers that fire them, and the receiver that they call.
// Flows with an odd number have an idempotent step.
type site struct {
	t       *testing.T
	options store.Options
	admin   *app.App
	store   *store.Store
	flows   []int64
	period  time.Duration
	target  string
	// connections counts those that the receiver has accepted.
	connections atomic.Int64

	mu       sync.Mutex
	arrivals map[occasion][]arrival
	received int
	// onRequest may act on, or hold up, the request with this number.
	onRequest func(number int)
}

type occasion struct {
	flow    int
	planned ledger.Millis
}

type arrival struct {
	at  time.Time
	key string
}

func newSite(t *testing.T, options store.Options) *site {
	s := &site{t: t, options: options, store: storetest.Open(t, options), arrivals: map[occasion][]arrival{}}
	receiver := httptest.NewUnstartedServer(http.HandlerFunc(s.receive))
	receiver.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	receiver.Start()
	t.Cleanup(receiver.Close)
	var err error
	if s.admin, err = app.Open(t.Context(), app.Config{DataDir: options.Dir, DatabaseURL: options.URL}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.admin.Close() })
	s.target = receiver.URL
	return s
}

func (s *site) receive(_ http.ResponseWriter, request *http.Request) {
	flow, _ := strconv.Atoi(request.URL.Query().Get("flow"))
	planned, _ := time.Parse(time.RFC3339, request.URL.Query().Get("at"))
	key := occasion{flow, ledger.At(planned)}
	s.mu.Lock()
	s.arrivals[key] = append(s.arrivals[key], arrival{time.Now(), request.Header.Get("Idempotency-Key")})
	s.received++
	number, act := s.received, s.onRequest
	s.mu.Unlock()
	if act != nil {
		act(number)
	}
}

func (s *site) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received
}

func (s *site) awaitMore(requests int) {
	s.t.Helper()
	goal := s.count() + requests
	apptest.Eventually(s.t, "more requests arrive", func() bool { return s.count() >= goal })
}

// publish makes flows that fire together every period. They are paused until the test resumes them.
func (s *site) publish(flows int, period time.Duration) {
	s.period = period
	s.must(s.admin.Control.PauseAll(s.t.Context(), apptest.Admin, control.PauseRequest{}))
	for i := range flows {
		slug := fmt.Sprint("f", i)
		apptest.Publish(s.t, s.admin, slug, fmt.Sprintf(`
name: Flow
triggers: [{id: t, overlap: allow, grace: 10m, rules: [{kind: seconds, every: %d}]}]
steps: [{id: call, idempotent: %t, timeout: 5m, http: {url: "%s/?flow=%d&at={{ $.fire.scheduledAt }}"}}]`,
			int(period.Seconds()), i%2 == 1, s.target, i))
		published, err := s.admin.Flows.Flow(s.t.Context(), apptest.Admin, slug)
		s.must(err)
		s.flows = append(s.flows, published.ID)
	}
}

func (s *site) resume() { s.must(s.admin.Control.ResumeAll(s.t.Context(), apptest.Admin)) }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

type server struct {
	*exec.Cmd
	url string
}

func (s *site) serve(flags ...string) *server {
	s.t.Helper()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.must(probe.Close())
	flags = append([]string{"serve", "--listen", probe.Addr().String(), "--data", s.options.Dir, "--db", s.options.URL}, flags...)
	started := &server{exec.Command(binary, flags...), "http://" + probe.Addr().String()}
	started.Stderr, started.SysProcAttr = s.t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.must(started.Start())
	s.t.Cleanup(started.kill)
	started.awaitHealth(s.t, http.StatusOK)
	return started
}

func (s *server) kill() {
	_ = s.Process.Kill()
	_ = s.Wait()
}

func (s *server) awaitHealth(t *testing.T, status int) (body []byte) {
	t.Helper()
	apptest.Eventually(t, fmt.Sprint("/healthz is ", status), func() bool {
		response, err := http.Get(s.url + "/healthz")
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		body, _ = io.ReadAll(response.Body)
		return response.StatusCode == status
	})
	return body
}

// ledger is each flow's rows.
func (s *site) ledger() (rows [][]*store.Run) {
	r := s.store.Read(s.t.Context())
	triggers, err := r.Triggers(s.flows...)
	s.must(err)
	for _, trigger := range triggers {
		own, err := r.PlannedAfter(trigger, 1)
		s.must(err)
		rows = append(rows, own)
	}
	return rows
}

// settle ends the schedules, waits for the runs, and checks the ledger against the receiver.
// It returns how many rows have each status.
func (s *site) settle() map[ledger.Status]int {
	s.t.Helper()
	for i := range s.flows {
		apptest.Publish(s.t, s.admin, fmt.Sprint("f", i), "name: Over\nsteps: [{id: s, set: {a: b}}]")
	}
	var recorded [][]*store.Run
	var statuses map[ledger.Status]int
	apptest.Eventually(s.t, "all runs have ended", func() bool {
		recorded, statuses = s.ledger(), map[ledger.Status]int{}
		for _, rows := range recorded {
			for _, row := range rows {
				statuses[row.Status]++
			}
		}
		return statuses[ledger.Queued]+statuses[ledger.Running]+statuses[ledger.Waiting] == 0
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for flow, rows := range recorded {
		for i, row := range rows {
			if i > 0 && row.PlannedAt != rows[i-1].LastPlannedAt.Add(s.period) || row.LastPlannedAt != row.PlannedAt.Add(time.Duration(row.Count-1)*s.period) {
				s.t.Errorf("flow %d: the ledger has a hole or a double at %v", flow, row.PlannedAt.Time())
			}
			s.check(flow, row)
		}
	}
	for left := range s.arrivals {
		s.t.Errorf("flow %d was called for %v, which has no run", left.flow, left.planned.Time())
	}
	s.t.Logf("the ledger has %v", statuses)
	return statuses
}

func (s *site) check(flow int, row *store.Run) {
	if row.Cause == ledger.CausePaused {
		return
	}
	key, idempotent := occasion{flow, row.PlannedAt}, flow%2 == 1
	arrivals := s.arrivals[key]
	delete(s.arrivals, key)
	switch {
	case row.Status == ledger.Succeeded && len(arrivals) == 1:
	case row.Status == ledger.Succeeded && len(arrivals) > 1 && idempotent:
	case row.Status == ledger.Interrupted && len(arrivals) <= 1 && !idempotent:
	default:
		s.t.Errorf("flow %d at %v is %s (%s) and arrived %d times", flow, row.PlannedAt.Time(), row.Status, row.Reason, len(arrivals))
	}
	for _, a := range arrivals {
		if a.at.Before(row.PlannedAt.Time()) || a.key != arrivals[0].key {
			s.t.Errorf("flow %d at %v arrived early or with another key: %+v", flow, row.PlannedAt.Time(), arrivals)
		}
	}
}
