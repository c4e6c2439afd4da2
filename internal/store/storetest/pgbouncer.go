package storetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// PgBouncerURL returns the URL of an empty database behind a PgBouncer with these lines in its settings.
// Without PgBouncer it skips the test, except in CI.
func PgBouncerURL(t testing.TB, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		// Debian keeps it off an ordinary user's PATH.
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("PgBouncer is not installed")
	}
	if err != nil {
		t.Fatal(err)
	}
	server := require(t, shared)
	port, err := freePort()
	if err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(server.dir, fmt.Sprintf("pgbouncer-%d.ini", port))
	text := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d user=belfry
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
%s
`, server.port, port, strings.Join(settings, "\n"))
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil { //nolint:gosec // PgBouncer may run as another user.
		t.Fatal(err)
	}
	pooler := server.command(program, config)
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	address := "127.0.0.1:" + strconv.Itoa(port)
	awaitListener(t, address)
	return strings.Replace(server.NewDatabase(t), "127.0.0.1:"+strconv.Itoa(server.port), address, 1)
}

func awaitListener(t testing.TB, address string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err == nil {
			_ = conn.Close()
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("PgBouncer did not start: %v", err)
		}
	}
}
