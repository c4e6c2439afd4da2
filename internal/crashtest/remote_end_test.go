//go:build linux

package crashtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// gatedJob is a step that notes its run and item on the host, and ends once there is a file named go.
const gatedJob = `command: {host: box, env: {ITEM: "%s"}, run: 'echo $BELFRY_RUN_ID$ITEM >>ran; until [ -e go ]; do sleep 0.2; done'}`

func (s *hostSite) publishAndStart(slug, rest string) int64 {
	apptest.Publish(s.t, s.admin, slug, "name: Job\n"+rest)
	run, err := s.admin.Control.RunNow(s.t.Context(), apptest.Admin, slug, control.RunRequest{})
	s.must(err)
	return run.ID
}

func (s *hostSite) awaitJobs(count int) {
	s.t.Helper()
	apptest.Eventually(s.t, fmt.Sprint(count, " jobs have begun"), func() bool { return len(s.ran()) >= count })
}

func (s *hostSite) cancel(id int64) {
	_, err := s.admin.Control.CancelRun(s.t.Context(), apptest.Admin, id)
	s.must(err)
}

func TestACancelReachesAHostThatComesBackAfterACrash(t *testing.T) {
	t.Parallel()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		s := newHostSite(t, options)
		id := s.start()
		running := s.serve("--replica-name", "a")
		s.awaitFollowed(id, "a")
		s.host.Down()
		s.cancel(id)
		if run := apptest.Await(t, s.admin, id, ledger.Canceled); !strings.Contains(run.Records[0].Error, "box has not confirmed that the command ended") {
			t.Errorf("its step says %q", run.Records[0].Error)
		}
		running.kill()
		s.serve()
		s.host.Up()
		s.expectClean()
		apptest.Eventually(t, "the job is forgotten", func() bool {
			names, err := s.store.Read(t.Context()).ConnectionsWithRemovals()
			return err == nil && len(names) == 0
		})
	})
}

func TestARunEndsWhenItsRemoteJobDid(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	id := s.start()
	running := s.serve("--replica-name", "a")
	s.awaitFollowed(id, "a")
	running.kill()
	s.open()
	apptest.Eventually(t, "the job has ended alone", func() bool { return len(s.host.Processes()) == 0 })
	// An end before the start counts as at the start, so the test need not wait for time to pass.
	ends, _ := filepath.Glob(s.host.Temp + "/*/end.*")
	s.must(os.Chtimes(ends[0], time.Time{}, time.Now().Add(-time.Hour)))
	s.serve()
	s.expectEnded(id)
	run := s.run(id)
	if job := run.Records[0]; !job.FinishedAt.Equal(job.StartedAt) || run.FinishedAt != ledger.At(job.FinishedAt) {
		t.Errorf("the run ended at %v, and its step took from %v to %v", run.FinishedAt.Time(), job.StartedAt, job.FinishedAt)
	}
}

func TestParallelRemoteItemsRunOnceAndKeepTheirLockThroughKills(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	first := s.publishAndStart("first", `lock: db
steps: [{id: a, for_each: "[1, 2, 3, 4, 5]", parallel: 3, `+fmt.Sprintf(gatedJob, "-{{ $.item }}")+`}]`)
	running := s.serve()
	s.awaitJobs(3)
	second := s.publishAndStart("second", "lock: db\nsteps: [{id: a, "+fmt.Sprintf(gatedJob, "")+"}]")
	for i := range 5 {
		running.kill()
		name := fmt.Sprint("life-", i)
		running = s.serve("--replica-name", name)
		apptest.Eventually(t, "the run is picked up", func() bool { return s.run(first).RanOn == name })
	}
	s.open()
	apptest.Await(t, s.admin, first, ledger.Succeeded)
	apptest.Await(t, s.admin, second, ledger.Succeeded)
	if ran := s.ran(); len(ran) != 6 || ran[5] != fmt.Sprint(second) {
		t.Errorf("the jobs were %v", ran)
	}
	s.expectClean()
}

// startSuspect starts a run with a remote job, and beside it a request that never ends and so is in flight at every crash.
func (s *hostSite) startSuspect(slug, lock string) int64 {
	s.mu.Lock()
	s.onRequest = func(int) { <-s.t.Context().Done() }
	s.mu.Unlock()
	return s.publishAndStart(slug, fmt.Sprintf(`lock: %s
steps:
  - {id: fork, set: {}, next: [job, call]}
  - {id: job, %s}
  - {id: call, idempotent: true, timeout: 1h, http: {url: %q}}`, lock, fmt.Sprintf(gatedJob, ""), s.target))
}

// crashAmid kills a server once so many requests have come in all, and so many jobs have begun.
func (s *hostSite) crashAmid(requests, jobs int) {
	running := s.serve()
	apptest.Eventually(s.t, "the requests are in flight", func() bool { return s.count() >= requests })
	s.awaitJobs(jobs)
	running.kill()
}

func TestARunIsSetAsideOnlyOnceItsRemoteJobIsOver(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	id := s.startSuspect("suspect", "db")
	for crash := range 3 {
		s.crashAmid(crash+1, 1)
	}
	s.serve("--replica-name", "last")
	apptest.Eventually(t, "the run is dealt with", func() bool { return s.run(id).RanOn == "last" || s.run(id).Finished() })
	if run := s.run(id); run.Finished() {
		t.Fatalf("it has given up its lock while its job goes on: %s", run.Reason)
	}
	s.open()
	run := apptest.Await(t, s.admin, id, ledger.Interrupted)
	if !strings.HasPrefix(run.Reason, "Set aside") || run.Records[1].Status != "succeeded" || s.count() != 3 || len(s.ran()) != 1 {
		t.Errorf("%s; its job is %s, after %d requests and the jobs %v", run.Reason, run.Records[1].Status, s.count(), s.ran())
	}
	s.expectClean()
}

func TestASuspectNeedNotWaitForItsTurnToBeCanceled(t *testing.T) {
	t.Parallel()
	s := newHostSite(t, store.Options{Dir: t.TempDir()})
	waiting := s.startSuspect("one", "a")
	other := s.startSuspect("two", "b")
	s.crashAmid(2, 2)
	s.crashAmid(4, 2)
	s.serve("--replica-name", "last")
	apptest.Eventually(t, "one has its turn", func() bool { return s.run(waiting).RanOn == "last" || s.run(other).RanOn == "last" })
	if s.run(waiting).RanOn == "last" {
		waiting = other
	}
	s.cancel(waiting)
	apptest.Await(t, s.admin, waiting, ledger.Canceled)
	apptest.Eventually(t, "its job is removed", func() bool { return len(s.host.Files()) == 1 })
}
