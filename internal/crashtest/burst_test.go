//go:build linux

package crashtest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

var burstRequests = flag.Int("requests", 1500, "how many requests the bursts that are killed have")

// A burst is flows that fire together once, and each send some POSTs in a row. To the receiver, each step is a flow of its own.
type burst struct {
	*site
	runs, steps int
}

func newBurst(t *testing.T, options store.Options, runs, steps int, stepFields string) *burst {
	b := &burst{site: newSite(t, options), runs: runs, steps: steps}
	b.period = time.Duration(1+runs/3000) * time.Second
	b.must(b.admin.Control.PauseAll(t.Context(), apptest.Admin, control.PauseRequest{}))
	for first := 0; first < runs; first += 1000 {
		request := authoring.ApplyRequest{Publish: true}
		for i := first; i < min(first+1000, runs); i++ {
			request.Files = append(request.Files, authoring.FlowFile{Slug: fmt.Sprint("f", i), Document: b.document(i, stepFields)})
		}
		_, err := b.admin.Flows.Apply(t.Context(), apptest.Admin, request)
		b.must(err)
	}
	return b
}

func (b *burst) document(number int, stepFields string) flow.Document {
	var source strings.Builder
	fmt.Fprintf(&source, "name: Flow\ntriggers: [{id: t%d, max_runs: 1, grace: 10m, rules: [{kind: seconds, every: %.0f}]}]\nsteps:\n", number, b.period.Seconds())
	for step := range b.steps {
		next := fmt.Sprint("s", step+1)
		if step == b.steps-1 {
			next = flow.ResolveSuccess
		}
		fmt.Fprintf(&source, "- {id: s%d, next: %s, timeout: 5m, %s http: {method: POST, url: '%s/?flow=%d', json: {}}}\n", step, next, stepFields, b.target, number*b.steps+step)
	}
	document, err := flow.Parse([]byte(source.String()))
	b.must(err)
	return document
}

// signalAt lets the burst go, and signals a server when the request with this number arrives.
func (b *burst) signalAt(number int, running *server, signal syscall.Signal) {
	signaled := make(chan error, 1)
	b.mu.Lock()
	b.onRequest = func(arrived int) {
		if arrived == number {
			signaled <- running.Process.Signal(signal)
		}
	}
	b.mu.Unlock()
	time.Sleep(time.Until(time.Now().Truncate(b.period).Add(b.period)))
	b.resume()
	b.must(<-signaled)
}

// awaitEnd returns the runs, once all have ended.
func (b *burst) awaitEnd() (runs []*store.Run) {
	apptest.Eventually(b.t, "all runs have ended", func() bool {
		time.Sleep(200 * time.Millisecond)
		runs = nil
		b.must(b.store.Read(b.t.Context()).EachPage(store.RunFilter{}, ledger.Forever, func(rows []*store.Run) (bool, error) {
			runs = append(runs, slices.DeleteFunc(rows, func(row *store.Run) bool { return !row.Ran() || !row.Finished() })...)
			return true, nil
		}))
		return len(runs) == b.runs
	})
	return runs
}

// sent says how often each of a run's steps arrived.
func (b *burst) sent(run *store.Run) []int {
	var number int
	_, err := fmt.Sscanf(run.TriggerName, "t%d", &number)
	b.must(err)
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := make([]int, b.steps)
	for step := range counts {
		counts[step] = len(b.arrivals[occasion{number*b.steps + step, ledger.At(time.Time{})}])
	}
	return counts
}

// doubt checks the ledger against the receiver. It returns the interrupted runs, and counts those whose last step never arrived.
func (b *burst) doubt() (interrupted []*store.Run, unsent int) {
	for _, run := range b.awaitEnd() {
		sent := b.sent(run)
		records, err := b.store.Read(b.t.Context()).StepRecords(run.ID)
		b.must(err)
		arrived := slices.Index(append(sent, 0), 0)
		switch {
		case slices.Max(sent) > 1 || len(records) < arrived || len(records) > arrived+1:
			b.t.Errorf("run %d has %d records, and its steps arrived %v times", run.ID, len(records), sent)
		case run.Status == ledger.Interrupted:
			interrupted = append(interrupted, run)
			unsent += len(records) - arrived
		case run.Status != ledger.Succeeded || arrived < b.steps || run.StartedAt < run.PlannedAt || run.FinishedAt < run.StartedAt:
			b.t.Errorf("the steps of %+v arrived %v times", run, sent)
		}
	}
	b.t.Logf("of %d runs, %d were interrupted and %d of those unsent", b.runs, len(interrupted), unsent)
	return interrupted, unsent
}

