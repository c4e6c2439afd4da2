//go:build unix

package step

import (
	"io"
	"os/exec"
	"syscall"
)

func shellCommand(shell []string, script string) *exec.Cmd {
	if len(shell) == 0 {
		shell = []string{"/bin/sh"}
	}
	return exec.Command(shell[0], append(shell[1:], "-c", script)...)
}

// A processGroup holds a command and all that it starts. Its leader is a small shell that reads a
// pipe from the server and kills the group when that closes, which it does however the server dies.
type processGroup struct {
	leader *exec.Cmd
}

const leaderScript = `trap '' TERM INT HUP; echo; read _; kill -s KILL 0`

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	leader := exec.Command("/bin/sh", "-c", leaderScript)
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := leader.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	group := &processGroup{leader}
	if _, err = io.ReadFull(ready, make([]byte, 1)); err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
		err = cmd.Start()
	}
	if err != nil {
		group.kill()
		return nil, err
	}
	return group, nil
}

func (g *processGroup) terminate() { _ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGTERM) }

// kill signals only while the leader has not been waited for, as until then its id cannot be reused.
func (g *processGroup) kill() {
	if g.leader.ProcessState == nil {
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
		_ = g.leader.Wait()
	}
}
