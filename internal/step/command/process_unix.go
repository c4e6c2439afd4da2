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

const posixShell = "/bin/sh"

func shellCommand(shell []string, script string) *exec.Cmd {
	words := shellWords(shell, script)
	return exec.Command(words[0], words[1:]...)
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
type processGroup struct {
	session int
	// ward is nil once the group is let go.
	ward *ward
	// emptied says that its last process has ended, after which none can join it.
	emptied bool
}

func startGroup(cmd *exec.Cmd, scriptFile string) (*processGroup, error) {
	watched, err := theWatcher.newWard(scriptFile)
	if err != nil {
		return nil, err
	}
	watched.introduce(cmd)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		watched.release()
		return nil, err
	}
	watched.started(cmd.Process.Pid)
	return &processGroup{session: cmd.Process.Pid, ward: watched}, nil
}

// keepWatched sees to it that the group would still end with the server.
func (g *processGroup) keepWatched() { g.ward.keepWatched() }

// processNames lists /proc, unsorted.
func processNames() []string {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(-1)
	return names
}

// living lists the process groups of the session that have a live process. Without /proc it finds none.
func (g *processGroup) living() (groups []int) {
	if g.emptied {
		return nil
	}
	names := processNames()
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if session, _ := unix.Getsid(pid); session != g.session {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + name + "/stat")
		if group, _ := unix.Getpgid(pid); group > 1 && !bytes.Contains(stat, []byte(") Z ")) {
			groups = append(groups, group)
		}
	}
	// A server that is out of file descriptors cannot list any.
	g.emptied = len(groups) == 0 && len(names) > 0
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
	if g.ward == nil {
		return
	}
	g.signal(syscall.SIGKILL)
	g.letGo()
}

// letGo ends the watch, after which nothing is killed.
func (g *processGroup) letGo() {
	g.ward.release()
	g.ward = nil
}
