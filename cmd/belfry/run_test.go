package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

func TestRunWaitsAndFailsWithTheRun(t *testing.T) {
	u := connect(t)
	u.runs("apply", "--publish", folderOf(t, "payroll.yaml", payroll, "broken.yaml", "name: Broken\nsteps: [{id: exit, command: {run: exit 3}}]"))
	u.runs("run", "payroll", "--wait", "--at", "2027-01-01 09:00").says("Started run", "note: succeeded", "succeeded in")
	u.fails("run", "broken", "--wait", "--json").says(`"status": "failed"`, "exit: failed", " failed: ")
	u.fails("run", "absent").says(`no flow "absent"`)
	if table := u.runs("runs", "payroll", "--tz", "Asia/Tokyo").says("Fri 2027-01-01 18:00:00", "manual").out; strings.Contains(table, "broken") {
		t.Errorf("another flow's run in\n%s", table)
	}
	u.runs("runs", "--status", "failed", "--json").says(`"flow": "broken"`, `"next_cursor": null`)
	u.fails("runs", "--status", "fine").says("is not one of")
}

func TestRunSaysWhomItIsQueuedBehind(t *testing.T) {
	u := connect(t)
	u.runs("apply", "--publish", folderOf(t,
		"slow.yaml", "name: Slow\nlock: db\nsteps: [{id: nap, wait: {for: 1h}}]",
		"quick.yaml", "name: Quick\nlock: db\nsteps: [{id: each, for_each: '[1]', set: {a: b}}]"))
	u.runs("run", "slow")
	apptest.Await(t, u.site.App, 1, ledger.Waiting)

	reader, writer := io.Pipe()
	go func() {
		_ = writer.CloseWithError(run(t.Context(), []string{"run", "quick", "--wait"}, &console{out: writer, err: writer}))
	}()
	var printed string
	for lines := bufio.NewScanner(reader); lines.Scan(); printed += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), "Queued behind run 1 for the lock db") {
			if status := statusOfPost(t, u.site.URL+"/api/v1/runs/1/cancel", os.Getenv("BELFRY_TOKEN"), nil); status != http.StatusOK {
				t.Fatalf("the cancel got %d", status)
			}
		}
	}
	if !strings.Contains(printed, "each (item 1): succeeded") {
		t.Errorf("it printed\n%s", printed)
	}
}

func TestRunReadsEachInputAsItsType(t *testing.T) {
	u := connect(t)
	const form = "name: Form\ninputs: [{name: who, required: true}, {name: count, type: number}, {name: ids, type: json}]\nsteps: [{id: a, set: {b: c}}]"
	u.runs("apply", "--publish", folderOf(t, "form.yaml", form))
	u.runs("run", "form", "--json", "--input", "who=007, a=b", "--input", "count=12345678901234567890", "--input", "ids=[1, 2]").
		says(`"who": "007, a=b"`, `"count": 12345678901234567890`, `"ids": [`)
	u.fails("run", "form").says("inputs.who: is required")
	u.fails("run", "form", "--input", "who").says("NAME=VALUE")
	u.fails("run", "form", "--input", "count=many").says(`--input count: "many" is not a number`)
	u.fails("run", "form", "--input", "who=a", "--input", "whom=b").says("no such input")

	for range 2 {
		u.runs("run", "form", "--input", "who=Ann", "--key", "order 7", "--wait").says("Run 2 succeeded")
	}
	u.fails("run", "form", "--input", "who=Bob", "--key", "order 7").says("other values")
	u.runs("runs", "form").says("who: Ann")
}

func TestRunWaitsThroughARestart(t *testing.T) {
	t.Setenv("BELFRY_DATA", t.TempDir())
	server, token := startServing(t), strings.TrimSpace(printedBy(t, "token", "create", "test"))
	t.Setenv("BELFRY_SERVER", server.url)
	t.Setenv("BELFRY_TOKEN", token)
	printedBy(t, "apply", "--publish", folderOf(t, "slow.yaml", "name: Slow\nsteps: [{id: nap, wait: {for: 1h}}]"))

	reader, writer := io.Pipe()
	go func() {
		_ = writer.CloseWithError(run(t.Context(), []string{"run", "slow", "--wait"}, &console{out: writer, err: writer}))
	}()
	lines := bufio.NewScanner(reader)
	for lines.Scan() {
		switch line := lines.Text(); {
		case strings.Contains(line, "nap: waiting"):
			server.stop()
		case strings.HasPrefix(line, "Trying again"):
			startServing(t, "--listen", strings.TrimPrefix(server.url, "http://"))
			statusOfPost(t, server.url+"/api/v1/runs/1/cancel", token, nil)
		}
	}
	if err := lines.Err(); err == nil || !strings.HasPrefix(err.Error(), "run 1 canceled") {
		t.Errorf("it ended with %v", err)
	}
}

func TestPauseAndResume(t *testing.T) {
	u := connect(t)
	viewer := u.site.As(auth.Viewer)
	u.runs("apply", "--publish", folderOf(t, "payroll.yaml", payroll))
	u.fails("pause").says("--all")
	u.fails("pause", "payroll", "--until", "soon").says("--until")
	u.runs("pause", "payroll", "--trigger", "friday", "--until", "2027-04-01", "--note", "Audit").says("Paused trigger friday of payroll until Thu 1 Apr")
	viewer.Get("/api/v1/flows/payroll").Want(http.StatusOK, `"until":"2027-04-01T00:00:00Z","note":"Audit"`)
	u.runs("pause", "--all", "--json").says(`"paused": true`)
	u.runs("resume", "payroll", "--trigger", "friday").says("Everything is still paused")
	u.runs("resume", "--all").says("Resumed everything")
	viewer.Get("/api/v1/pause").Want(http.StatusOK, `"paused":false`)
	viewer.Get("/api/v1/flows/payroll").Lacks("Audit")
}
