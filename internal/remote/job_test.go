//go:build linux

package remote

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"belfry/internal/remote/sshtest"
)

func TestAJobGetsItsValuesAsTheyAreAndLeavesNothing(t *testing.T) {
	eachShell(t, func(r *rig) {
		var everyByte []byte
		for b := range 256 {
			everyByte = append(everyByte, byte(b), '7')
		}
		const value = "it's \"$(x)\" `y` \\n %s !! é\n-e\n"
		r.must(os.Mkdir(filepath.Join(r.Home, "a b'c"), 0o700))
		spec := script(`printf %s "$dir" >/dev/stderr; pwd >/dev/stderr; cat; exit 3`)
		spec.Env = []Variable{{"dir", value}}
		spec.Dir = "~/a b'c"
		spec.Stdin = strings.Repeat(string(everyByte), 150)
		got := r.run(spec)
		r.same(got.End, End{How: Exited, Code: 3})
		r.same(got.stdout, spec.Stdin)
		r.same(got.stderr, value+r.Home+"/a b'c\n")

		got = r.run(Spec{Command: []string{"sh", "-e"}, Script: "grep SigIgn /proc/self/status; cat; false; echo no\n"})
		r.same(got, outcome{End: End{How: Exited, Code: 1}, log: "SigIgn:\t0000000000000000\n", stdout: "SigIgn:\t0000000000000000\n"})
		r.expectClean()
	})
}

func TestTheLogIsLiveAndInOrderAndNoProcessShowsAValue(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	spec := script(`for word in a b c; do echo $word >&$((n++ % 2 + 1)); until [ -e $word ]; do sleep 0.05; done; done`)
	spec.Command[0] = "bash"
	spec.Env = []Variable{{"TOKEN", "hunter2"}}
	spec.Stdin = "hunter2"
	job := r.stage(spec)
	_, err := r.host.Follow(r.Context(), job, func(log Text) {
		if log.Size == 0 {
			return
		}
		files, _ := filepath.Glob(job.Dir + "/*.*")
		shown := fmt.Sprint(r.Processes())
		for _, file := range files {
			text, _ := os.ReadFile(file)
			shown += string(text)
		}
		r.same(strings.Contains(shown, "hunter2"), false)
		for word := range strings.FieldsSeq(string(log.Head)) {
			r.must(os.WriteFile(filepath.Join(r.Home, word), nil, 0o600))
		}
	})
	r.must(err)
	r.same(r.finish(job), outcome{End: End{How: Exited}, log: "a\nb\nc\n", stdout: "a\nc\n", stderr: "b\n"})
}

// hydra starts children that leave its group, its session and its environment, and one that ignores SIGTERM.
const hydra = `trap 'echo tidied; exit 0' TERM
timeout 300 sleep 300 &
(trap '' TERM; exec sleep 300) &
if command -v setsid >/dev/null; then
	(setsid sleep 300 &)
	env -i HOME="$HOME" PATH="$PATH" setsid sleep 300 &
fi
echo >ready; wait`

func TestStoppingEndsAllThatAJobStarted(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.begin(script(hydra))
		r.restart()
		end, err := r.host.Stop(r.Context(), job)
		r.must(err)
		r.same(end.How, Stopped)
		r.same(r.finish(job).stdout, "tidied\n")
		r.expectClean()
	})
}

func TestTheHostKeepsTheTimeoutAlone(t *testing.T) {
	eachShell(t, func(r *rig) {
		spec := script(hydra)
		spec.Timeout = 4 * time.Second
		job := r.begin(spec)
		r.host.Close()
		r.eventually("the job has ended", func() bool { return len(r.Processes()) == 0 })
		r.restart()
		r.same(r.finish(job).How, TimedOut)
		r.expectClean()
	})
}

func TestTheHostSaysHowLongAgoAJobEnded(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.stage(script(`:`))
		since, err := r.host.SinceEnd(r.Context(), job)
		r.must(err)
		r.same(since, time.Duration(0))
		_, err = r.host.Follow(r.Context(), job, nil)
		r.must(err)
		r.must(os.Chtimes(job.Dir+"/end.exit.0.-", time.Time{}, time.Now().Add(-3*time.Hour)))
		since, err = r.host.SinceEnd(r.Context(), job)
		r.must(err)
		r.same(since.Round(time.Hour), 3*time.Hour)
	})
}

