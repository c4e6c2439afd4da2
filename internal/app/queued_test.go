//go:build unix

package app_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/capacity"
	"belfry/internal/ledger"
)

// publishStuck publishes the flow "stuck", whose command lasts until the returned function is called.
func publishStuck(t *testing.T, a *app.App, trigger string) (free func()) {
	path := filepath.Join(t.TempDir(), "free")
	apptest.Publish(t, a, "stuck", "name: Stuck\ntriggers: [{id: t, overlap: allow, "+trigger+"}]\n"+
		"steps: [{id: a, command: {run: 'until test -e "+path+"; do sleep 0.05; done'}}]")
	return func() { sure(0, os.WriteFile(path, nil, 0o600))(t) }
}

func awaitQueued(t *testing.T, a *app.App, id int64, what string) (run history.Run) {
	t.Helper()
	apptest.Eventually(t, "a run is queued for "+what, func() bool {
		run, _ = a.History.Run(t.Context(), apptest.Viewer, id) // it may not exist yet
		return run.Queued && run.QueuedFor == what
	})
	if run.Status != ledger.Queued || run.StartedAt != 0 {
		t.Fatalf("it is %s, and started at %d", run.Status, run.StartedAt)
	}
	return run
}

func TestAStuckFlowLeavesRoomAndItsRunsStartWhenTheirWorkDoes(t *testing.T) {
	t.Parallel()
	apptest.Each(t, func(t *testing.T, a *app.App) {
		sure(0, a.Settings.SetCommandLimit(t.Context(), apptest.Admin, "2"))(t)
		free := publishStuck(t, a, yearly)
		apptest.Await(t, a, runNow(t, a, "stuck"), ledger.Running)
		var behind []int64
		for range 4 {
			behind = append(behind, runNow(t, a, "stuck"))
		}
		for _, id := range behind {
			awaitQueued(t, a, id, capacity.ForCommandSlot)
		}
		behind = append(behind, runNow(t, a, "stuck"))
		awaitQueued(t, a, behind[4], capacity.ForCommandSlot)

		apptest.Publish(t, a, "command", "name: Command\nsteps: [{id: a, command: {run: 'true'}}]")
		apptest.Publish(t, a, "request", newReceiver(t).calling(yearly, "/"))
		apptest.Await(t, a, runNow(t, a, "command"), ledger.Succeeded)
		apptest.Await(t, a, runNow(t, a, "request"), ledger.Succeeded)

		freedAt := a.Instant()
		free()
		for _, id := range behind {
			run := apptest.Await(t, a, id, ledger.Succeeded)
			if run.StartedAt < freedAt || ledger.At(run.Records[0].StartedAt) < freedAt || run.QueueWords() != "Was queued for a command slot" {
				t.Errorf("it started %v before there was a slot, and says %q", freedAt.Sub(run.StartedAt), run.QueueWords())
			}
		}
	}, func(c *app.Config) { c.MaxRuns = 3 })
}

func TestARunThatFindsTheServerFullSaysSo(t *testing.T) {
	t.Parallel()
	apptest.Each(t, func(t *testing.T, a *app.App) {
		r := newReceiver(t)
		apptest.Publish(t, a, "slow", r.calling(yearly, "/hang"))
		apptest.Publish(t, a, "other", r.calling(yearly, "/"))
		runNow(t, a, "slow")
		r.await(t, "/hang", 1)
		other := runNow(t, a, "other")
		awaitQueued(t, a, other, capacity.ForRoom)
		r.open()
		apptest.Await(t, a, other, ledger.Succeeded)
	}, func(c *app.Config) { c.MaxRuns = 1 })
}

