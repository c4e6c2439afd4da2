package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

// A terminalUser runs commands against a real server, whose clock stands at noon on Wednesday 10 March 2027.
type terminalUser struct {
	t     testing.TB
	site  *webtest.Site
	clock *apptest.Clock
	stdin string
}

// connect starts a server and points the BELFRY_ variables at it.
func connect(t testing.TB) *terminalUser {
	t.Helper()
	clock := apptest.NewClock(t, "2027-03-10T12:00:00Z")
	site := webtest.New(t, clock.Use)
	t.Setenv("BELFRY_SERVER", site.URL+"/")
	t.Setenv("BELFRY_TOKEN", site.Token(auth.Admin))
	return &terminalUser{t: t, site: site, clock: clock}
}

// A printed is what a command wrote.
type printed struct {
	t        testing.TB
	out, err string
}

func (u *terminalUser) try(args ...string) (printed, error) {
	var out, errOut strings.Builder
	err := run(u.t.Context(), args, &console{in: strings.NewReader(u.stdin), out: &out, err: &errOut})
	if err != nil {
		errOut.WriteString(err.Error())
	}
	return printed{u.t, out.String(), errOut.String()}, err
}

func (u *terminalUser) runs(args ...string) printed {
	u.t.Helper()
	p, err := u.try(args...)
	if err != nil {
		u.t.Fatalf("%v: %s", args, p.err)
	}
	return p
}

func (u *terminalUser) fails(args ...string) printed {
	u.t.Helper()
	p, err := u.try(args...)
	if err == nil {
		u.t.Fatalf("%v succeeded: %s", args, p.out)
	}
	return p
}

func (p printed) says(texts ...string) printed {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.out+p.err, text) {
			p.t.Errorf("no %q in\n%s%s", text, p.out, p.err)
		}
	}
	return p
}

// folderOf writes files, given as names and contents in turn.
func folderOf(t testing.TB, pairs ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(folder, pairs[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestFailuresToConnectNameTheCause(t *testing.T) {
	u := connect(t)
	other := httptest.NewServer(http.NotFoundHandler())
	u.fails("runs", "--server", other.URL).says("404", "not as Belfry does")
	other.Close()
	u.fails("runs", "--server", other.URL).says("cannot reach Belfry at " + other.URL)
	u.fails("runs", "--token", "wrong").says("does not accept the token")
	u.fails("runs", "--token", "").says("BELFRY_TOKEN")
	u.fails("pause", "--all", "--token", u.site.Token(auth.Viewer)).says("editor role")
	u.runs("runs", "--server", strings.TrimPrefix(u.site.URL, "http://")+"/api/v1").says("No runs")
}

func TestCompletion(t *testing.T) {
	u := &terminalUser{t: t}
	for line, want := range map[string]string{
		"ru":              "run runs",
		"token ":          "create",
		"apply flows --d": "--dry-run",
		"completion ":     "bash zsh fish",
		"check ":          "",
		"run --at ":       "",
	} {
		if got := strings.Fields(u.runs(append([]string{"complete", "--"}, strings.Split(line, " ")...)...).out); strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	u.runs("completion", "bash").says("complete -o default")
}
