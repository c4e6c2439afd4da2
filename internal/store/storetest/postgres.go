package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A Postgres is a private PostgreSQL server on loopback. It lasts until the test process ends.
type Postgres struct {
	bin, dir  string
	port      int
	settings  string
	databases atomic.Int64
}

var (
	shared = sync.OnceValues(func() (*Postgres, error) { return startPostgres("-c fsync=off -c max_connections=300") })
	// lifelines keeps the pipes open whose closing stops the servers.
	lifelines sync.Map
)

// PostgresURL returns the URL of an empty database. Without PostgreSQL it skips the test, except in CI.
func PostgresURL(t testing.TB) string {
	t.Helper()
	return require(t, shared).NewDatabase(t)
}

// StartPostgres starts a server with default settings that the test may stop and start.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	return require(t, func() (*Postgres, error) { return startPostgres("") })
}

func require(t testing.TB, start func() (*Postgres, error)) *Postgres {
	t.Helper()
	if postgresBin() == "" && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL is not installed")
	}
	server, err := start()
	if err != nil {
		t.Fatal(err)
	}
	return server
}

// postgresBin finds the server's programs, which Debian keeps off the PATH.
func postgresBin() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return ""
}

func startPostgres(settings string) (*Postgres, error) {
	dir, err := os.MkdirTemp("", "belfry-postgres")
	if err != nil {
		return nil, fmt.Errorf("starting PostgreSQL: %w", err)
	}
	port, err := freePort()
	if err != nil {
		return nil, fmt.Errorf("starting PostgreSQL: %w", err)
	}
	p := &Postgres{bin: postgresBin(), dir: dir, port: port, settings: settings}
	if os.Geteuid() == 0 {
		const nobody = 65534
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, fmt.Errorf("starting PostgreSQL: %w", err)
		}
	}
	// The shell's input closes when this process ends, however it ends.
	janitor := p.command("sh", "-c", `cat; "$0" -D "$1" -m immediate stop; rm -rf "$1"`, filepath.Join(p.bin, "pg_ctl"), dir)
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		lifelines.Store(p, lifeline)
		err = janitor.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting PostgreSQL: %w", err)
	}
	if err := p.run("initdb", "-U", "belfry", "-A", "trust", "-E", "UTF8", "--no-sync"); err != nil {
		return nil, err
	}
	return p, p.Start()
}

func freePort() (int, error) {
	probe, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return probe.Addr().(*net.TCPAddr).Port, probe.Close()
}

// Start starts the server and waits until it accepts connections.
func (p *Postgres) Start() error {
	return p.run("pg_ctl", "-w", "-l", filepath.Join(p.dir, "log"), "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k %s %s", p.port, p.dir, p.settings), "start")
}

// Stop stops the server as a crash would.
func (p *Postgres) Stop() error { return p.run("pg_ctl", "-w", "-m", "immediate", "stop") }

// NewDatabase creates an empty database and returns its URL.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	url := func(name string) string {
		return fmt.Sprintf("postgres://belfry@127.0.0.1:%d/%s?sslmode=disable", p.port, name)
	}
	conn, err := pgx.Connect(t.Context(), url("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	name := fmt.Sprintf("test%d", p.databases.Add(1))
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return url(name)
}

func (p *Postgres) run(program string, args ...string) error {
	output, err := p.command(filepath.Join(p.bin, program), append([]string{"-D", p.dir}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// PostgreSQL and PgBouncer refuse to run as root.
func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		program, args = "setpriv", append([]string{"--reuid", "65534", "--regid", "65534", "--clear-groups", program}, args...)
	}
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = "/"
	return cmd
}