func TestAPauseHoldsARunThatWaitsForASlotAndItsDelayIsTheWholeWait(t *testing.T) {
	t.Parallel()
	clock := apptest.NewClock(t, "2027-03-01T08:00:00Z")
	a := apptest.New(t, clock.Use)
	sure(0, a.Settings.SetCommandLimit(t.Context(), apptest.Admin, "1"))(t)
	free := publishStuck(t, a, "rules: [{kind: once, in: 1m}]")
	first := runNow(t, a, "stuck")
	apptest.Await(t, a, first, ledger.Running)
	clock.Advance(time.Minute)
	awaitQueued(t, a, first+1, capacity.ForCommandSlot)

	sure(0, a.Control.Pause(t.Context(), apptest.Admin, "stuck", "", control.PauseRequest{}))(t)
	free()
	apptest.Await(t, a, first, ledger.Succeeded)
	apptest.Eventually(t, "the run is put down", func() bool { return a.Health().Running == 0 })
	apptest.Await(t, a, first+1, ledger.Queued)
	clock.Advance(34 * time.Second)
	sure(0, a.Control.Resume(t.Context(), apptest.Admin, "stuck", ""))(t)
	if delay, _ := apptest.Await(t, a, first+1, ledger.Succeeded).Delay(); delay != 34_000 {
		t.Errorf("its delay is %d ms", delay)
	}
}

func TestRunsThatReadLargeAnswersAcrossAWaitAllFinishInLittleMemory(t *testing.T) {
	t.Parallel()
	answer := `[` + strings.Repeat(`{"id":1},`, 20_000) + `{"id":7}]`
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
	defer host.Close()
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "f", `name: F
steps:
- {id: a, http: {url: "`+host.URL+`"}, next: b}
- {id: b, http: {url: "`+host.URL+`"}, next: rest}
- {id: rest, wait: {for: 1s}, next: sum}
- {id: sum, set: {is: "{{ $.steps.a.body[-1].id + $.steps.b.body[-1].id }}"}}`)
		var ids []int64
		for range 5 {
			ids = append(ids, runNow(t, a, "f"))
		}
		for _, id := range ids {
			if run := apptest.Await(t, a, id); run.Status != ledger.Succeeded || string(run.Records[3].Output) != `{"is":14}` {
				t.Errorf("the run is %s: %s", run.Status, run.Reason)
			}
		}
	}, func(c *app.Config) { c.MaxMemory = 4 << 20 })
}

func TestAResumedRunBehindALockIsQueuedInEveryView(t *testing.T) {
	t.Parallel()
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "slow", "name: Slow\nlock: db\nsteps: [{id: rest, wait: {for: 1h}}]")
		resumed := runNow(t, a, "slow")
		apptest.Await(t, a, resumed, ledger.Waiting)
		sure(a.Control.CancelRun(t.Context(), apptest.Admin, resumed))(t)
		apptest.Await(t, a, resumed, ledger.Canceled)
		holder := runNow(t, a, "slow")
		apptest.Await(t, a, holder, ledger.Waiting)
		if run := sure(a.Control.ResumeRun(t.Context(), apptest.Admin, resumed))(t); run.Status != ledger.Queued {
			t.Errorf("the resume answers %s", run.Status)
		}

		metrics := sure(a.History.Metrics(t.Context(), apptest.Viewer))(t)
		marked := map[string]int64{}
		for _, mark := range sure(a.History.Timeline(t.Context(), apptest.Viewer, history.TimelineQuery{}))(t).Rows[0].Marks {
			marked[mark.Kind] += mark.Count
		}
		for status, id := range map[ledger.Status]int64{ledger.Queued: resumed, ledger.Waiting: holder} {
			listed := sure(a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Status: string(status)}))(t).Runs
			if len(listed) != 1 || listed[0].ID != id || listed[0].Status != status {
				t.Errorf("the %s runs are %+v", status, listed)
			}
			if metrics.Unfinished[status] != 1 || marked[string(status)] != 1 {
				t.Errorf("the metrics have %d %s, and the timeline %d", metrics.Unfinished[status], status, marked[string(status)])
			}
		}

		sure(a.Control.CancelRun(t.Context(), apptest.Admin, holder))(t)
		apptest.Await(t, a, resumed, ledger.Waiting)
	})
}

func TestARunBehindAnotherOfItsTriggerSaysSo(t *testing.T) {
	t.Parallel()
	clock := apptest.NewClock(t, "2027-03-01T08:00:30Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "slow", "name: Slow\ntriggers: [{id: t, overlap: queue, rules: [{kind: minutes}]}]\nsteps: [{id: rest, wait: {for: 1h}}]")
	clock.Advance(30 * time.Second)
	first := latestRow(t, a, "slow", ledger.Waiting)
	clock.Advance(time.Minute)
	awaitQueued(t, a, first.ID+1, "the end of the run before it")
}
