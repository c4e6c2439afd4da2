//go:build linux

package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/connection/connectiontest"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/flow"
	"belfry/internal/remote/sshtest"
	"belfry/internal/runner"
)

// A hostRig is a rig with a real host behind the connection box.
type hostRig struct {
	*rig
	host *sshtest.Server
	set  *connectiontest.Set
}

// gated counts its runs in the file runs, and ends once there is a file named go.
const gated = `echo x >>runs; echo "begun $KEY"; until [ -e go ]; do sleep 0.05; done; echo "ended $KEY"`

func newHostRig(t *testing.T, source string) *hostRig {
	t.Parallel()
	r := &hostRig{host: sshtest.Start(t, sshtest.Options{}), set: connectiontest.New(t)}
	r.rig = newRig(t, strings.ReplaceAll(source, "GATED", gated))
	r.set.Put("box", sshconn.Kind, r.host.Settings())
	r.config.Connections = r.set.Find
	r.job.Key = r.host.Home // Jobs are told apart by it, and these hosts share a machine.
	r.secrets["KEY"] = "correct-horse"
	return r
}

func (r *hostRig) background(entry runner.Entry) <-chan runner.Result {
	result := make(chan runner.Result, 1)
	go func() { result <- r.run(entry) }()
	return result
}

func (r *hostRig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain until %s: %s, %v, %v", what, r.trace(), r.host.Files(), r.host.Processes())
		}
	}
}

func (r *hostRig) awaitLog(text string) {
	r.Helper()
	r.await("the log has "+text, func() bool {
		return slices.ContainsFunc(r.records(), func(record runner.Record) bool { return strings.Contains(record.Log, text) })
	})
}

// leaveRunning has a server begin the run and stop, once its logs have these texts.
func (r *hostRig) leaveRunning(texts ...string) {
	r.Helper()
	stop := make(chan struct{})
	r.job.Stop = stop
	result := r.background(runner.Orderly)
	for _, text := range texts {
		r.awaitLog(text)
	}
	close(stop)
	r.expect(<-result, runner.Waiting, "")
	r.job.Stop = nil
	r.set.Close()
}

func (r *hostRig) open() { _ = os.WriteFile(filepath.Join(r.host.Home, "go"), nil, 0o600) }

func (r *hostRig) expectRuns(count int) {
	r.Helper()
	runs, _ := os.ReadFile(filepath.Join(r.host.Home, "runs"))
	r.same(strings.Count(string(runs), "x"), count)
	r.await("the host is clean", func() bool { return len(r.host.Files())+len(r.host.Processes()) == 0 })
}

func TestARemoteCommandIsLikeALocalOneWithoutItsSlotsOrItsSwitch(t *testing.T) {
	r := newHostRig(t, `
- id: big
  command: {host: box, run: 'echo x >>runs; yes | head -c 1000000; cat >&2', stdin: "{{ $.secrets.KEY }}"}
- id: script
  command:
    host: box
    run: |
      #!/usr/bin/env bash
      echo "${BASH_VERSION:+bash} $SIZE $BELFRY_RUN_FLOW $PWD"
    dir: /
    env: {SIZE: "{{ len($.steps.big.stdout) }}"}
- id: huge
  command: {host: box, run: 'yes | head -c 12000000'}
- {id: read, set: {size: "{{ len($.steps.huge.stdout) }}"}}`)
	r.config.NoCommands = true
	r.job.Name.Slug = "test"
	r.same(r.doc.Queue(), "")
	r.expect(r.finish(runner.Orderly), runner.Failed, "larger than the limit of 10 MiB")
	r.same(r.value("steps", "big", "stderr"), "***")
	r.same(r.value("steps", "script", "stdout"), "bash 1000000 test /\n")
	r.same(strings.Contains(r.records()[2].Log, "11,737,856 bytes cut here"), true)
	r.expectRuns(1)
}

