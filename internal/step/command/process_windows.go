package commandstep

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func shellCommand(shell []string, script string) *exec.Cmd {
	if len(shell) > 0 && strings.TrimSuffix(strings.ToLower(filepath.Base(shell[0])), ".exe") != "cmd" {
		return exec.Command(shell[0], append(shell[1:], "-c", script)...)
	}
	// cmd.exe does not unquote its arguments as other programs do; with /S it drops just the outer quotes.
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + strings.ReplaceAll(strings.TrimSpace(script), "\n", " & ") + `"`}
	return cmd
}

// startable looks for a shebang's interpreter in the path, as Windows has no /usr/bin.
func startable(shebang []string) []string {
	if !strings.HasPrefix(shebang[0], "/") {
		return shebang
	}
	name, options := programOf(shebang)
	return append([]string{name}, options...)
}

// discardRest goes on reading for as long as the server runs.
func (o *outlet) discardRest() {
	go func() {
		<-o.drained
		_ = o.reader.Close()
	}()
}

// A processGroup is a job object, whose processes Windows ends when its handle closes, however the server dies.
type processGroup struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd, _ string) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	group := &processGroup{job}
	err = group.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		group.kill()
		return nil, err
	}
	// This fails for a command that has already ended, which needs no job.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return group, nil
}

func (g *processGroup) limit(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// letGo has the job's processes live on when it is closed.
func (g *processGroup) letGo() { _ = g.limit(0) }

// lingers is not known here, so only a process that holds the command's output is noticed.
func (g *processGroup) lingers() bool { return false }

// terminate is kill, as Windows has no polite signal for a process without a console.
func (g *processGroup) terminate() { g.kill() }

func (g *processGroup) kill() {
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
		g.job = 0
	}
}

// keepWatched has nothing to do, as the system itself ends the job with the server.
func (g *processGroup) keepWatched() {}
