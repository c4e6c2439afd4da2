package storetest

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"belfry/internal/store"
)

// smallDiskVariable names the small file system to the process that runs on it.
const smallDiskVariable = "BELFRY_TEST_SMALL_DISK"

// A SmallDisk is a real file system that a test can fill.
type SmallDisk struct {
	// Options open an empty database that lies on it.
	Options store.Options

	dir string
}

// OnSmallDisks runs test for each kind of database, in a process of its own that has mounted a tmpfs which no other can see.
// It skips the test where that is not allowed. PostgreSQL's write-ahead log lies elsewhere.
func OnSmallDisks(t *testing.T, mebibytes int, test func(*testing.T, SmallDisk)) {
	t.Helper()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir := os.Getenv(smallDiskVariable)
			if dir == "" {
				rerunOnSmallDisk(t, mebibytes)
				return
			}
			disk := SmallDisk{Options: store.Options{Dir: filepath.Join(dir, "data")}, dir: dir}
			if kind == "postgres" {
				disk.Options = store.Options{Dir: t.TempDir(), URL: databaseIn(t, filepath.Join(dir, "tablespace"))}
			}
			test(t, disk)
		})
	}
}

func rerunOnSmallDisk(t *testing.T, mebibytes int) {
	dir, err := os.MkdirTemp("", "belfry-small-disk") // PostgreSQL's account cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Remove(dir) }()
	mounted := func(command ...string) *exec.Cmd {
		script := fmt.Sprintf(`mount -t tmpfs -o size=%dm none "$0" && exec "$@"`, mebibytes)
		return exec.CommandContext(t.Context(), "unshare", append([]string{"--mount", "sh", "-c", script, dir}, command...)...)
	}
	if output, err := mounted("true").CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small file system: %v: %s", err, output)
	}
	rerun := mounted(os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	rerun.Env = append(os.Environ(), smallDiskVariable+"="+dir)
	output, err := rerun.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Skipf("%s", output)
	}
}

func databaseIn(t *testing.T, dir string) string {
	const nobody = 65534
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(dir, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	url := PostgresURL(t)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	for _, statement := range []string{"CREATE TABLESPACE small LOCATION '" + dir + "'", "CREATE DATABASE small TABLESPACE small"} {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	return strings.Replace(url, "/"+conn.Config().Database+"?", "/small?", 1)
}

func (d SmallDisk) filler() string { return filepath.Join(d.dir, "filler") }

// Fill takes all the room but so many bytes, as another program might, and returns how much it took.
func (d SmallDisk) Fill(t *testing.T, leave int64) int64 {
	t.Helper()
	file, err := os.OpenFile(d.filler(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	taken, _ := io.Copy(file, rand.Reader) // it ends only by failing
	info, err := file.Stat()
	if err == nil {
		err = file.Truncate(max(0, info.Size()-leave))
	}
	if err != nil {
		t.Fatal(err)
	}
	return taken - leave
}

// Free gives back what Fill took.
func (d SmallDisk) Free(t *testing.T) {
	t.Helper()
	if err := os.Remove(d.filler()); err != nil {
		t.Fatal(err)
	}
}
