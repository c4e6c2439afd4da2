package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/store/storetest"
)

// asBelfry makes the test binary act as the belfry command, for the shell to call.
const asBelfry = "BELFRY_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asBelfry) == "" {
		os.Exit(m.Run())
	}
	ctx, stop := context.WithCancel(context.Background())
	args := os.Args[1:]
	if len(args) > 0 && args[0] == "serve" {
		args = append(args, "--listen", "127.0.0.1:0")
	}
	err := run(ctx, args, &console{in: os.Stdin, out: stopWhenReady(stop), err: os.Stderr})
	if err != nil {
		fmt.Fprintln(os.Stderr, "belfry:", err)
		os.Exit(1)
	}
}

// stopWhenReady passes output on, and ends a server once it has started.
type stopWhenReady func()

func (stop stopWhenReady) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "Ready at ") {
		stop()
	}
	return os.Stdout.Write(text)
}

var (
	// cannotRun has the lines that build, install, measure or need another shell. Any other must work.
	cannotRun = regexp.MustCompile(`(?m)^(\w+=\S+ )*(sudo (apt|systemctl|journalctl)|docker|goreleaser|npm|go (test|install|tool|run \./bench))\b.*$|^.*completion (zsh|fish).*$`)
	// asInstalled has the other ways in which the manual starts belfry.
	asInstalled = strings.NewReplacer("go run ./cmd/belfry", "belfry", "sudo -u belfry ", "", "\\\n", " ")

	webAddress      = regexp.MustCompile(`https?://[^/\s"']+`)
	databaseAddress = regexp.MustCompile(`postgres(ql)?://[^\s"']+`)
	sshHost         = regexp.MustCompile(`(?m)^ssh (\S+)`)
	systemFolder    = regexp.MustCompile(`([\s=<>@"'])/(var|etc|srv|opt|home|tmp)/`)
)

func TestShellExamplesInTheDocsRun(t *testing.T) {
	all := examples(t)
	checked := 0
	for _, e := range all {
		script := cannotRun.ReplaceAllString(asInstalled.Replace(e.text), "")
		if e.language != "sh" || strings.TrimSpace(script) == "" {
			continue
		}
		checked++
		t.Run(e.page, func(t *testing.T) {
			s := newStage(t)
			s.furnish(all)
			if host := sshHost.FindStringSubmatch(script); host != nil {
				s.install("ssh", `shift; exec "$@"`)
				s.addHost(host[1])
			}
			if strings.Contains(script, "/ping/SECRET") {
				script = s.monitorDump(all, script)
			}
			shell := exec.CommandContext(t.Context(), s.realProgram("bash"), "-euxo", "pipefail", "-c", s.localize(script))
			shell.Dir = s.home
			shell.Env = []string{
				"HOME=" + s.home, "PATH=" + filepath.Join(s.home, "bin"), asBelfry + "=1",
				"BELFRY_SERVER=" + s.site.URL, "BELFRY_TOKEN=" + s.site.Token(auth.Admin),
			}
			// A server of the example's own must not open the data of the one that is running.
			if !strings.Contains(script, "belfry serve") {
				shell.Env = append(shell.Env, "BELFRY_DATA="+filepath.Join(s.home, "data"))
			}
			output, err := shell.CombinedOutput()
			// A failure within $( ) or <( ) does not end the shell.
			if err != nil || regexp.MustCompile(`(?m)^belfry: |command not found`).Match(output) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	atLeast(t, 12, checked)
}

// localize moves every address and folder of a script onto the stage.
func (s *stage) localize(script string) string {
	script = systemFolder.ReplaceAllString(script, "${1}"+s.home+"/$2/")
	script = webAddress.ReplaceAllLiteralString(script, s.site.URL)
	if databaseAddress.MatchString(script) {
		script = databaseAddress.ReplaceAllLiteralString(script, "'"+storetest.PostgresURL(s.t)+"'")
	}
	return strings.ReplaceAll(script, "…", "what-the-reader-chooses")
}

// monitorDump publishes the manual's monitor, and has a script run a job of the stage's and report it there.
func (s *stage) monitorDump(all []example, script string) string {
	s.t.Helper()
	shown := slices.IndexFunc(all, func(e example) bool { return e.page == "monitors.md" && e.language == "yaml" })
	apptest.Publish(s.t, s.site.App, "dump", all[shown].text)
	address, err := s.site.App.Addresses.Of(s.t.Context(), apptest.Admin, "dump", "dump")
	s.must(err)
	s.install("dump", "echo dumped")
	// This script has its own -f, which curl refuses beside --fail-with-body.
	s.install("curl", `exec `+s.realProgram("curl")+` -q --connect-to ::`+strings.TrimPrefix(s.site.URL, "http://")+` "$@"`)
	return strings.NewReplacer("/ping/SECRET", address.Path, "/usr/local/bin/", "").Replace(script)
}

// furnish gives the stage what the manual's reader is taken to have: the files that it shows, a live flow, a draft and an account.
func (s *stage) furnish(all []example) {
	s.t.Helper()
	self, err := os.Executable()
	s.must(err)
	s.install("belfry", `exec '`+self+`' "$@"`)
	// Whatever address curl is given, it connects to the stage.
	s.install("curl", `exec `+s.realProgram("curl")+` -q -sS --fail-with-body --connect-to ::`+strings.TrimPrefix(s.site.URL, "http://")+` "$@"`)
	s.install("crontab", `cat "$HOME/crontab"`)
	for _, e := range all {
		if e.language == "crontab" {
			s.write("crontab", e.text)
		}
		doc, err := flow.Parse([]byte(e.text))
		if e.language != "yaml" || err != nil {
			continue
		}
		switch doc.Name {
		case "Order sync":
			apptest.Save(s.t, s.site.App, "order-sync", e.text)
		case "Ping":
			s.adapt(&doc)
			s.write("ping.yaml", string(doc.YAML()))
			s.write("flows/ping.yaml", string(doc.YAML()))
			doc.Description = "An earlier version"
			apptest.Publish(s.t, s.site.App, "ping", string(doc.YAML()))
		}
	}
	export, err := os.ReadFile("../../internal/importer/testdata/orders.n8n.json")
	s.must(err)
	s.write("workflow.json", string(export))

	s.must(os.MkdirAll(filepath.Join(s.home, "var/lib"), 0o700))
	s.must(os.Symlink(filepath.Join(s.home, "data"), filepath.Join(s.home, "var/lib/belfry")))
	link, err := s.site.App.Accounts.SetUpPath(s.t.Context())
	s.must(err)
	s.site.Stranger().Post(link, "email", "admin@example.com", "password", "correct horse battery").Want(http.StatusSeeOther)
}