func TestAJobRunsOnceWhoeverFollowsIt(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.stage(script(`echo x >>ready; until [ -e go ]; do sleep 0.05; done; echo done; exit 7`))
		var followers sync.WaitGroup
		for range 3 {
			other := NewHost(r.config())
			defer other.Close()
			followers.Go(func() { _, _ = other.Follow(r.Context(), job, nil) })
		}
		r.eventually("it has begun", func() bool { return r.file("ready") != "" })
		r.Drop()
		r.must(os.WriteFile(filepath.Join(r.Home, "go"), nil, 0o600))
		followers.Wait()
		r.restart()
		r.same(r.finish(job), outcome{End: End{How: Exited, Code: 7}, log: "done\n", stdout: "done\n"})
		r.same(r.finish(job).How, Gone)
		r.same(r.file("ready"), "x\n")
		r.expectClean()
	})
}

func TestAJobThatWasStoppedFirstNeverStarts(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	job := r.stage(script(`echo >ready`))
	_, err := r.host.Stop(r.Context(), job)
	r.must(err)
	r.same(r.finish(job).How, Stopped)
	r.same(r.file("ready"), "")
	r.expectClean()
}

func TestAfterARebootAJobIsLostAndItsLogIsNot(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.begin(script(`echo half; echo >ready; exec sleep 300`))
		r.eventually("the log is written", func() bool {
			log, _ := os.ReadFile(job.Dir + "/log")
			return len(log) > 0
		})
		r.Reboot()
		r.restart()
		got := r.finish(job)
		r.same(got.How, Lost)
		r.same(got.log, "half\n")
		r.expectClean()
	})
}

func TestAJobEndsWithItsSupervisorButNotWithItsTimer(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	kill := func(prefix string) {
		for pid, line := range r.Processes() {
			if strings.HasPrefix(line, prefix) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	spec := script(`echo >ready; until [ -e go ]; do sleep 0.05; done`)
	spec.Timeout = 777 * time.Second
	job := r.begin(spec)
	kill("sleep 777")
	r.must(os.WriteFile(filepath.Join(r.Home, "go"), nil, 0o600))
	r.same(r.finish(job).End, End{How: Exited})

	job = r.begin(script(`echo >ready; sleep 300`))
	kill("sh run.")
	r.same(r.finish(job).How, Lost)
	r.expectClean()
}

func TestWhatAJobLeavesBehindIsEndedUnlessItIsToBeLeft(t *testing.T) {
	eachShell(t, func(r *rig) {
		r.same(r.run(script(`sleep 300 & echo started`)), outcome{End: End{How: Exited, Leftovers: true}, log: "started\n", stdout: "started\n"})
		r.expectClean()

		spec := script(`(until [ -e go ]; do sleep 0.05; done; yes | head -c 300000 && echo >lived) &`)
		spec.LeaveRunning = true
		r.same(r.run(spec).End, End{How: Exited})
		r.must(os.WriteFile(filepath.Join(r.Home, "go"), nil, 0o600))
		r.eventually("it has lived on", func() bool { return r.file("lived") != "" })
		r.expectClean()
	})
}

func TestALeftoverThatHidesInAGroupOfItsOwnIsEndedToo(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.same(r.run(script(`timeout 300 sh -c 'echo >ready; exec sleep 300' >/dev/null 2>&1 & until [ -e ready ]; do sleep 0.05; done`)).How, Exited)
	r.expectClean()
}

func TestTheNewsOfAnEndStaysOutOfReplies(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.stage(script(`until [ -e go ]; do sleep 0.05; done`))
		l, err := r.host.connect(r.Context())
		r.must(err)
		_, err = l.ask(r.Context(), "begin "+quote(job.Dir)+" "+job.Stage)
		r.must(err)
		r.must(os.WriteFile(filepath.Join(r.Home, "go"), nil, 0o600))
		r.eventually("it has ended", func() bool { return len(r.Processes()) == 0 })
		replies, err := l.ask(r.Context(), "echo only this")
		r.must(err)
		r.same(replies[0].String(), "only this")
	})
}

