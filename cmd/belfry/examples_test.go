package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/outbound"
	"belfry/internal/remote/sshtest"
	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/starter"
	commandstep "belfry/internal/step/command"
	httpstep "belfry/internal/step/http"
	notifystep "belfry/internal/step/notify"
	setstep "belfry/internal/step/set"
	sqlstep "belfry/internal/step/sql"
	"belfry/internal/zone"
	"belfry/web/webtest"
)

// The manual works its examples out for this run, the day after the clocks went forward.
const (
	exampleZone = "Europe/Berlin"
	exampleTime = "2027-03-29T08:00:00+02:00"
)

// A stage is where examples run: a Belfry, a server that stands for every other one, and a home
// folder whose bin holds the only programs on the PATH.
type stage struct {
	t        *testing.T
	site     *webtest.Site
	home     string
	receiver *httptest.Server

	mu       sync.Mutex
	received []*http.Request
}

// harmless programs are those that examples may really run.
var harmless = []string{"sh", "bash", "env", "cat", "date", "echo", "mkdir", "tar", "gzip", "sleep", "grep", "head", "wc"}

func newStage(t *testing.T, adjust ...func(*app.Config)) *stage {
	t.Helper()
	s := &stage{t: t, home: t.TempDir()}
	s.receiver = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.received = append(s.received, request)
		if strings.Contains(request.URL.Path, "token") {
			_, _ = fmt.Fprint(w, `{"access_token": "an-example-token", "token": "an-example-token"}`)
			return
		}
		if strings.Contains(request.URL.Path, "customers") {
			_, _ = fmt.Fprint(w, `{"data": [{"id": 1}], "has_more": false}`)
			return
		}
		_, _ = fmt.Fprint(w, `[{"id": 1}, {"id": 2}]`)
	}))
	t.Cleanup(s.receiver.Close)
	s.site = webtest.New(t, append(adjust, func(config *app.Config) {
		config.DataDir = filepath.Join(s.home, "data")
		config.SecretKey = ""
		config.Guard = outbound.Guard{
			Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
			Deny:  []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")},
		}
	})...)
	for _, name := range harmless {
		s.install(name, `exec `+s.realProgram(name)+` "$@"`)
	}
	return s
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) realProgram(name string) string {
	s.t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "true" {
		s.t.Skip(err)
	}
	s.must(err)
	return path
}

func (s *stage) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.home, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o700))
}

func (s *stage) install(name, script string) { s.write("bin/"+name, "#!/bin/sh\n"+script+"\n") }

var (
	urlStart = regexp.MustCompile(`^\s*(\w+://[^/]*)?/?`)
	// ownScript is a program named by its path, which only the reader has.
	ownScript = regexp.MustCompile(`(?m)^(\s*)[.~]*/\S+`)
)

// adapt points a flow at the stage, and fills in what a starter leaves to its user.
func (s *stage) adapt(doc *flow.Document) {
	s.t.Helper()
	channel := func(name *string) {
		*name = cmp.Or(*name, "ops")
		mailer := notify.Channel{Kind: "webhook", URL: s.receiver.URL + "/channel"}
		channels, err := s.site.App.Settings.Channels(s.t.Context(), apptest.Admin)
		s.must(err)
		if !slices.ContainsFunc(channels, func(c settings.Channel) bool { return c.Name == *name }) {
			s.must(s.site.App.Settings.SaveChannel(s.t.Context(), apptest.Admin, settings.ChannelRequest{Name: *name, Settings: mailer}))
		}
	}
	for i := range doc.Alerts {
		channel(&doc.Alerts[i].Channel)
	}
	for i := range doc.Steps {
		switch spec := doc.Steps[i].Spec.(type) {
		case *httpstep.HTTP:
			s.adaptRequest(spec)
		case *notifystep.Notify:
			channel(&spec.Channel)
			spec.To = nil
		case *sqlstep.SQL:
			s.adaptQuery(spec)
		case *commandstep.Command:
			s.adaptCommand(spec)
		}
		for _, ref := range doc.Steps[i].Refs() {
			if len(ref.Path) > 1 && ref.Path[0] == "secrets" {
				s.must(s.site.App.Settings.PutSecret(s.t.Context(), apptest.Admin, ref.Path[1], "an-example-secret"))
			}
		}
	}
}

// addHost makes an ssh connection of that name, to a server of the stage's own.
func (s *stage) addHost(name string) {
	change := settings.ConnectionChange{Name: name, Kind: "ssh", Values: sshtest.Start(s.t, sshtest.Options{}).Settings()}
	s.must(s.site.App.Settings.SaveConnection(s.t.Context(), apptest.Admin, change))
}

func (s *stage) adaptCommand(command *commandstep.Command) {
	s.install("own-script", "cat >/dev/null")
	command.Run = ownScript.ReplaceAllString(command.Run, "${1}own-script")
	command.Dir = s.home
	command.User = ""
	if command.Host != "" {
		s.addHost(command.Host)
	}
	if command.Env == nil {
		command.Env = map[string]string{}
	}
	for name, value := range command.Env {
		if value == "" {
			s.write(name+"/file", "text")
			command.Env[name] = filepath.Join(s.home, name)
		}
	}
	command.Env["HOME"] = s.home
	command.Env["PATH"] = filepath.Join(s.home, "bin")
}

// madeUpInputs fills in what a form would require.
func madeUpInputs(inputs flow.Inputs) flow.InputValues {
	values := flow.InputValues{}
	for _, input := range inputs {
		if input.Required {
			values[input.Name], _ = input.Read(append(slices.Clip(input.Choices), "42")[0])
		}
	}
	return values
}

