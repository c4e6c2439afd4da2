//go:build unix

package runner_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/runner"
	commandstep "belfry/internal/step/command"
)

func need(t *testing.T, program string) {
	t.Helper()
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestAScriptRunsInTheInterpreterThatItNames(t *testing.T) {
	need(t, "bash")
	need(t, "perl")
	scripts := t.TempDir()
	t.Setenv("TMPDIR", scripts)
	for _, c := range []struct{ shell, run string }{
		{"", "#!/bin/bash\n[[ 1 == 1 ]] && cat"},
		{"", "\ufeff\r\n#! /usr/bin/env bash \r\n[[ 1 == 1 ]] && cat\r\n"},
		{"", "#!/bin/bash -e -u\n[[ $- == *e*u* ]] && cat"},
		{"bash -u", "#!/usr/bin/env bash -e\n[[ $- == *e*u* ]] && cat"},
		{"", "#!/usr/bin/env -S A='x y' perl -w\nprint <STDIN> if $ENV{A} eq 'x y'"},
		{"perl", "print <STDIN>"},
	} {
		r := newRig(t, fmt.Sprintf(` [{id: a, command: {shell: %q, run: %q, stdin: given}}]`, c.shell, c.run))
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.records()[0].Log, "given")
	}
	if left, _ := os.ReadDir(scripts); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	r := newRig(t, ` [{id: a, command: {run: "#!/no/such\ntrue"}}]`)
	r.expect(r.run(runner.Orderly), runner.Failed, "the interpreter /no/such does not exist")

	r.doc.Steps[0].Spec = &commandstep.Command{Shell: "bash", Run: "#!/bin/sh\ntrue"}
	r.same(flow.Validate(r.doc, flow.Env{}).At("steps[0].command.shell"), "is bash, but the command's first line asks for sh; remove one of the two")
}

func TestACommandRunsAsItsUserOrNotAtAll(t *testing.T) {
	r := newRig(t, ` [{id: a, command: {run: "true", user: no-such-user}, retry: {}}]`)
	r.expect(r.run(runner.Orderly), runner.Failed, `there is no user "no-such-user"`)
	r.same(flow.Validate(r.doc, flow.Env{OnServer: true}).At("steps[0].command.user"), `there is no user "no-such-user" on the server`)

	t.Setenv("SERVERS_OWN", "private")
	r = newRig(t, ` [{id: a, command: {user: " daemon ", stdin: given, run: "#!/bin/sh\necho $(id -un) $(id -G) $USER $LOGNAME $HOME $PWD $(cat) $SERVERS_OWN"}}]`)
	if os.Geteuid() != 0 {
		r.expect(r.run(runner.Orderly), runner.Failed, "Belfry cannot become daemon, as it does not run as root")
		return
	}
	daemon, err := user.Lookup("daemon")
	if err != nil {
		t.Fatal(err)
	}
	groups, _ := daemon.GroupIds()
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.records()[0].Log, fmt.Sprintf("daemon %s daemon daemon %s %[2]s given\n", strings.Join(groups, " "), daemon.HomeDir))

	closed := t.TempDir()
	if err := os.Chmod(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	r = newRig(t, ` [{id: a, command: {user: daemon, dir: "`+closed+`", run: "true"}}]`)
	r.expect(r.run(runner.Orderly), runner.Failed, "daemon may not enter the folder")
}

func TestAJobLeftRunningOutlivesItsStepAndTheServer(t *testing.T) {
	if os.Getenv("PLAY_SERVER") != "" {
		r := newRig(t, ` [{id: a, command: {leave_running: true, run: "nohup sh -c 'exec 3>$PIPE; read go <$GO; echo late && echo late >&2 && echo alive >&3' & echo started"}}]`)
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(r.records()[0].Log, "started\n")
		if !t.Failed() {
			os.Exit(0)
		}
		return
	}
	// Each end of a pipe waits for the other, so the job writes only once the server is gone.
	pipes := map[string]string{"PIPE": filepath.Join(t.TempDir(), "pipe"), "GO": filepath.Join(t.TempDir(), "go")}
	for name, path := range pipes {
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv(name, path)
	}
	heard := make(chan []byte)
	go func() {
		said, _ := os.ReadFile(pipes["PIPE"])
		heard <- said
	}()
	server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), "PLAY_SERVER=1")
	if output, err := server.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	signal, err := os.OpenFile(pipes["GO"], os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = signal.Close() }()
	_, _ = signal.WriteString("go\n")
	if said := <-heard; string(said) != "alive\n" {
		t.Errorf("the job said %q", said)
	}
}

func TestOutputThatIsNotTextIsShownButNeverPassedOn(t *testing.T) {
	r := newRig(t, `
- {id: unread, command: {run: 'printf "M\374ller"'}, next: read}
- {id: read, command: {run: 'printf "M\374ller"'}, retry: {}, next: use}
- {id: use, set: {v: "{{ $.steps.read.stdout }}"}}`)
	r.expect(r.run(runner.Orderly), runner.Failed, "read: a later step reads this command's output, which is not UTF-8 text")
	r.same(r.trace(), "unread:succeeded read:failed")
	r.same(r.records()[0].Log, `M\xFCller`)
}

func TestColoursLeaveTheLogAndStayInTheData(t *testing.T) {
	r := newRig(t, `
- {id: a, command: {run: 'printf "\033[1;31mred\033(B\033[m \033]8;;http://x\033\\\\link\033]8;;\007"'}, next: b}
- {id: b, command: {run: 'wc -c | tr -d " "; printf "\033[31mhun\033[0mter2 failed\n"; exit 1', stdin: "{{ $.steps.a.stdout }}", env: {K: "{{ $.secrets.K }}"}}}`)
	r.secrets["K"] = "hunter2"
	r.expect(r.run(runner.Orderly), runner.Failed, "b: exit code 1 (*** failed)")
	r.same(r.records()[0].Log, "red link")
	r.same(r.records()[1].Log, "42\n*** failed\n")
	r.same(r.value("steps", "b", "stdout"), "42\n*** failed\n")
}