func TestEndlessOutputDoesNotFillTheHost(t *testing.T) {
	eachShell(t, func(r *rig) {
		const size, kept = 50_000_000, 600_000
		spec := script(fmt.Sprintf(`yes 12345 | head -c %d >&2; echo first; yes | head -c %d; echo last`, kept, size))
		spec.StderrLimit = kept
		job := r.stage(spec)
		end, err := r.host.Follow(r.Context(), job, nil)
		r.must(err)
		r.same(end, End{How: Exited})
		texts, err := r.host.Read(r.Context(), job, Stdout, Stderr)
		r.must(err)
		r.same(texts[0].Size, int64(size+len("first\nlast\n")))
		r.same(string(texts[0].Head), "first\n"+strings.Repeat("y\n", edge/2-3))
		r.same(string(texts[0].Tail), "\n"+strings.Repeat("y\n", edge/2-3)+"last\n")
		info, err := os.Stat(job.Dir + "/out")
		r.must(err)
		r.same(info.Size() < size*3/4, true)
		var whole bytes.Buffer
		r.must(r.host.Copy(r.Context(), job, Stderr, texts[1].Size, &whole))
		r.same(whole.String(), strings.Repeat("12345\n", kept/6))
	})
}

func TestOutputThatTheHostCannotStoreIsOwnedUpTo(t *testing.T) {
	eachShell(t, func(r *rig) {
		job := r.stage(script(`yes | head -c 100000; exit 2`))
		r.must(os.Symlink("/dev/full", job.Dir+"/out"))
		r.same(r.finish(job).End, End{How: Exited, Code: 2, Incomplete: true})
	})
}

func TestAJobThatCannotStartSaysWhy(t *testing.T) {
	eachShell(t, func(r *rig) {
		r.same(r.run(Spec{Command: []string{"sh"}, Dir: "nowhere"}).How, NoFolder)
		r.same(r.run(Spec{Command: []string{"/no/python"}}).How, NoInterpreter)
		r.same(r.run(Spec{Command: []string{"sh"}, User: "no-such-user"}).How, NoUser)
		r.same(r.run(Spec{Command: []string{"sh"}, User: r.User}).End, End{How: Exited})
	})
}

func TestRootRunsAJobAsAnotherUser(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	nobody, err := user.Lookup("nobody")
	r.must(err)
	got := r.run(Spec{Command: []string{"sh"}, Script: `echo $(id -u) $(id -G) $USER $HOME; echo $0 >/dev/stderr`, User: "nobody"})
	if os.Geteuid() != 0 {
		r.same(got.How, NotRoot)
		return
	}
	r.same(got.End, End{How: Exited})
	r.same(got.stdout, fmt.Sprintln(nobody.Uid, nobody.Gid, "nobody", nobody.HomeDir))
	_, err = os.Stat(strings.TrimSpace(got.stderr))
	r.same(os.IsNotExist(err), true)
}

func TestJobsThatNobodyCameBackForAreSweptAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	forgotten := r.stage(script(`:`))
	recent := r.stage(script(`:`))
	running := r.begin(script(`echo >ready; exec sleep 300`))
	longAgo := time.Now().AddDate(0, -2, 0)
	r.must(os.Chtimes(forgotten.Dir, longAgo, longAgo))
	r.must(os.Chtimes(running.Dir, longAgo, longAgo))
	r.restart()
	r.same(r.finish(recent).How, Exited)
	r.same(fmt.Sprint(r.Files()), fmt.Sprint([]string{running.Dir}))
}

func TestManyJobsShareOneSession(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Settings: []string{"MaxSessions 1"}})
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	const count = 25
	var jobs sync.WaitGroup
	for i := range count {
		jobs.Go(func() {
			// None ends until all have begun.
			job, err := r.host.Stage(ctx, strconv.Itoa(i), script(fmt.Sprintf(`echo >>all; until [ $(wc -l <all) = %d ]; do sleep 0.5; done; exit %d`, count, i)))
			r.same(err, nil)
			end, _ := r.host.Follow(ctx, job, nil)
			r.same(end, End{How: Exited, Code: i})
		})
	}
	jobs.Wait()
	r.same(r.Connections(), 1)
}
