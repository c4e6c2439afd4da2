//go:build linux

package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"belfry/internal/remote/sshtest"
)

// A rig is a real sshd and a Host that leads to it.
type rig struct {
	testing.TB
	*sshtest.Server
	host *Host
}

func newRig(t testing.TB, options sshtest.Options) *rig {
	t.Helper()
	r := &rig{TB: t, Server: sshtest.Start(t, options)}
	r.restart()
	return r
}

func (r *rig) config() Config {
	key, err := ssh.ParsePrivateKey([]byte(r.PrivateKey))
	r.must(err)
	pin, err := ParsePin(r.HostKey)
	r.must(err)
	return Config{Address: r.Address, User: r.User, Key: key, HostKey: pin, Dial: func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}}
}

// restart replaces the Host, as a new Belfry would.
func (r *rig) restart() { r.use(r.config()) }

func (r *rig) use(config Config) {
	if r.host != nil {
		r.host.Close()
	}
	r.host = NewHost(config)
	r.Cleanup(r.host.Close)
}

// eachShell runs a test on hosts that differ in their sh and their utilities.
func eachShell(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for name, options := range map[string]sshtest.Options{
		"dash":                {Shell: "dash", LoginShell: "tcsh"},
		"bash":                {Shell: "bash", LoginShell: "fish"},
		"busybox":             {Shell: "busybox"},
		"mksh":                {Shell: "mksh", LoginShell: "zsh"},
		"bash_without_setsid": {Shell: "bash", Without: []string{"setsid"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, options))
		})
	}
}

func script(text string) Spec { return Spec{Command: []string{"sh", "-c", text}, Grace: time.Second} }

func (r *rig) stage(spec Spec) Job {
	r.Helper()
	job, err := r.host.Stage(r.Context(), rand.Text(), spec)
	r.must(err)
	return job
}

// begin starts a job, and returns once it has made the file ready in the home folder.
func (r *rig) begin(spec Spec) Job {
	r.Helper()
	_ = os.Remove(filepath.Join(r.Home, "ready"))
	job := r.stage(spec)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func(host *Host) { _, _ = host.Follow(ctx, job, nil) }(r.host)
	r.eventually("the job is ready", func() bool { return r.file("ready") != "" })
	return job
}

// An outcome is a job's end and its streams.
type outcome struct {
	End
	log, stdout, stderr string
}

// finish follows a job to its end, and removes it.
func (r *rig) finish(job Job) outcome {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	end, err := r.host.Follow(ctx, job, nil)
	r.must(err)
	texts, err := r.host.Read(ctx, job, Log, Stdout, Stderr)
	r.must(err)
	r.must(r.host.Remove(ctx, job))
	return outcome{end, string(texts[0].Head), string(texts[1].Head), string(texts[2].Head)}
}

func (r *rig) run(spec Spec) outcome {
	r.Helper()
	return r.finish(r.stage(spec))
}

func (r *rig) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.Home, name))
	return string(text)
}

func (r *rig) expectClean() {
	r.Helper()
	r.eventually("nothing is left on the host", func() bool { return len(r.Files())+len(r.Processes()) == 0 })
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain until %s; the host has %v and %v", what, r.Files(), r.Processes())
		}
	}
}

func (r *rig) same(got, want any) {
	r.Helper()
	if got != want {
		r.Errorf("\n got %.300q\nwant %.300q", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}