// runFlow saves a flow, runs it for the manual's time, and returns the run, which must succeed.
func runFlow(t *testing.T, doc flow.Document) (*stage, history.Run) {
	t.Helper()
	clock := apptest.NewClock(t, exampleTime)
	s := newStage(t, clock.Use)
	s.adapt(&doc)
	apptest.Save(t, s.site.App, "example", string(doc.YAML()))
	started, err := s.site.App.Control.RunNow(t.Context(), apptest.Admin, "example", control.RunRequest{Draft: true, Inputs: madeUpInputs(doc.Inputs)})
	s.must(err)
	var run history.Run
	apptest.Eventually(t, "the run ends", func() bool {
		run, err = s.site.App.History.Run(t.Context(), apptest.Admin, started.ID)
		if err == nil && run.Status == ledger.Waiting {
			clock.Advance(time.Hour)
		}
		return err == nil && run.Finished()
	})
	for _, record := range run.Records {
		if record.Status == runner.Failed {
			t.Errorf("%s failed: %s\n%s", record.Step, record.Error, record.Log)
		}
	}
	if run.Status != ledger.Succeeded {
		t.Errorf("the run ended %s: %s", run.Status, run.Reason)
	}
	return s, run
}

func TestFlowsInTheDocsRun(t *testing.T) {
	checked := 0
	for _, e := range examples(t) {
		var value any
		if e.language != "yaml" && e.language != "json" || yaml.Unmarshal([]byte(e.text), &value) != nil {
			continue
		}
		whole := asFlow(value)
		if whole == nil {
			continue
		}
		checked++
		t.Run(e.page, func(t *testing.T) {
			t.Log(e.text)
			source, _ := yaml.Marshal(whole)
			doc, err := flow.Parse(source)
			if err != nil {
				t.Fatal(err)
			}
			runFlow(t, doc)
		})
	}
	atLeast(t, 6, checked)
}

func TestStartersRun(t *testing.T) {
	for _, key := range starter.Keys {
		t.Run(key, func(t *testing.T) {
			doc, err := starter.Load(key, exampleZone)
			if err != nil {
				t.Fatal(err)
			}
			if len(doc.Steps) == 0 {
				doc.Steps = []flow.Step{{ID: "first", Spec: &setstep.Set{}}}
			}
			runFlow(t, doc)
		})
	}
}

func TestTheFortnightlyStarterLeavesNoGapAtAClockChange(t *testing.T) {
	doc, err := starter.Load("report", exampleZone)
	if err != nil {
		t.Fatal(err)
	}
	s, _ := runFlow(t, doc)
	s.mu.Lock()
	defer s.mu.Unlock()
	if query := s.received[0].URL.Query(); query.Get("from") != "2027-03-15T08:00:00+01:00" || query.Get("to") != exampleTime {
		t.Errorf("it asks for %v", query)
	}
}

var (
	// A bare expression begins with a path, or with a call that has arguments.
	bareExpression = regexp.MustCompile(`^(\$\.\w|[a-z]\w*\([^)])`)
	workedExample  = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|$")
	workedTable    = regexp.MustCompile(`(?m)^\| expression \| gives \|\n(?:\|.*\n)+`)
)

// evaluate fills in a template for the manual's run. What only a reader's flow has, such as a step's output, is made up.
func evaluate(t *testing.T, source string) (string, error) {
	t.Helper()
	template, err := expression.ParseTemplate(source)
	if err != nil {
		return "", err
	}
	planned, _ := time.Parse(time.RFC3339, exampleTime)
	doc := flow.Document{Triggers: flow.Schedules(schedule.Trigger{ID: "t", Timezone: exampleZone})}
	root := runner.Values(doc, runner.Fire{Trigger: "t", ScheduledAt: planned}, nil)
	runner.Name{RunID: 1, Slug: "example"}.AddTo(root, "Example", "")
	for _, ref := range template.Refs() {
		if len(ref.Path) > 0 && slices.Contains([]string{"inputs", "steps", "secrets", "trigger", "item", "page", "vars", "state"}, ref.Path[0]) {
			makeUp(root, ref.Path)
		}
	}
	secrets, _ := root["secrets"].(map[string]any)
	location, err := zone.Load(exampleZone)
	if err != nil {
		t.Fatal(err)
	}
	return template.Text(&expression.Scope{Root: root, Secrets: secrets, Now: planned.In(location)})
}

func makeUp(fields map[string]any, path []string) {
	if len(path) == 1 {
		fields[path[0]] = "example"
		return
	}
	inner, ok := fields[path[0]].(map[string]any)
	if !ok {
		inner = map[string]any{}
		fields[path[0]] = inner
	}
	makeUp(inner, path[1:])
}

func TestExpressionsInTheDocsRun(t *testing.T) {
	checked := 0
	for _, e := range examples(t) {
		source := e.text
		switch {
		case e.language != "" || strings.Contains(source, "…"):
			continue
		case e.page == "typing.md":
			// Its calls, such as rate(5 minutes), are other tools' schedules.
			continue
		case bareExpression.MatchString(source):
			source = "{{ " + source + " }}"
		case !regexp.MustCompile(`\{\{\s*[^\s}].*\}\}`).MatchString(source):
			continue
		}
		checked++
		if _, err := evaluate(t, source); err != nil {
			t.Errorf("%s: %s: %v", e.page, e.text, err)
		}
	}
	atLeast(t, 20, checked)
}

func TestExpressionsInTheDocsGiveWhatTheirTablesSay(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	checked := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range workedExample.FindAllStringSubmatch(strings.Join(workedTable.FindAllString(string(text), -1), ""), -1) {
			checked++
			if got, err := evaluate(t, "{{ "+row[1]+" }}"); got != row[2] || err != nil {
				t.Errorf("%s: %s gives %q, %v", page, row[1], got, err)
			}
		}
	}
	atLeast(t, 15, checked)
}
