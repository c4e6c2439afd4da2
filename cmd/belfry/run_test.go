package main

import (
	"net/http"
	"strings"
	"testing"

	"belfry/internal/auth"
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