func TestARemoteCommandThatFailsIsRetriedAsANewJob(t *testing.T) {
	r := newHostRig(t, ` [{id: a, command: {host: box, run: 'echo x >>runs; echo oops >&2; exit 4'}, retry: {attempts: 2}}]`)
	r.expect(r.finish(runner.Orderly), runner.Failed, "a: exit code 4 after 2 attempts (oops)")
	r.expectRuns(2)
}

func TestARemoteCommandWaitsForAPlaceOnItsHostAndGivesItBack(t *testing.T) {
	r := newHostRig(t, ` [{id: a, for_each: "[1, 2]", command: {host: box, run: 'echo x >>runs'}}]`)
	use, err := r.set.Find(r.ctx, 0, "box")
	if err != nil {
		t.Fatal(err)
	}
	defer use.Release()
	places := use.Live.(*sshconn.Live).Jobs
	places.Resize(0)
	result := r.background(runner.Orderly)
	r.await("it says what it waits for", func() bool {
		return slices.ContainsFunc(r.records(), func(record runner.Record) bool { return record.Queued() && record.QueuedFor == "a place on box" })
	})
	r.expectRuns(0)
	places.Resize(1)
	r.expect(<-result, runner.Succeeded, "")
	r.expectRuns(2)
}

func TestARemoteCommandOutlivesAStopAndItsLogStaysMasked(t *testing.T) {
	r := newHostRig(t, ` [{id: a, command: {host: box, run: 'GATED; exit 5', env: {KEY: "{{ $.secrets.KEY }}"}}}]`)
	r.leaveRunning("begun ***")
	r.same(r.trace(), "a:running")
	r.secrets = map[string]string{"KEY": "replaced-meanwhile"}
	r.open()
	r.expect(r.run(runner.Orderly), runner.Failed, "exit code 5")
	r.same(r.records()[0].Log, "begun ***\nended ***\n")
	r.expectRuns(1)
}

func TestARemoteCommandRunsOnceAfterACrashAtAnyMoment(t *testing.T) {
	// The journal's calls are where a server can die: it stores nothing from then on.
	for crashAt := 1; crashAt <= 6; crashAt++ {
		t.Run(fmt.Sprint(crashAt), func(t *testing.T) {
			r := newHostRig(t, ` [{id: a, command: {host: box, run: 'echo x >>runs; echo done'}}]`)
			var disk map[int][]byte
			calls := 0
			tick := func() error {
				calls++
				if calls == crashAt {
					disk = r.snapshot()
					r.cancel(runner.ErrShutdown)
				}
				return context.Cause(r.ctx)
			}
			r.onNote, r.onSync = locked(func(runner.Record) { _ = tick() }, tick)
			r.run(runner.Orderly)
			if disk != nil {
				r.stored = disk
			}
			r.onNote = nil
			r.onSync = nil
			r.ctx = t.Context()
			r.job.AfterCrash = true
			r.expect(r.run(runner.Recovered), runner.Succeeded, "")
			r.same(r.trace(), "a:succeeded")
			r.same(r.records()[0].Log, "done\n")
			r.expectRuns(1)
		})
	}
}

func TestARemoteCommandOutlivesALostConnection(t *testing.T) {
	r := newHostRig(t, ` [{id: a, command: {host: box, run: 'GATED'}}]`)
	result := r.background(runner.Orderly)
	r.awaitLog("begun")
	r.host.Down()
	r.awaitLog("the host is out of reach")
	r.open()
	r.host.Up()
	r.expect(<-result, runner.Succeeded, "")
	r.same(r.records()[0].Log, "begun \nended \n")
	r.expectRuns(1)
}

func TestARemoteCommandTimesOutWhileNoServerIsThere(t *testing.T) {
	r := newHostRig(t, ` [{id: a, timeout: 4s, command: {host: box, run: 'GATED'}}]`)
	r.leaveRunning("begun")
	r.await("it has been ended", func() bool { return len(r.host.Processes()) == 0 })
	r.expect(r.run(runner.Orderly), runner.Failed, "timed out (4 s)")
	r.expectRuns(1)
}

