//go:build unix

package runner_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"belfry/internal/runner"
)

func TestACommandGetsValuesOnlyAsData(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("BELFRY_SECRET_KEY", "hidden")
	r := newRig(t, `
triggers: [{id: t, rules: [{kind: days}], input: {value: '$(echo x); "q"'}}]
steps:
- id: a
  command:
    run: "echo \"$V|$(cat)|{{ 1 }}|$BELFRY_SECRET_KEY|$PWD\"\r\necho oops >&2\r\nexit 3"
    shell: sh -e
    env: {V: "{{ $.trigger }}"}
    stdin: "{{ 1 + 1 }}"
  retry: {attempts: 2}`)
	r.expect(r.finish(runner.Orderly), runner.Failed, "a: exit code 3 after 2 attempts (")
	r.same(r.value("steps", "a"), `map[error:exit code 3 exit_code:3 stderr:oops`+"\n"+` stdout:$(echo x); "q"|2|{{ 1 }}||`+home+"\n]")
}

func TestCommandsThatCannotStart(t *testing.T) {
	for command, want := range map[string]string{
		"dir: /no/such": "the folder /no/such does not exist", "shell: no-such-shell": "could not start",
		`env: {A: "{{ repeat('xyz', 1000000) }}"}`: "pass large data through stdin",
	} {
		r := newRig(t, ` [{id: a, command: {run: "true", `+command+`}, retry: {}}]`)
		r.expect(r.run(runner.Orderly), runner.Failed, want)
	}
	r := newRig(t, ` [{id: a, command: {run: "true"}}]`)
	r.config.NoCommands = true
	r.expect(r.run(runner.Orderly), runner.Failed, "--no-commands")
}

func TestRunawayOutputIsCutForShowAndNeverAsData(t *testing.T) {
	const flood = `command: {run: "echo first; head -c 11000000 /dev/zero | tr '\\0' x; echo last"}`
	r := newRig(t, `
- {id: unread, `+flood+`, next: read}
- {id: read, `+flood+`, next: use}
- {id: use, set: {v: "{{ $.steps.read.stdout }}{{ $.steps.unread.exit_code }}"}}`)
	r.expect(r.run(runner.Orderly), runner.Failed, "read: a later step reads this command's output, which is larger than the limit of 10 MiB")
	log := r.records()[0].Log
	if !strings.HasPrefix(log, "first\n") || !strings.HasSuffix(log, "last\n") || !strings.Contains(log, "10,737,867 bytes cut here") || len(log) > 263_000 {
		t.Errorf("a log of %d bytes", len(log))
	}
}

func TestTheLogIsNotedWhileItRunsAndShowsNoPartOfASecret(t *testing.T) {
	r := newRig(t, ` [{id: a, command: {run: 'printf "$K and hunt"; sleep 600', env: {K: "{{ $.secrets.K }}"}}}]`)
	r.secrets["K"] = "hunter2"
	var shown string
	r.onNote = func(record runner.Record) {
		if record.Status == runner.Running && record.Log != "" {
			shown = record.Log
			r.cancel(errors.New("seen"))
		}
	}
	r.expect(r.run(runner.Orderly), runner.Canceled, "seen")
	r.same(shown, "*** and ")
}

// family is a command whose child ignores SIGTERM and holds a pipe open for as long as it lives.
// Where there is timeout(1), that also takes the child out of the command's process group.
const family = `command: {run: '$(command -v timeout >/dev/null && echo timeout 600) sh -c "trap \"\" TERM; echo up; sleep 600" > "$PIPE" & END'}`

// watchFamily returns a wait for the child's start, and one for its end.
func watchFamily(t *testing.T) (started, ended func()) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIPE", path)
	var pipe *os.File
	started = sync.OnceFunc(func() {
		pipe, _ = os.Open(path)
		_, _ = bufio.NewReader(pipe).ReadString('\n')
	})
	return started, func() {
		started()
		if _, err := io.Copy(io.Discard, pipe); errors.Join(err, pipe.Close()) != nil {
			t.Error(err)
		}
	}
}

func TestChildrenEndWithTheirStep(t *testing.T) {
	t.Run("cancel", func(t *testing.T) {
		started, ended := watchFamily(t)
		r := newRig(t, " [{id: a, "+strings.Replace(family, "END", "wait", 1)+"}]")
		go func() { started(); r.cancel(errors.New("stop")) }()
		r.expect(r.run(runner.Orderly), runner.Canceled, "stop")
		ended()
	})
	t.Run("timeout", func(t *testing.T) {
		started, ended := watchFamily(t)
		r := newRig(t, " [{id: a, timeout: 1s, "+strings.Replace(family, "END", `trap "" TERM; wait`, 1)+"}]")
		go started()
		r.expect(r.run(runner.Orderly), runner.Failed, "timed out")
		ended()
	})
	t.Run("exit", func(t *testing.T) {
		started, ended := watchFamily(t)
		r := newRig(t, " [{id: a, "+strings.Replace(family, "END", "", 1)+"}]")
		go started()
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		ended()
		r.same(strings.Contains(r.records()[0].Log, "left processes running"), true)
	})
}

