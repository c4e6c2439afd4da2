//go:build unix

package commandstep

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// watchScript reads lines of the form "SLOT session ID", "SLOT file PATH" and "SLOT over". The rest is
// processGroup.signal in sh: a process's state, parent, group and session follow the last ") " of its stat.
const watchScript = `trap '' TERM INT HUP
last=0
while read -r slot word value; do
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
	pid int
	// The server keeps the reading end open too, so that writing to a watcher which was killed harms nobody.
	reader, writer *os.File
	// slots counts the numbers that it has given to commands, and free is those that it may give again.
	slots int
	free  []int
}

var (
	// watcherMu guards currentWatcher, and the slots of all watchers.
	watcherMu      sync.Mutex
	currentWatcher *watcher
)

func startWatcher() (*watcher, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	shell := exec.Command(posixShell, "-c", watchScript)
	shell.Env = []string{}
	shell.Stdin = reader
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		_ = reader.Close()
		_ = writer.Close()
		return nil, err
	}
	w := &watcher{pid: shell.Process.Pid, reader: reader, writer: writer}
	return w, shell.Process.Release()
}

func (w *watcher) alive() bool {
	ended, err := syscall.Wait4(w.pid, nil, syscall.WNOHANG, nil)
	return err == nil && ended == 0
}

// A ward is one command's slot with the watcher.
type ward struct {
	watcher *watcher
	slot    int
}

// newWard takes a slot for a command, whose script's file may be "". The caller must release it.
func newWard(scriptFile string) (*ward, error) {
	watcherMu.Lock()
	defer watcherMu.Unlock()
	if currentWatcher == nil || !currentWatcher.alive() {
		started, err := startWatcher()
		if err != nil {
			return nil, err
		}
		currentWatcher = started
	}
	w := &ward{watcher: currentWatcher, slot: currentWatcher.takeSlot()}
	if scriptFile != "" {
		w.tell("file " + scriptFile)
	}
	return w, nil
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
	_, _ = fmt.Fprintf(w.watcher.writer, "%d %s\n", w.slot, words) // both ends are open
}

// introduce has a command name itself to the watcher before it does anything, so that no moment is unwatched.
func (w *ward) introduce(cmd *exec.Cmd) {
	introduction := fmt.Sprintf("echo %d session $$ >&3; exec 3>&-; ", w.slot)
	cmd.ExtraFiles = []*os.File{w.watcher.writer}
	if len(cmd.Args) == 3 && cmd.Path == posixShell && cmd.Args[1] == "-c" {
		// The script's own shell can do it. On the same line, its errors keep their line numbers.
		cmd.Args[2] = introduction + cmd.Args[2]
		return
	}
	cmd.Args = append([]string{"sh", "-c", introduction + `exec "$@"`, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = posixShell
}

func (w *ward) release() {
	w.tell("over")
	watcherMu.Lock()
	defer watcherMu.Unlock()
	w.watcher.free = append(w.watcher.free, w.slot)
}