func TestARemoteCommandThatEndedInTimeIsNotTimedOutByALatePickUp(t *testing.T) {
	r := newHostRig(t, ` [{id: a, timeout: 1m, command: {host: box, run: 'GATED'}}]`)
	r.leaveRunning("begun")
	r.open()
	r.elapsed.Store(int64(time.Hour))
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
}

func TestACancelReachesARemoteCommandThatNobodyWasFollowing(t *testing.T) {
	r := newHostRig(t, ` [{id: a, command: {host: box, run: 'GATED'}}]`)
	r.leaveRunning("begun")
	r.cancel(errors.New("Canceled by Ada"))
	r.expect(r.run(runner.Orderly), runner.Canceled, "Canceled by Ada")
	r.same(r.trace(), "a:canceled")
	r.expectRuns(1)
}

func TestACancelReachesARemoteCommandInARunThatIsLarge(t *testing.T) {
	const large = 1 << 20
	for name, enlarge := range map[string]func(*hostRig){
		"by its records": func(r *hostRig) {
			r.job.Unread = &runner.Unread{Bytes: large, Read: func(ctx context.Context) ([]runner.Record, error) { return r.records(), ctx.Err() }}
		},
		"by its input": func(r *hostRig) {
			r.job.UnreadInput = &runner.UnreadInput{Bytes: large, Read: func(ctx context.Context) (string, string, error) { return "{}", "", ctx.Err() }}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newHostRig(t, ` [{id: a, command: {host: box, run: 'GATED', env: {KEY: "{{ len($.trigger) }}"}}}]`)
			r.job.Fire.Input = "{}"
			r.leaveRunning("begun")
			enlarge(r)
			r.cancel(errors.New("Canceled by Ada"))
			r.expect(r.run(runner.Orderly), runner.Canceled, "Canceled by Ada")
			r.expectRuns(1)
		})
	}
}

func TestARemoteCommandThatIsPickedUpLateEndsWhenItsJobDid(t *testing.T) {
	for name, c := range map[string]struct {
		steps   string
		runEnds time.Duration
	}{
		"alone":         {`[{id: a, command: {host: box, run: 'GATED'}}]`, 10 * time.Minute},
		"failing":       {`[{id: a, command: {host: box, run: 'GATED; false'}}]`, 10 * time.Minute},
		"as an item":    {`[{id: a, for_each: "[1]", command: {host: box, run: 'GATED'}}]`, 10 * time.Minute},
		"before a step": {`[{id: a, command: {host: box, run: 'GATED'}}, {id: b, set: {}}]`, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			r := newHostRig(t, " "+c.steps)
			r.leaveRunning("begun")
			r.open()
			r.await("it has ended", func() bool { return len(r.host.Processes()) == 0 })
			// The server's clock is months from the host's.
			r.elapsed.Store(int64(time.Hour))
			ends, _ := filepath.Glob(r.host.Temp + "/*/end.*")
			r.same(os.Chtimes(ends[0], time.Time{}, time.Now().Add(-50*time.Minute)), nil)
			r.same(r.run(runner.Orderly).EndedAt.Sub(start).Round(5*time.Minute), c.runEnds)
			for _, record := range r.records() {
				if record.Step == "a" {
					r.same(record.FinishedAt.Sub(start).Round(5*time.Minute), 10*time.Minute)
				}
			}
			r.expectRuns(1)
		})
	}
}

func TestAnInterruptedRunSeesItsRemoteCommandThrough(t *testing.T) {
	r := newHostRig(t, `
- {id: fork, set: {}, next: [a, b]}
- {id: a, command: {host: box, run: 'GATED'}}
- {id: b, http: {url: URL/b}}`)
	asked := r.hang("/b")
	result := r.background(runner.Orderly)
	<-asked
	r.awaitLog("begun")
	r.cancel(runner.ErrShutdown)
	r.expect(<-result, runner.Waiting, "")
	r.ctx = t.Context()
	r.open()
	r.expect(r.run(runner.Orderly), runner.Interrupted, "b may have been under way")
	r.same(r.trace(), "fork:succeeded a:succeeded b:interrupted")
	r.expectRuns(1)
}

