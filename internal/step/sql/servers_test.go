package sqlstep_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"belfry/internal/certtest"
	"belfry/internal/connection"
	mysqlconn "belfry/internal/connection/mysql"
	postgresconn "belfry/internal/connection/postgres"
	"belfry/internal/store/storetest"
)

const password = "pass-word-1"

// A server is a real one with TLS, on which the user ann has a password.
type server struct {
	kind      *connection.Kind
	address   string
	authority string
	admin     *sql.DB
	databases atomic.Int64
}

func (s *server) isPostgres() bool { return s.kind == postgresconn.Kind }

// newDatabase returns the URL of an empty one of ann's.
func (s *server) newDatabase(t *testing.T) string {
	t.Helper()
	name := fmt.Sprint("shop", s.databases.Add(1))
	statement := "CREATE DATABASE " + name
	if s.isPostgres() {
		statement += " OWNER ann"
	}
	if _, err := s.admin.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s://ann:%s@%s/%s", s.kind.Name, password, s.address, name)
}

// running counts the statements with that text that the server is working on.
func (s *server) running(t *testing.T, text string) (count int) {
	t.Helper()
	query := "SELECT count(*) FROM information_schema.processlist WHERE user = 'ann' AND info LIKE ?"
	if s.isPostgres() {
		query = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'ann' AND state = 'active' AND query LIKE $1"
	}
	if err := s.admin.QueryRowContext(t.Context(), query, "%"+text+"%").Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

func (s *server) do(statements ...string) error {
	for _, statement := range statements {
		if _, err := s.admin.ExecContext(context.Background(), statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

var servers struct {
	sync.Mutex
	postgres, mariaDB *server
	// lifeline stops MariaDB when it is closed, as it is when the process ends.
	lifeline any
}

func postgres(t *testing.T) *server {
	t.Helper()
	servers.Lock()
	defer servers.Unlock()
	if servers.postgres != nil {
		return servers.postgres
	}
	started := storetest.StartPostgres(t)
	url := started.NewDatabase(t)
	s := &server{kind: postgresconn.Kind, address: strings.Split(strings.Split(url, "@")[1], "/")[0]}
	var dir string
	var err error
	s.admin, err = sql.Open("pgx", url)
	must(t, err)
	must(t, s.admin.QueryRowContext(t.Context(), "SHOW data_directory").Scan(&dir))
	s.authority, err = certtest.Write(dir)
	must(t, err)
	if os.Geteuid() == 0 {
		const nobody = 65534
		must(t, errors.Join(os.Chown(filepath.Join(dir, "cert.pem"), nobody, nobody), os.Chown(filepath.Join(dir, "key.pem"), nobody, nobody)))
	}
	must(t, os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte("host all belfry all trust\nhost all all all scram-sha-256\n"), 0o600))
	must(t, s.do("CREATE USER ann PASSWORD '"+password+"'", "ALTER SYSTEM SET ssl = on", "ALTER SYSTEM SET ssl_cert_file = 'cert.pem'",
		"ALTER SYSTEM SET ssl_key_file = 'key.pem'", "ALTER SYSTEM SET fsync = off", "ALTER SYSTEM SET timezone = 'Europe/Berlin'",
		"ALTER SYSTEM SET datestyle = 'German'", "ALTER SYSTEM SET extra_float_digits = -5", "SELECT pg_reload_conf()"))
	eventually(t, "PostgreSQL has its settings", func() bool {
		var ssl string
		return s.admin.QueryRowContext(t.Context(), "SHOW ssl").Scan(&ssl) == nil && ssl == "on"
	})
	servers.postgres = s
	return s
}

const runMariaDB = `set -e
mariadb-install-db --no-defaults --datadir="$0/data" --auth-root-authentication-method=normal --skip-test-db --skip-name-resolve --innodb-log-file-size=8M >"$0/log" 2>&1
/usr/sbin/mariadbd --no-defaults --datadir="$0/data" --user="$(id -un)" --bind-address=127.0.0.1 --port="$1" --socket="$0/socket" --skip-name-resolve \
	--ssl-cert="$0/cert.pem" --ssl-key="$0/key.pem" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --autocommit=0 --default-time-zone=+02:00 >>"$0/log" 2>&1 &
cat; kill -9 $!; rm -rf "$0"`

func mariaDB(t *testing.T) *server {
	t.Helper()
	servers.Lock()
	defer servers.Unlock()
	if servers.mariaDB != nil {
		return servers.mariaDB
	}
	if _, err := exec.LookPath("mariadb-install-db"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("MariaDB is not installed")
	}
	dir, err := os.MkdirTemp("", "belfry-mariadb")
	must(t, err)
	s := &server{kind: mysqlconn.Kind, address: freeAddress(t)}
	s.authority, err = certtest.Write(dir)
	must(t, err)
	_, port, _ := net.SplitHostPort(s.address)
	program := exec.CommandContext(context.Background(), "sh", "-c", runMariaDB, dir, port)
	servers.lifeline, err = program.StdinPipe()
	must(t, errors.Join(err, program.Start()))
	s.admin, err = sql.Open("mysql", "root@tcp("+s.address+")/?autocommit=1")
	must(t, err)
	eventually(t, "MariaDB answers", func() bool { return s.admin.PingContext(t.Context()) == nil })
	must(t, s.do("CREATE USER ann IDENTIFIED BY '"+password+"'", "GRANT ALL ON `shop%`.* TO ann"))
	servers.mariaDB = s
	return s
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func eachServer(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Run("postgres", func(t *testing.T) { test(newRig(t, postgres(t))) })
	t.Run("mysql", func(t *testing.T) { test(newRig(t, mariaDB(t))) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until ", what)
		}
	}
}
