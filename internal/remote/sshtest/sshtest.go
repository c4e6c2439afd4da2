// Package sshtest starts OpenSSH on loopback for a test, with sshd's default limits.
package sshtest

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// Options say how a host differs from this machine.
type Options struct {
	// Shell is the program that stands in for sh. With "busybox", so it does for every utility.
	Shell string
	// Without names programs that the host lacks.
	Without []string
	// LoginShell is given each command, as the account's own would be.
	LoginShell string
	// Settings are lines for sshd_config.
	Settings []string
}

// A Server is a host on which the test's own account can sign in.
type Server struct {
	// Relay stands between a client and sshd.
	*Relay
	User string
	// PrivateKey is authorized. HostKey is the public one.
	PrivateKey, HostKey string
	// Home and Temp are the account's folders there, and begin empty.
	Home, Temp string

	t       testing.TB
	dir     string
	options Options
	sshd    *exec.Cmd
}

// Start returns a running Server. Without OpenSSH it skips the test, except in CI.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	account, err := user.Current()
	must(t, err)
	dir := t.TempDir()
	s := &Server{t: t, dir: dir, options: options, User: account.Username, Home: filepath.Join(dir, "home"), Temp: filepath.Join(dir, "tmp")}
	must(t, os.Mkdir(s.Home, 0o700))
	must(t, os.Mkdir(s.Temp, 0o700))
	var line string
	s.PrivateKey, line = NewKey(t)
	s.Authorize(line)
	s.Relay = newRelay(t)
	t.Cleanup(s.Reboot)
	t.Cleanup(s.stop)
	s.ChangeHostKey()
	return s
}

// NewKey returns a private key and its public line.
func NewKey(t testing.TB) (private, public string) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(privateKey, "")
	must(t, err)
	key, err := ssh.NewPublicKey(publicKey)
	must(t, err)
	return string(pem.EncodeToMemory(block)), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// Settings are those of a connection to the server.
func (s *Server) Settings() map[string]string {
	host, port, _ := net.SplitHostPort(s.Address)
	return map[string]string{"host": host, "port": port, "user": s.User, "private_key": s.PrivateKey, "host_key": s.HostKey}
}

// Authorize makes a line all of authorized_keys.
func (s *Server) Authorize(line string) { s.write("authorized_keys", line+"\n") }

// ChangeHostKey starts sshd afresh with a new key, and drops its connections.
func (s *Server) ChangeHostKey() {
	s.t.Helper()
	s.stop()
	var private string
	private, s.HostKey = NewKey(s.t)
	s.write("host_key", private)
	for try := 0; !s.start(); try++ {
		if try == 5 {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			s.t.Fatalf("sshd did not start: %s", log)
		}
	}
}

// start reports whether sshd got the port that was free a moment before.
func (s *Server) start() bool {
	s.t.Helper()
	probe := listen(s.t, "127.0.0.1:0")
	address := probe.Addr().String()
	must(s.t, probe.Close())
	lines := append([]string{
		"ListenAddress " + address, "HostKey " + filepath.Join(s.dir, "host_key"), "PidFile " + filepath.Join(s.dir, "pid"),
		"AuthorizedKeysFile " + filepath.Join(s.dir, "authorized_keys"), "StrictModes no", "UsePAM no", "PasswordAuthentication no",
		fmt.Sprintf("SetEnv HOME=%s TMPDIR=%s PATH=%s", s.Home, s.Temp, s.path()),
	}, s.options.Settings...)
	if s.options.LoginShell != "" {
		lines = append(lines, "ForceCommand exec "+Program(s.t, s.options.LoginShell)+` -c "$SSH_ORIGINAL_COMMAND"`)
	}
	s.write("config", strings.Join(lines, "\n")+"\n")
	if os.Geteuid() == 0 {
		must(s.t, os.MkdirAll("/run/sshd", 0o755)) // its service would have made it
	}
	_ = os.Remove(filepath.Join(s.dir, "pid"))
	s.sshd = exec.Command(Program(s.t, "sshd"), "-D", "-f", filepath.Join(s.dir, "config"), "-E", filepath.Join(s.dir, "log"))
	must(s.t, s.sshd.Start())
	ctx, exited := context.WithTimeout(context.Background(), time.Minute)
	go func(sshd *exec.Cmd) {
		_ = sshd.Wait()
		exited()
	}(s.sshd)
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(s.dir, "pid")); err == nil {
			s.lead(address)
			return true
		}
	}
	return false
}

func (s *Server) stop() {
	if s.sshd != nil {
		_ = s.sshd.Process.Kill()
	}
	s.Drop()
}

// path returns the host's PATH, which for an ordinary host is the system's.
func (s *Server) path() string {
	if s.options.Shell == "" && s.options.Without == nil {
		return "/usr/bin:/bin"
	}
	programs := map[string]string{}
	if s.options.Shell == "busybox" {
		busybox := Program(s.t, "busybox")
		applets, err := exec.Command(busybox, "--list").Output()
		must(s.t, err)
		for applet := range strings.FieldsSeq(string(applets)) {
			programs[applet] = busybox
		}
	} else {
		for name := range strings.FieldsSeq("awk cat chown date dd env find grep head id mkdir mkfifo mktemp mv printf ps rm setsid sleep sort tail tee timeout tr uname wc yes") {
			programs[name] = Program(s.t, name)
		}
	}
	programs["sh"] = Program(s.t, cmp.Or(s.options.Shell, "sh"))
	for _, name := range s.options.Without {
		delete(programs, name)
	}
	bin, err := os.MkdirTemp(s.dir, "bin")
	must(s.t, err)
	for name, program := range programs {
		must(s.t, os.Symlink(program, filepath.Join(bin, name)))
	}
	return bin
}

// Program returns the path of one. If it is not installed it skips the test, except in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		// Debian keeps sshd off an ordinary user's PATH.
		program, err = exec.LookPath("/usr/sbin/" + name)
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(name + " is not installed")
	}
	must(t, err)
	return program
}

// Files lists what is in Temp.
func (s *Server) Files() []string {
	files, err := filepath.Glob(filepath.Join(s.Temp, "*"))
	must(s.t, err)
	return files
}

// Processes returns, by id, the command lines of what runs on the host for its jobs. It needs Linux.
func (s *Server) Processes() map[int]string {
	found := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		environment, _ := os.ReadFile(file)
		line, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
		isAgent := string(line) == "sh\x00"
		if strings.Contains(string(environment), "HOME="+s.Home+"\x00") && !isAgent {
			var pid int
			_, _ = fmt.Sscanf(file, "/proc/%d/", &pid)
			found[pid] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}

// freeze is Linux's SIGSTOP, for which Windows has no name.
const freeze = syscall.Signal(19)

// Reboot kills all of those, and drops the connections. Files stay.
func (s *Server) Reboot() {
	s.Down()
	defer s.Up()
	// All are frozen first, so that none sees another die. That takes more rounds if some were forking.
	frozen := map[int]bool{}
	for count := -1; count < len(frozen); {
		count = len(frozen)
		for pid := range s.Processes() {
			frozen[pid] = true
			signal(pid, freeze)
		}
	}
	for pid := range frozen {
		signal(pid, os.Kill)
	}
}

func signal(pid int, which os.Signal) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Signal(which)
	}
}

func (s *Server) write(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