func TestEachItemOfARemoteCommandOutlivesAStop(t *testing.T) {
	r := newHostRig(t, ` [{id: a, for_each: "[1, 2, 3]", command: {host: box, run: 'GATED', env: {KEY: "{{ $.item }}"}}}]`)
	r.leaveRunning("begun")
	r.open()
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.trace(), "a:succeeded a[0]:succeeded a[1]:succeeded a[2]:succeeded")
	r.expectRuns(3)
}

func TestParallelItemsOutliveAStopAndEndWithOneThatFails(t *testing.T) {
	r := newHostRig(t, `
- id: a
  for_each: "[1, 2, 3]"
  parallel: 3
  command: {host: box, env: {KEY: "{{ $.item }}"}, run: 'GATED; [ $KEY != 2 ]'}`)
	r.leaveRunning("begun 1", "begun 2", "begun 3")
	r.open()
	r.expect(r.run(runner.Orderly), runner.Failed, "a (item 2 of 3): exit code 1")
	r.same(strings.Contains(r.trace(), "running"), false)
	r.expectRuns(3)
}

func TestARemoteCommandThatARebootCutOffIsRepeatedOnlyIfIdempotent(t *testing.T) {
	for idempotent, runs := range map[string]int{"false": 1, "true": 2} {
		t.Run(idempotent, func(t *testing.T) {
			r := newHostRig(t, ` [{id: a, idempotent: `+idempotent+`, retry: {attempts: 2}, command: {host: box, run: 'GATED'}}]`)
			r.leaveRunning("begun")
			r.host.Reboot()
			r.open()
			r.finish(runner.Orderly)
			first := r.records()[0]
			r.same(first.Status, runner.Failed)
			r.same(strings.Contains(first.Error, "the host was rebooted"), true)
			r.same(first.Log, "begun \n")
			r.expectRuns(runs)
		})
	}
}

func TestNothingRunsOnAHostWhoseKeyIsNotTheConfirmedOne(t *testing.T) {
	r := newHostRig(t, ` [{id: a, retry: {attempts: 3}, command: {host: box, run: 'echo x >>runs'}}]`)
	r.host.ChangeHostKey()
	r.expect(r.finish(runner.Orderly), runner.Failed, "has changed")
	settings := r.host.Settings()
	delete(settings, "host_key")
	r.set.Put("box", sshconn.Kind, settings)
	r.expect(r.finish(runner.Resumed), runner.Failed, "has not been confirmed")
	r.same(r.trace(), "a:failed a:failed")
	r.expectRuns(0)
}

func TestARemoteCommandIsCheckedForItsHost(t *testing.T) {
	doc, err := flow.Parse([]byte(`{name: A, steps: [{id: a, command: {host: box, run: x, user: only-there, env: {a.b: c}}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	problems := flow.Validate(doc, flow.Env{Now: start, OnServer: true, NoCommands: true})
	if len(problems) != 1 || !strings.Contains(problems[0].Message, `"a.b" is not a variable name on another host`) {
		t.Errorf("got %v", problems)
	}
}

func TestParallelItemsOnAHostOutliveTheServerAndEachRunsOnce(t *testing.T) {
	r := newHostRig(t, `
- id: each
  for_each: "1..4"
  parallel: 3
  on_item_error: continue
  command: {host: box, run: 'GATED; [ "$KEY" != item2 ] && echo "run $BELFRY_RUN_ID"', env: {KEY: "item{{ $.item }}"}}
- {id: all, set: {codes: "{{ map($.steps.each, .exit_code) }}"}}`)
	r.job.Name.RunID = 7
	r.leaveRunning("begun item1", "begun item2", "begun item3")
	r.open()
	r.expect(r.run(runner.Orderly), runner.Succeeded, "1 of 4 items failed")
	r.same(r.value("steps", "all", "codes"), "[0 1 0 0]")
	r.awaitLog("ended item4\nrun 7")
	r.expectRuns(4)
}
