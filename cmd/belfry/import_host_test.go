package main

import (
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/remote/sshtest"
)

func TestACrontabIsImportedWithItsJobsOnTheirHost(t *testing.T) {
	host := sshtest.Start(t, sshtest.Options{})
	u := connect(t)
	a := u.site.App
	u.stdin = "GREETING=hi\n# Greet\n0 2 * * * echo $GREETING $PWD; cat%typed\n"
	importOn := func(name string) []string {
		return []string{"import", "-", "--tz", "UTC", "--no-system", "--host", name}
	}
	u.fails(importOn("web-1")...).says(`no ssh connection named "web-1"`)
	u.fails(append(importOn("web-1"), "--monitor")...).says("--host", "--monitor")
	for _, name := range []string{"web-1", "web-2"} {
		if err := a.Settings.SaveConnection(t.Context(), apptest.Admin, settings.ConnectionChange{Name: name, Kind: "ssh", Values: host.Settings()}); err != nil {
			t.Fatal(err)
		}
	}
	u.runs(importOn("web-1")...).says("greet: draft created")
	u.runs(importOn("web-1")...).says("greet: imported before")
	u.runs(importOn("web-2")...).says("greet-2: draft created")

	run, err := a.Control.RunNow(t.Context(), apptest.Admin, "greet", control.RunRequest{Draft: true})
	if err != nil {
		t.Fatal(err)
	}
	if log := apptest.Await(t, a, run.ID, ledger.Succeeded).Records[0].Log; log != "hi "+host.Home+"\ntyped\n" {
		t.Errorf("its log is %q", log)
	}
}
