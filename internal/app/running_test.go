package app_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// A receiver counts requests by path. Those to /hang wait for open.
type receiver struct {
	*httptest.Server
	hits   sync.Map
	opened chan struct{}
	open   func()
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{opened: make(chan struct{})}
	r.open = sync.OnceFunc(func() { close(r.opened) })
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		r.counter(request.URL.Path).Add(1)
		if request.URL.Path == "/hang" {
			select {
			case <-r.opened:
			case <-request.Context().Done():
			}
		}
	}))
	t.Cleanup(func() { r.open(); r.Close() })
	return r
}

func (r *receiver) counter(path string) *atomic.Int64 {
	counter, _ := r.hits.LoadOrStore(path, new(atomic.Int64))
	return counter.(*atomic.Int64)
}

func (r *receiver) await(t *testing.T, path string, hits int64) {
	t.Helper()
	apptest.Eventually(t, fmt.Sprint(path, " is called ", hits, " times"), func() bool { return r.counter(path).Load() >= hits })
}

// calling is a flow that calls each path in turn.
func (r *receiver) calling(trigger string, paths ...string) string {
	document := "name: Calls\ntriggers: [{id: t, " + trigger + "}]\nsteps:\n"
	for i, path := range paths {
		document += fmt.Sprintf("- {id: s%d, timeout: 10m, http: {url: '%s%s'}", i, r.URL, path)
		if i+1 < len(paths) {
			document += fmt.Sprintf(", next: [s%d]", i+1)
		}
		document += "}\n"
	}
	return document
}

const yearly = `rules: [{kind: cron, expr: "@yearly"}]`

func runNow(t *testing.T, a *app.App, slug string) int64 {
	t.Helper()
	run, err := a.Control.RunNow(t.Context(), apptest.Editor, slug, control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return run.ID
}

func TestCancelResumeAndRerun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		r := newReceiver(t)
		apptest.Publish(t, a, "f", r.calling(yearly, "/first", "/hang", "/last"))
		id := runNow(t, a, "f")
		r.await(t, "/hang", 1)
		if _, err := a.Control.CancelRun(t.Context(), apptest.Editor, id); err != nil {
			t.Fatal(err)
		}
		original := apptest.Await(t, a, id)
		if original.Status != ledger.Canceled || !strings.Contains(original.Reason, apptest.Editor.Name) {
			t.Fatalf("after canceling: %s, %q", original.Status, original.Reason)
		}
		r.open()
		if _, err := a.Control.ResumeRun(t.Context(), apptest.Editor, id); err != nil {
			t.Fatal(err)
		}
		if run := apptest.Await(t, a, id); run.Status != ledger.Succeeded || r.counter("/first").Load() != 1 || r.counter("/last").Load() != 1 {
			t.Fatalf("after resuming: %s, with %d calls to the first step", run.Status, r.counter("/first").Load())
		}
		apptest.Publish(t, a, "f", r.calling(yearly, "/newer"))
		again, err := a.Control.Rerun(t.Context(), apptest.Editor, id)
		if err != nil {
			t.Fatal(err)
		}
		if again = apptest.Await(t, a, again.ID); again.Version != 1 || again.ScheduledAt != original.ScheduledAt || r.counter("/first").Load() != 2 {
			t.Fatalf("the rerun is %+v", again.Row)
		}
	})
}

func TestAStopLetsTheStepFinishAndTheRunGoesOnAfterIt(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		r := newReceiver(t)
		same := func(c *app.Config) { c.DataDir, c.DatabaseURL, c.StopGrace = options.Dir, options.URL, time.Minute }
		a := apptest.New(t, same)
		apptest.Publish(t, a, "f", r.calling(yearly, "/hang", "/last"))
		id := runNow(t, a, "f")
		r.await(t, "/hang", 1)
		closed := make(chan error)
		go func() { closed <- a.Close() }()
		apptest.Eventually(t, "it is stopping", func() bool { return !a.Health().Turning })
		r.open()
		if err := <-closed; err != nil || r.counter("/last").Load() != 0 {
			t.Fatalf("closing: %v, with %d calls to the next step", err, r.counter("/last").Load())
		}
		run := apptest.Await(t, apptest.New(t, same), id)
		if run.Status != ledger.Succeeded || r.counter("/hang").Load() != 1 || r.counter("/last").Load() != 1 {
			t.Fatalf("after the restart: %s, %q", run.Status, run.Reason)
		}
	})
}

func TestAStepThatOutlastsAStopIsInterrupted(t *testing.T) {
	r, dir := newReceiver(t), t.TempDir()
	same := func(c *app.Config) { c.DataDir, c.StopGrace = dir, time.Millisecond }
	a := apptest.New(t, same)
	apptest.Publish(t, a, "f", r.calling(yearly, "/hang"))
	id := runNow(t, a, "f")
	r.await(t, "/hang", 1)
	_ = a.Close()
	if run := apptest.Await(t, apptest.New(t, same), id); run.Status != ledger.Interrupted || r.counter("/hang").Load() != 1 {
		t.Fatalf("%s after %d calls", run.Status, r.counter("/hang").Load())
	}
}