func (b *burst) killAt(share float64) {
	running := b.serve()
	b.signalAt(int(share*float64(b.runs*b.steps)), running, syscall.SIGKILL)
	running.kill()
}

func TestAKillInABurstLeavesOnlyRequestsInFlightInDoubt(t *testing.T) {
	t.Parallel()
	for _, steps := range []int{1, 5} {
		t.Run(fmt.Sprint(steps, " steps"), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				b := newBurst(t, options, *burstRequests/steps, steps, "")
				b.killAt(0.6)
				// On a busy machine the receiver is not instant, and each connection may carry a request.
				inFlight := max(int(b.connections.Load()), 500/steps)
				b.serve()
				if interrupted, unsent := b.doubt(); len(interrupted) > inFlight || unsent > 100 {
					t.Errorf("at most %d can have been in flight", inFlight)
				}
				apptest.Eventually(t, "only the new server's marks are left", func() bool {
					files, _ := os.ReadDir(filepath.Join(options.Dir, "marks"))
					return len(files) == 1
				})
			})
		})
	}
}

// Marks that are a copy count for as little as those from before a power cut, or on a machine that is gone.
func TestWithoutItsMarksACrashStillRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, steps := range []int{1, 5} {
		t.Run(fmt.Sprint(steps, " steps"), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				b := newBurst(t, options, *burstRequests/steps, steps, "")
				b.killAt(0.6)
				marks := filepath.Join(options.Dir, "marks")
				b.must(exec.Command("sh", "-c", `cp -a "$1" "$1.copy" && rm -r "$1" && mv "$1.copy" "$1"`, "sh", marks).Run())
				// This spares the wait for the lease to lapse.
				b.must(b.store.WriteAsEngine(t.Context(), func(tx *store.EngineTx) error { return tx.RevokeLeases(ledger.Forever) }))
				b.serve()
				if interrupted, _ := b.doubt(); len(interrupted) == 0 {
					t.Error("no run was cut off, so this proved nothing")
				}
			})
		})
	}
}

func TestAReplicaFrozenPastItsLeaseSendsNothingOnWaking(t *testing.T) {
	t.Parallel()
	b := newBurst(t, store.Options{Dir: t.TempDir(), URL: storetest.PostgresURL(t)}, 600, 1, "idempotent: true,")
	frozen := b.serve("--replica-name", "frozen")
	b.signalAt(100, frozen, syscall.SIGSTOP)
	b.serve()
	b.awaitEnd()
	before := b.count()
	b.must(frozen.Process.Signal(syscall.SIGCONT))
	apptest.Eventually(t, "it joins again", func() bool {
		replicas, _ := b.store.Read(t.Context()).Replicas()
		return len(replicas) == 2
	})
	// A thread may have been stopped between its last look at the lease and the system call.
	const caughtInTheAct = 2
	late := b.count() - before
	t.Logf("it sent %d requests on waking", late)
	if late > caughtInTheAct {
		t.Fail()
	}
}

func TestACommandThatAStopCutsOffHasTimeToCleanUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, store.Options{Dir: t.TempDir()})
	dir := t.TempDir()
	// The outer shell dies of the signal at once. The inner one takes a while, and then writes to the step's output.
	const script = `sh -c 'trap "sleep 2.5; echo tidy && touch clean; exit" TERM; touch up; sleep 600 & wait'; true`
	apptest.Publish(t, s.admin, "f", fmt.Sprintf(`
name: Flow
triggers: [{id: t, max_runs: 1, grace: 10m, rules: [{kind: seconds, every: 1}]}]
steps: [{id: work, command: {dir: %q, run: %q}}]`, dir, script))
	running := s.serve("--stop-grace", "18s")
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	apptest.Eventually(t, "the command is running", func() bool { return exists("up") })
	s.must(running.Process.Signal(syscall.SIGTERM))
	s.must(running.Wait())
	runs, err := s.store.Read(t.Context()).Runs(store.RunFilter{Status: ledger.Interrupted}, store.RunPosition{}, ledger.Forever, 2)
	if !exists("clean") || len(runs) != 1 {
		t.Errorf("cleaned up is %v, and %d runs are interrupted: %v", exists("clean"), len(runs), err)
	}
}
