package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// A served is "belfry serve" running in this process.
type served struct {
	url, setUpLink string
	stop           func()
}

func startServing(t *testing.T, args ...string) served {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), &console{out: writer, err: t.Output()})
		_ = writer.Close()
		ended <- err
	}()
	server := served{stop: sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("serve: %v", err)
		}
	})}
	t.Cleanup(server.stop)
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		if address, ready := strings.CutPrefix(lines.Text(), "Ready at "); ready {
			server.url = address
			return server
		}
		if strings.Contains(lines.Text(), "/join/") {
			server.setUpLink = strings.TrimSpace(lines.Text())
		}
	}
	t.Fatal("serve ended before it was ready")
	return server
}

func printedBy(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), args, &console{out: &out, err: &out}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// statusOfPost sends a form, with a token if there is one, and follows no redirect.
func statusOfPost(t *testing.T, address, token string, form url.Values) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestAccountsAreMadeAndRecoveredFromTheCommandLine(t *testing.T) {
	data := filepath.Join(t.TempDir(), "new folder")
	t.Setenv("BELFRY_DATA", data)
	before := printedBy(t, "token", "create", "before")
	server := startServing(t)
	beside := printedBy(t, "token", "create", "beside", "--expires", "90d")
	for _, printed := range []string{before, beside} {
		if !regexp.MustCompile(`^belfry_\w{26}\n$`).MatchString(printed) {
			t.Fatalf("token create printed %q", printed)
		}
		if status := statusOfPost(t, server.url+"/settings/default-zone", strings.TrimSpace(printed), nil); status != http.StatusSeeOther {
			t.Errorf("an admin's request got %d", status)
		}
	}

	account := url.Values{"email": {"admin@example.com"}, "password": {"correct horse battery"}}
	for _, want := range []int{http.StatusSeeOther, http.StatusGone} {
		if status := statusOfPost(t, server.setUpLink, "", account); status != want {
			t.Fatalf("the set-up link gave %d, want %d", status, want)
		}
	}
	account.Set("password", strings.TrimSpace(printedBy(t, "user", "reset-password", "admin@example.com")))
	assertPrivate(t, data, strings.TrimSpace(before), account.Get("password"), filepath.Base(server.setUpLink))

	server.stop()
	server = startServing(t)
	if status := statusOfPost(t, server.url+"/sign-in", "", account); status != http.StatusSeeOther || server.setUpLink != "" {
		t.Errorf("after a restart, sign-in gave %d and the set-up link is %q", status, server.setUpLink)
	}
}

func assertPrivate(t *testing.T, data string, secrets ...string) {
	t.Helper()
	err := filepath.Walk(data, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		content, _ := os.ReadFile(path)
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds the secret %s", path, secret)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatStopsStartUpIsOneClearLine(t *testing.T) {
	busy, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	taken := strings.TrimPrefix(startServing(t, "--data", busy).url, "http://")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"address already in use":        {"--listen", taken},
		"missing port":                  {"--listen", "127.0.0.1"},
		"already using the data folder": {"--data", busy},
		"cannot create the data folder": {"--data", filepath.Join(file, "data")},
		"cannot connect to PostgreSQL":  {"--db", "postgres://belfry:hunter2@" + taken + "/belfry?connect_timeout=1"},
		"database URL is not valid":     {"--db", "postgres://belfry:hunter2@%"},
		"with no path":                  {"--base-url", "https://example.com/belfry"},
		"not an IP address":             {"--trusted-proxies", "10.0.0.0/8, proxy"},
		"--min-interval":                {"--min-interval", "soon"},
		"needs both --oidc-issuer":      {"--oidc-client-id", "belfry"},
		"needs --db":                    {"--role", "worker"},
		file:                            {"--tzdata", file},
	} {
		args = append([]string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, args...)
		err := run(t.Context(), args, &console{out: io.Discard, err: io.Discard})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: got %v, want one line with %q", args[5:], err, want)
		}
	}
}

func TestTheBaseURLIsSpelledAsBrowsersSendIt(t *testing.T) {
	var got origin
	if err := got.UnmarshalText([]byte(" HTTPS://Belfry.Example.com:443/ ")); err != nil || got != "https://belfry.example.com" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnEmptySettingMeansItsDefault(t *testing.T) {
	home, working := t.TempDir(), t.TempDir()
	t.Chdir(working)
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_DATA_HOME", "BELFRY_DATA", "BELFRY_TZDATA", "BELFRY_MIN_INTERVAL", "BELFRY_ROLE", "BELFRY_PAUSED"} {
		t.Setenv(name, "")
	}
	startServing(t, "--data", "")
	inHome, _ := os.ReadDir(home)
	if inWorking, _ := os.ReadDir(working); len(inWorking) > 0 || len(inHome) == 0 {
		t.Errorf("the working folder has %v and the home folder %v", inWorking, inHome)
	}
}