// thousandAtOnce is a trigger that starts a thousand runs when the clock has moved a thousand seconds.
const thousandAtOnce = "rules: [{kind: seconds}], overlap: allow, grace: 1h, max_runs: 1000"

func TestAThousandHangingRunsHoldUpNoOther(t *testing.T) {
	r, clock := newReceiver(t), apptest.NewClock(t, "2027-03-01T08:00:00Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "slow", r.calling(thousandAtOnce, "/hang"))
	apptest.Publish(t, a, "quick", r.calling("rules: [{kind: once, in: 1000s}]", "/quick"))
	clock.Advance(1000 * time.Second)
	r.await(t, "/quick", 1)
	r.await(t, "/hang", 1000)
}

func TestWaitingRunsHoldNoGoroutinesAndSurviveARestart(t *testing.T) {
	r, dir, clock := newReceiver(t), t.TempDir(), apptest.NewClock(t, "2027-03-01T08:00:00Z")
	same := func(c *app.Config) { c.DataDir = dir }
	a := apptest.New(t, same, clock.Use)
	apptest.Publish(t, a, "f", "name: Waits\ntriggers: [{id: t, "+thousandAtOnce+"}]\n"+
		"steps: [{id: nap, wait: {for: 1h}, next: [call]}, {id: call, http: {url: '"+r.URL+"/after'}}]")
	idle := runtime.NumGoroutine()
	clock.Advance(1000 * time.Second)
	apptest.Await(t, a, 1000, ledger.Waiting)
	apptest.Eventually(t, "no run is in hand", func() bool { return a.Health().Running == 0 && runtime.NumGoroutine() < idle+20 })
	_ = a.Close()
	apptest.New(t, same, clock.Use)
	if early := r.counter("/after").Load(); early != 0 {
		t.Fatalf("%d runs went on early", early)
	}
	clock.Advance(time.Hour)
	r.await(t, "/after", 1000)
}

func TestRunsBeyondTheServersCapacityWaitTheirTurn(t *testing.T) {
	r := newReceiver(t)
	a := apptest.New(t, func(c *app.Config) { c.MaxRuns = 1 })
	apptest.Publish(t, a, "f", r.calling(yearly, "/hang"))
	first, second := runNow(t, a, "f"), runNow(t, a, "f")
	apptest.Await(t, a, first, ledger.Running)
	if run, _ := a.History.Run(t.Context(), apptest.Viewer, second); run.Status != ledger.Queued {
		t.Fatalf("the second run is %s", run.Status)
	}
	r.open()
	apptest.Await(t, a, second, ledger.Succeeded)
}

func TestALockedDatabaseLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	r, dir, clock := newReceiver(t), t.TempDir(), apptest.NewClock(t, "2027-03-01T08:00:00Z")
	a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir = dir })
	apptest.Publish(t, a, "going", r.calling(yearly, "/hang"))
	apptest.Publish(t, a, "due", r.calling("rules: [{kind: once, in: 1m}]", "/due"))
	going := runNow(t, a, "going")
	r.await(t, "/hang", 1)

	other, err := sql.Open("sqlite", "file:"+filepath.Join(dir, store.FileName)+"?_txlock=immediate&_pragma=busy_timeout(5000)")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = other.Close() }()
	lock, err := other.BeginTx(context.Background(), nil)
	if err != nil {
		t.Fatal(err)
	}
	r.open()
	clock.Advance(time.Minute)
	apptest.Eventually(t, "trouble is reported", func() bool { return strings.Contains(a.Health().Trouble, "locked") })
	if r.counter("/due").Load() != 0 {
		t.Fatal("a run acted before it was on disk")
	}
	_ = lock.Rollback()

	apptest.Await(t, a, going, ledger.Succeeded)
	apptest.Await(t, a, going+1, ledger.Succeeded)
	apptest.Eventually(t, "the trouble is over", func() bool { return a.Health().Trouble == "" })
	if due, hang := r.counter("/due").Load(), r.counter("/hang").Load(); due != 1 || hang != 1 {
		t.Errorf("%d and %d calls", due, hang)
	}
}

func TestAWebReplicaLeavesRunsToWorkers(t *testing.T) {
	r, url, dir := newReceiver(t), storetest.PostgresURL(t), t.TempDir()
	replica := func(role app.ServerRole) *app.App {
		return apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL, c.Role, c.Name = dir, url, role, string(role) })
	}
	web := replica(app.RoleWeb)
	apptest.Publish(t, web, "f", r.calling(yearly, "/hang"))
	id := runNow(t, web, "f")
	replica(app.RoleWorker)
	r.await(t, "/hang", 1)
	if _, err := web.Control.CancelRun(t.Context(), apptest.Editor, id); err != nil {
		t.Fatal(err)
	}
	if run := apptest.Await(t, web, id); run.Status != ledger.Canceled || run.RanOn != "worker" {
		t.Errorf("%s on %q", run.Status, run.RanOn)
	}
}
