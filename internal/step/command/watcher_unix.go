//go:build unix

package commandstep

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// watchScript reads lines of the form "slot N session ID", "slot N file PATH" and "slot N over". The first word shows that a
// line is whole. It takes over from an earlier shell through its environment. The rest is processGroup.signal in sh:
// a process's state, parent, group and session follow the last ") " of its stat.
const watchScript = `trap '' TERM INT HUP
while read -r first slot word value; do
	[ "$first" = slot ] || continue
	case $slot in '' | *[!0-9]*) continue ;; esac
	[ "$slot" -le "$last" ] || last=$slot
	case $word in
	session | file) eval "${word}_$slot=\$value" ;;
	over) unset "session_$slot" "file_$slot" ;;
	esac
done
sessions=
while [ "$last" -ge 0 ]; do
	eval "session=\$session_$last file=\$file_$last"
	[ -z "$session" ] || { kill -s KILL -- "-$session"; sessions="$sessions $session "; }
	[ -z "$file" ] || command -p rm -f -- "$file"
	last=$((last - 1))
done
[ -z "$sessions" ] || for stat in /proc/[0-9]*/stat; do
	read -r line <"$stat" && set -- ${line##*) } && case $sessions in *" $4 "*) kill -s KILL -- "-$3" ;; esac
done`

// A watcher is a small shell that reads a pipe from the server. When that closes, which it does however the
// server dies, it kills the commands that were running and removes their scripts' files.
// All commands share one, as starting it costs as much as starting a command.
type watcher struct {
	mu sync.Mutex
	// pid is 0 while there is no shell.
	pid int
	// The server keeps the reading end open too, so that the pipe outlasts a shell which is killed.
	reader, writer *os.File
	wards          map[*ward]struct{}
	// slots counts the numbers that it has given to commands, and free is those that it may give again.
	slots int
	free  []int
}

var theWatcher = &watcher{wards: map[*ward]struct{}{}}

// revive starts the shell unless it is there, and tells it of the commands that are running. It needs the lock.
func (w *watcher) revive() (err error) {
	if w.alive() {
		return nil
	}
	w.pid = 0
	if w.reader == nil {
		w.reader, w.writer, err = os.Pipe()
		if err != nil {
			return err
		}
	}
	shell := exec.Command(posixShell, "-c", watchScript)
	shell.Env = []string{fmt.Sprint("last=", w.slots)}
	for ward := range w.wards {
		shell.Env = append(shell.Env, fmt.Sprintf("session_%d=%s", ward.slot, ward.session), fmt.Sprintf("file_%d=%s", ward.slot, ward.file))
	}
	shell.Stdin = w.reader
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		return err
	}
	w.pid = shell.Process.Pid
	return shell.Process.Release()
}

// alive also wakes a shell that was suspended, as its pipe would fill and hold up every command.
func (w *watcher) alive() bool {
	if w.pid == 0 {
		return false
	}
	var status syscall.WaitStatus
	changed, err := syscall.Wait4(w.pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
	if err == nil && changed != 0 && !status.Exited() && !status.Signaled() {
		return syscall.Kill(w.pid, syscall.SIGCONT) == nil
	}
	return err == nil && changed == 0
}

// A ward is one command's slot with the watcher.
type ward struct {
	watcher *watcher
	slot    int
	// firstShell is the watcher's pid when it took the slot.
	firstShell int
	// The watcher's lock guards session, which is "" until the command has started.
	session, file string
}

// newWard takes a slot for a command, whose script's file may be "". The caller must release it.
func (w *watcher) newWard(scriptFile string) (*ward, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.revive(); err != nil {
		return nil, err
	}
	watched := &ward{watcher: w, slot: w.takeSlot(), firstShell: w.pid, file: scriptFile}
	w.wards[watched] = struct{}{}
	if scriptFile != "" {
		watched.tell("file " + scriptFile)
	}
	return watched, nil
}

func (w *watcher) takeSlot() int {
	if len(w.free) == 0 {
		w.slots++
		return w.slots
	}
	slot := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	return slot
}

func (w *ward) tell(words string) {
	_, _ = fmt.Fprintf(w.watcher.writer, "slot %d %s\n", w.slot, words) // both ends are open
}

// introduce has a command name itself to the watcher before it does anything, so that no moment is unwatched.
func (w *ward) introduce(cmd *exec.Cmd) {
	introduction := fmt.Sprintf("echo slot %d session $$ >&3; exec 3>&-; ", w.slot)
	cmd.ExtraFiles = []*os.File{w.watcher.writer}
	if len(cmd.Args) == 3 && cmd.Path == posixShell && cmd.Args[1] == "-c" {
		// The script's own shell can do it. On the same line, its errors keep their line numbers.
		cmd.Args[2] = introduction + cmd.Args[2]
		return
	}
	cmd.Args = append([]string{"sh", "-c", introduction + `exec "$@"`, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = posixShell
}

// started notes the command's session for a later shell.
func (w *ward) started(session int) {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	w.session = strconv.Itoa(session)
	if w.firstShell != w.watcher.pid {
		w.tell("session " + w.session)
	}
}

// keepWatched replaces a shell that has been killed.
func (w *ward) keepWatched() {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	_ = w.watcher.revive() // it is asked again soon
}

func (w *ward) release() {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	w.tell("over")
	delete(w.watcher.wards, w)
	w.watcher.free = append(w.watcher.free, w.slot)
}