func TestASilentLeftoverIsReportedAndADaemonIsLeftAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc and setsid")
	}
	r := newRig(t, ` [{id: a, command: {run: "nohup sleep 600 >/dev/null 2>&1 &"}}]`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(strings.Contains(r.records()[0].Log, "left processes running"), true)

	// The daemon waits at the pipe, which is opened only once the step is over.
	_, ended := watchFamily(t)
	r = newRig(t, ` [{id: a, command: {run: '(sleep 0.1; exec setsid sh -c "echo up > $PIPE") >/dev/null 2>&1 &'}}]`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	ended()
	r.same(r.records()[0].Log, "")
}

func TestChildrenDoNotOutliveAKilledServer(t *testing.T) {
	const (
		findWatcher = `find_watcher() {
	siblings=$(sed 's|[0-9][0-9]*|/proc/&/cmdline|g' /proc/$PPID/task/*/children)
	watcher=$(grep -l 'trap .. TERM INT HU[P]' $siblings | cut -d/ -f3)
}
find_watcher
`
		killWatcher    = findWatcher + `kill -s KILL $watcher && while grep -qs ') [^Z] ' /proc/$watcher/stat; do :; done`
		outliveWatcher = killWatcher + `; until find_watcher; [ -n "$watcher" ]; do sleep 0.1; done; `
		suspendWatcher = findWatcher + `kill -s STOP $watcher; while grep -qE '^State:.T|^ShdPnd:.*[1-9a-f]' /proc/$watcher/status; do sleep 0.1; done; `
	)
	waitingAfter := func(script string) string {
		quoted := strings.ReplaceAll(strings.ReplaceAll(script, "'", "''"), "\n", "\n\n ")
		return "[{id: a, " + strings.NewReplacer("run: '", "run: '"+quoted, "END", "wait").Replace(family) + "}]"
	}
	waiting := strings.Replace(family, "END", "wait", 1)
	for name, steps := range map[string]string{
		"alone":                      "[{id: a, " + waiting + "}]",
		"in another shell":           "[{id: a, " + strings.Replace(waiting, "command: {", "command: {shell: sh -e, ", 1) + "}]",
		"among other commands":       "[{id: before, command: {run: 'true'}, next: [a, b]}, {id: a, " + waiting + "}, {id: b, command: {run: 'true'}}]",
		"beside a killed watcher":    waitingAfter(outliveWatcher),
		"beside a suspended watcher": waitingAfter(suspendWatcher),
		"after a killed watcher":     "[{id: before, command: {run: " + strconv.Quote(killWatcher) + "}, next: a}, {id: a, " + waiting + "}]",
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("PLAY_SERVER") != "" {
				newRig(t, " "+steps).run(runner.Orderly)
				return
			}
			if _, err := os.Stat("/proc/thread-self/children"); err != nil && strings.Contains(name, "watcher") {
				t.Skip("it needs /proc")
			}
			started, ended := watchFamily(t)
			server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			server.Env = append(os.Environ(), "PLAY_SERVER=1")
			if err := server.Start(); err != nil {
				t.Fatal(err)
			}
			started()
			_ = server.Process.Kill()
			_ = server.Wait()
			ended()
		})
	}
}

func TestCommandsPastTheLimitWaitAndSurviveAStop(t *testing.T) {
	// The folder can be made only by a command that has the machine to itself.
	const alone = `command: {run: "mkdir $HOME/busy && sleep 0.05 && rmdir $HOME/busy"}`
	t.Setenv("HOME", t.TempDir())
	r := newRig(t, ` [{id: s, set: {}, next: [a, b, c]}, {id: a, `+alone+`}, {id: b, `+alone+`}, {id: c, `+alone+`}]`)
	r.runner = runner.New(r.config)
	r.runner.SetCommandLimit(1)
	stop := make(chan struct{})
	r.job.Stop, r.onNote = stop, func(record runner.Record) {
		if record.Step == "c" && r.job.Stop != nil {
			close(stop)
		}
	}
	r.expect(r.run(runner.Orderly), runner.Waiting, "")
	r.same(r.trace(), "s:succeeded a:succeeded b:waiting c:waiting")
	r.job.Stop = nil
	r.expect(r.run(runner.Recovered), runner.Succeeded, "")
	r.same(r.trace(), "s:succeeded a:succeeded b:succeeded c:succeeded")
}
