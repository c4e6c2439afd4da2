//go:build linux

package app_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/connection"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/remote/sshtest"
	commandstep "belfry/internal/step/command"
)

func addHost(t testing.TB, a *app.App, name string, values connection.Values, editors bool) {
	t.Helper()
	change := settings.ConnectionChange{Name: name, Kind: "ssh", Values: values, Editors: &editors}
	if err := a.Settings.SaveConnection(t.Context(), apptest.Admin, change); err != nil {
		t.Fatal(err)
	}
}

func startRuns(t testing.TB, a *app.App, slug string, count int) (ids []int64) {
	t.Helper()
	for range count {
		run, err := a.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{})
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, run.ID)
	}
	return ids
}

func remoteFlow(host, script string) string {
	return fmt.Sprintf(`{name: Job, triggers: [{id: t, overlap: allow, rules: [{kind: once, at: "2199-01-01T00:00"}]}], steps: [{id: a, command: {host: %q, run: %q}}]}`, host, script)
}

func TestEditorsWriteCommandsOnlyForHostsThatAreOpenToThem(t *testing.T) {
	t.Parallel()
	a := apptest.New(t)
	editor := auth.Actor{Name: "Eddie", Role: auth.Editor}
	addHost(t, a, "closed", connection.Values{"host": "closed.invalid", "user": "root"}, false)
	if a.Flows.Rights(t.Context(), editor).AddStep(commandstep.Kind) == nil {
		t.Error("a command is offered with no host to run it on")
	}
	addHost(t, a, "open", connection.Values{"host": "open.invalid", "user": "reports"}, true)
	rights := a.Flows.Rights(t.Context(), editor)
	for host, allowed := range map[string]bool{"open": true, "closed": false, "": false} {
		doc, _ := flow.Parse([]byte(remoteFlow(host, "id")))
		if err := rights.Create(doc); errors.Is(err, refusal.ErrForbidden) == allowed {
			t.Errorf("on %q it gives %v", host, err)
		}
	}
	command := &commandstep.Command{}
	if err := rights.Prepare(&flow.Step{Spec: command}); err != nil || command.Host != "open" {
		t.Errorf("a new command begins on %q: %v", command.Host, err)
	}
}

func TestADeadHostHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	a := apptest.New(t)
	host := sshtest.Start(t, sshtest.Options{})
	addHost(t, a, "alive", host.Settings(), false)
	// It takes connections, and never says a word.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	addHost(t, a, "dead", connection.Values{"host": silent.Addr().String(), "user": "root", "host_key": host.HostKey}, false)
	apptest.Publish(t, a, "stuck", remoteFlow("dead", "true"))
	apptest.Publish(t, a, "there", remoteFlow("alive", "true"))
	apptest.Publish(t, a, "here", remoteFlow("", "true"))

	// That is more than there are command slots.
	stuck := startRuns(t, a, "stuck", 70)
	var others ledger.Millis
	for _, id := range append(startRuns(t, a, "there", 1), startRuns(t, a, "here", 1)...) {
		others = max(others, apptest.Await(t, a, id, ledger.Succeeded).StartedAt)
	}
	run := apptest.Await(t, a, stuck[len(stuck)-1])
	if run.FinishedAt < others || !strings.Contains(run.Reason, "did not answer as an SSH server in time") {
		t.Errorf("the dead host's run is %s (%s), %d ms after the others began", run.Status, run.Reason, run.FinishedAt-others)
	}
}

// BenchmarkRemoteCommand runs a command that does nothing, on a connected host and on the server, and reports how long its run takes.
func BenchmarkRemoteCommand(b *testing.B) {
	for name, host := range map[string]string{"remote": "box", "local": ""} {
		b.Run(name, func(b *testing.B) {
			a := apptest.New(b)
			addHost(b, a, "box", sshtest.Start(b, sshtest.Options{}).Settings(), false)
			apptest.Publish(b, a, "job", remoteFlow(host, "echo done"))
			once := func() ledger.Millis {
				run := apptest.Await(b, a, startRuns(b, a, "job", 1)[0], ledger.Succeeded)
				return run.FinishedAt - run.StartedAt
			}
			once()
			var spent ledger.Millis
			for b.Loop() {
				spent += once()
			}
			b.ReportMetric(float64(spent)/float64(b.N), "ms/run")
		})
	}
}

// BenchmarkRemoteBurst has 500 commands fall due together on a host with sshd's default limits. None ends until all are running.
func BenchmarkRemoteBurst(b *testing.B) {
	const count = 500
	for b.Loop() {
		b.StopTimer()
		clock := apptest.NewClock(b, "2027-03-10T11:59:00Z")
		a := apptest.New(b, clock.Use)
		host := sshtest.Start(b, sshtest.Options{})
		addHost(b, a, "box", host.Settings(), false)
		gate := filepath.Join(host.Home, "gate")
		if err := syscall.Mkfifo(gate, 0o600); err != nil {
			b.Fatal(err)
		}
		held, err := os.OpenFile(gate, os.O_RDWR, 0)
		if err != nil {
			b.Fatal(err)
		}
		for i := range count {
			apptest.Publish(b, a, fmt.Sprint("f", i), `{name: Job, triggers: [{id: t, timezone: UTC, rules: [{kind: days, time: "12:00"}]}],
				steps: [{id: a, command: {host: box, run: "exec <gate; echo $BELFRY_RUN_ID >>ran; read -r _; echo done"}}]}`)
		}
		b.StartTimer()
		began := time.Now()
		clock.Advance(time.Minute)
		var ids []string
		apptest.Eventually(b, "all are running", func() bool {
			ran, _ := os.ReadFile(filepath.Join(host.Home, "ran"))
			ids = strings.Fields(string(ran))
			return len(ids) == count
		})
		b.ReportMetric(time.Since(began).Seconds(), "s-to-start")
		_ = held.Close()
		for _, text := range ids {
			id, _ := strconv.ParseInt(text, 10, 64)
			apptest.Await(b, a, id, ledger.Succeeded)
		}
		b.ReportMetric(float64(host.Connections()), "connections")
	}
}
