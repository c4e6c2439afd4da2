//go:build linux

package crashtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/remote/sshtest"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// A hostSite is a site whose flow job runs on a real host. Each run notes its id there, and ends with 3 once there is a file named go.
type hostSite struct {
	*site
	host *sshtest.Server
}

const remoteJob = `
name: Job
triggers: [{id: t, overlap: allow, rules: [{kind: once, at: "2199-01-01T00:00"}]}]
steps:
  - id: job
    command:
      host: box
      run: echo $BELFRY_RUN_ID >>ran; echo begun; until [ -e go ]; do sleep 0.2; done; echo ended; exit 3`

func newHostSite(t *testing.T, options store.Options) *hostSite {
	host := sshtest.Start(t, sshtest.Options{})
	// Only an app that has been started has the secret key.
	keyed, err := app.Start(t.Context(), app.Config{DataDir: options.Dir, DatabaseURL: options.URL})
	if err != nil {
		t.Fatal(err)
	}
	saved := keyed.Settings.SaveConnection(t.Context(), apptest.Admin, settings.ConnectionChange{Name: "box", Kind: "ssh", Values: host.Settings()})
	if err := errors.Join(saved, keyed.Close()); err != nil {
		t.Fatal(err)
	}
	s := &hostSite{site: newSite(t, options), host: host}
	apptest.Publish(t, s.admin, "job", remoteJob)
	return s
}

func (s *hostSite) start() int64 {
	run, err := s.admin.Control.RunNow(s.t.Context(), apptest.Admin, "job", control.RunRequest{})
	s.must(err)
	return run.ID
}

func (s *hostSite) run(id int64) history.Run {
	run, err := s.admin.History.Run(s.t.Context(), apptest.Admin, id)
	s.must(err)
	return run
}

func (s *hostSite) awaitFollowed(id int64, replica string) {
	s.t.Helper()
	apptest.Eventually(s.t, replica+" follows the job", func() bool {
		run := s.run(id)
		return run.Status == ledger.Running && run.RanOn == replica && len(run.Records) == 1 && run.Records[0].Log == "begun\n"
	})
}

func (s *hostSite) open() { s.must(os.WriteFile(filepath.Join(s.host.Home, "go"), nil, 0o600)) }

func (s *hostSite) ran() []string {
	ran, _ := os.ReadFile(filepath.Join(s.host.Home, "ran"))
	return strings.Fields(string(ran))
}

// expectEnded checks that each run had its one job, and has that job's own result.
func (s *hostSite) expectEnded(ids ...int64) {
	s.t.Helper()
	for _, id := range ids {
		run := apptest.Await(s.t, s.admin, id)
		if run.Reason != "job: exit code 3 (ended)" || len(run.Records) != 1 || run.Records[0].Log != "begun\nended\n" {
			s.t.Errorf("run %d is %s (%s), with %d records", id, run.Status, run.Reason, len(run.Records))
		}
		if !slices.Contains(s.ran(), fmt.Sprint(id)) {
			s.t.Errorf("run %d never reached the host", id)
		}
	}
	if ran := s.ran(); len(ran) != len(ids) {
		s.t.Errorf("%d runs started the jobs %v", len(ids), ran)
	}
	s.expectClean()
}

func (s *hostSite) expectClean() {
	s.t.Helper()
	apptest.Eventually(s.t, "the host is clean", func() bool { return len(s.host.Files())+len(s.host.Processes()) == 0 })
}

func (s *server) stop(t *testing.T) {
	t.Helper()
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := s.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestARemoteJobOutlivesAnyNumberOfKillsAndAStop(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	id := s.start()
	// A run that was merely in flight at so many crashes would be set aside.
	for i := range 4 {
		name := fmt.Sprint("life-", i)
		running := s.serve("--replica-name", name)
		s.awaitFollowed(id, name)
		running.kill()
	}
	// The stop does not wait for the job, or it would take this long.
	running := s.serve("--replica-name", "last", "--stop-grace", "1h")
	s.awaitFollowed(id, "last")
	running.stop(t)
	s.open()
	apptest.Eventually(t, "the job has ended alone", func() bool { return len(s.host.Processes()) == 0 })
	s.serve()
	s.expectEnded(id)
}

func TestARemoteJobKeepsItsLockThroughKills(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	apptest.Publish(t, s.admin, "job", "lock: db"+remoteJob)
	first := s.start()
	second := s.start()
	for i := range 3 {
		name := fmt.Sprint("life-", i)
		running := s.serve("--replica-name", name)
		s.awaitFollowed(first, name)
		if waiting := s.run(second); waiting.Status != ledger.Queued || waiting.QueuedBehind != first {
			t.Fatalf("in %s the second run is %s, behind %d", name, waiting.Status, waiting.QueuedBehind)
		}
		running.kill()
	}
	s.serve()
	s.open()
	s.expectEnded(first, second)
	if s.run(second).StartedAt < s.run(first).FinishedAt {
		t.Error("the second run began before the first had ended")
	}
}

func TestKillsAmidRemoteStartsAndEndsDoubleAndLoseNothing(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	var ids []int64
	for range 40 {
		ids = append(ids, s.start())
	}
	killWhen := func(what string, happened func() bool) {
		running := s.serve()
		apptest.Eventually(t, what, happened)
		running.kill()
	}
	killWhen("some are staged", func() bool { return len(s.host.Files()) >= 5 })
	killWhen("some have begun", func() bool { return len(s.ran()) >= 5 })
	s.open()
	killWhen("some are removed", func() bool { return len(s.ran()) == len(ids) && len(s.host.Files()) < len(ids)-5 })
	s.serve()
	s.expectEnded(ids...)
}

func TestACancelWhileNoServerIsUpEndsTheRemoteJob(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	id := s.start()
	running := s.serve("--replica-name", "a")
	s.awaitFollowed(id, "a")
	running.kill()
	running = s.serve("--replica-name", "b")
	s.awaitFollowed(id, "b")
	running.stop(t)
	// That holds a run which has been through a crash, but must not hold its cancel.
	s.must(s.admin.Control.PauseAll(t.Context(), apptest.Admin, control.PauseRequest{}))
	_, err := s.admin.Control.CancelRun(t.Context(), apptest.Admin, id)
	s.must(err)
	s.serve()
	if run := apptest.Await(t, s.admin, id); run.Status != ledger.Canceled || run.Records[0].Log != "begun\n" {
		t.Errorf("it is %s (%s)", run.Status, run.Reason)
	}
	s.expectClean()
}

func TestARemoteJobPassesFromAKilledAndAFrozenReplicaToAnother(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir(), URL: storetest.StartPostgres(t).NewDatabase(t)})
	id := s.start()
	a := s.replica("a")
	s.awaitFollowed(id, "a")
	a.kill()
	b := s.replica("b")
	s.awaitFollowed(id, "b")
	s.replica("c")
	s.must(b.Process.Signal(syscall.SIGSTOP))
	s.awaitFollowed(id, "c")
	// When it wakes, it must let go of the job, and not end it.
	woken := ledger.At(time.Now())
	s.must(b.Process.Signal(syscall.SIGCONT))
	apptest.Eventually(t, "b has joined again", func() bool {
		replicas, _ := s.store.Read(t.Context()).Replicas()
		return slices.ContainsFunc(replicas, func(r *store.Replica) bool { return r.Name == "b" && r.SeenAt > woken.Add(time.Second) })
	})
	s.open()
	s.expectEnded(id)
}
