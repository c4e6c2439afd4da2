//go:build unix

package commandstep

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func shellCommand(shell []string, script string) *exec.Cmd {
	if len(shell) == 0 {
		shell = []string{"/bin/sh"}
	}
	return exec.Command(shell[0], append(shell[1:], "-c", script)...)
}

func startable(shebang []string) []string { return shebang }

// discardRest hands the pipe to a cat of its own, which ends with the last writer and outlives the server.
func (o *outlet) discardRest() {
	_ = o.reader.SetReadDeadline(time.Now())
	<-o.drained
	sink := exec.Command("cat")
	sink.Stdin = o.reader
	sink.Env = []string{}
	sink.Dir = "/"
	sink.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if sink.Start() == nil {
		go func() { _ = sink.Wait() }()
	}
	_ = o.reader.Close()
}

// A processGroup holds a command and all that it starts. It is a session, because timeout(1) and
// shells with job control leave their process group. A session also has no terminal to hang on.
//
// Its watcher is a small shell that reads a pipe from the server and kills the session when that
// closes, which it does however the server dies. It then also removes the script's file.
type processGroup struct {
	session int
	watcher *exec.Cmd
	pipe    *os.File
}

const (
	// The command names itself to the watcher before it does anything, so no moment is unwatched.
	launchScript = `echo $$ >&3 && exec "$@" 3>&-`
	// This is signal in sh. A process's state, parent, group and session follow the last ") " of its stat.
	watchScript = `trap '' TERM INT HUP; read -r session || exit; read -r _
kill -s KILL -- "-$session"
[ -z "$1" ] || command -p rm -f -- "$1"
for stat in /proc/[0-9]*/stat; do
	read -r line <"$stat" && set -- ${line##*) } && [ "$4" = "$session" ] && kill -s KILL -- "-$3"
done`
)

func startGroup(cmd *exec.Cmd, scriptFile string) (*processGroup, error) {
	heard, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = heard.Close() }()
	group := &processGroup{watcher: exec.Command("/bin/sh", "-c", watchScript, "sh", scriptFile), pipe: pipe}
	group.watcher.Env = []string{}
	group.watcher.Stdin = heard
	group.watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := group.watcher.Start(); err != nil {
		_ = pipe.Close()
		return nil, err
	}
	cmd.Args = append([]string{"sh", "-c", launchScript, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.ExtraFiles = []*os.File{pipe}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		group.kill()
		return nil, err
	}
	group.session = cmd.Process.Pid
	return group, nil
}

// living lists the process groups of the session that have a live process. Without /proc it finds none.
func (g *processGroup) living() (groups []int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if session, _ := unix.Getsid(pid); session != g.session {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat")
		if group, _ := unix.Getpgid(pid); group > 1 && !bytes.Contains(stat, []byte(") Z ")) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (g *processGroup) lingers() bool { return len(g.living()) > 0 }

func (g *processGroup) signal(signal syscall.Signal) {
	groups := append(g.living(), g.session)
	slices.Sort(groups)
	for _, group := range slices.Compact(groups) {
		_ = syscall.Kill(-group, signal)
	}
}

func (g *processGroup) terminate() { g.signal(syscall.SIGTERM) }

// kill acts only once, as the session's id may afterwards be given to another process.
func (g *processGroup) kill() {
	if g.watcher.ProcessState != nil {
		return
	}
	if g.session > 0 {
		g.signal(syscall.SIGKILL)
	}
	g.letGo()
}

// letGo ends the watch, after which nothing is killed.
func (g *processGroup) letGo() {
	_ = g.watcher.Process.Kill()
	_ = g.watcher.Wait()
	_ = g.pipe.Close()
}
