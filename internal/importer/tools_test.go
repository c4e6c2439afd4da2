package importer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
)

var toolFixtures = map[string]Format{"cronjobs.yaml": Kubernetes, "workflow.yml": GitHubActions, "backup.units": Systemd}

func commandOf(doc flow.Document) *commandstep.Command {
	return doc.Steps[len(doc.Steps)-1].Spec.(*commandstep.Command)
}

// runScript runs a command with a folder of stand-in programs ahead of the real ones.
func runScript(t *testing.T, command *commandstep.Command, programs map[string]string) (output string, err error) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	shell := exec.Command("sh", "-c", command.Run)
	shell.Dir = t.TempDir()
	for name, text := range programs {
		if err := os.WriteFile(filepath.Join(shell.Dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	shell.Env = []string{"PATH=" + shell.Dir + ":" + os.Getenv("PATH"), "HOME=/home/me"}
	for name, value := range command.Env {
		shell.Env = append(shell.Env, name+"="+value)
	}
	out, err := shell.CombinedOutput()
	return string(out), err
}

const showArguments = "#!/bin/sh\nprintf '<%s>' \"$@\"\n"

func TestCronJobsKeepTheirSettings(t *testing.T) {
	result := read(t, fixture(t, "cronjobs.yaml"), Options{SuggestedZone: "Asia/Tokyo"})
	invoices := result.Flows[0].Document()
	sameJSON(t, invoices.Triggers, `[{"id": "schedule", "timezone": "Europe/Berlin", "rules": [{"kind": "cron", "expr": "30 2 * * 1-5"}],
		"missed": "latest", "catch_up": "10m", "overlap": "skip"}]`)
	sameJSON(t, result.Flows[1].Document().Triggers, `[{"id": "schedule", "timezone": "Asia/Tokyo",
		"rules": [{"kind": "cron", "expr": "@hourly", "disabled": true}], "missed": "latest", "overlap": "replace"}]`)
	if invoices.Steps[0].Timeout != "30m" || result.Questions.At("timezone") == "" || strings.Contains(string(invoices.JSON()), "s3cr3t") {
		t.Errorf("got %s and the questions %v", invoices.JSON(), result.Questions)
	}
	wantNote(t, result, "", "ConfigMap")
	wantNote(t, result, "tidy", "suspended")
	wantNote(t, result, "tidy", "no namespace")
}

func cronJob(name, spec string) string {
	return fmt.Sprintf(`{"kind": "CronJob", "metadata": {"name": %q, "namespace": "ops"}, "spec": {"timeZone": "UTC", %s}}`, name, spec)
}

func TestAListOfCronJobsIsReadAsJSONOrYAML(t *testing.T) {
	items := []string{
		cronJob("a", `"schedule": "0 1 * * *", "startingDeadlineSeconds": 20`), cronJob("b; reboot", `"schedule": "0 1 * * *"`),
		cronJob("c", `"schedule": "0 0 1 * * *"`), cronJob("d", `"schedule": "@every 90m"`), cronJob("e", `"schedule": []`),
	}
	for _, text := range []string{
		"{\n\t\"kind\": \"List\", \"items\": [" + strings.Join(items, ",") + "]}", "apiVersion: v1\nitems:\n- " + strings.Join(items, "\n- ") + "\nkind: List\n",
	} {
		result := read(t, text, Options{})
		if len(result.Flows) != 2 || result.Flows[0].Document().Triggers[0].Grace != "20s" || result.Flows[1].Document().Triggers[0].Rules[0].Period != "90m" {
			t.Fatalf("got %d flows and %q", len(result.Flows), result.Notes)
		}
		wantNote(t, result, "reboot", "Not imported")
		wantNote(t, result, "ops/c", "five fields")
		wantNote(t, result, "ops/e", "wrong kind of value")
	}
}

func TestACronJobFiresWhenItsLibrarySays(t *testing.T) {
	dice := rand.New(rand.NewPCG(16, 4))
	oneOf := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	for range 200 {
		times := strings.Join([]string{
			oneOf("0", "*/20", "*/90"), oneOf("3", "5/7"), oneOf("*", "?", "*/2", "*/1", "1-31", "5,*", "13", "2/9", "*/40"),
			oneOf("*", "jan-jun"), oneOf("*", "?", "*/2", "1/2", "mon/3", "0-6", "5", "mon-fri", "*/9"),
		}, " ")
		oracle, err := robfig.ParseStandard(times)
		if err != nil {
			t.Fatal(err)
		}
		trigger := read(t, cronJob("a", `"schedule": "`+times+`"`), Options{}).Flows[0].Document().Triggers[0]
		plan, problems := schedule.Compile(trigger.Schedule, schedule.Env{Now: now})
		if problems != nil {
			t.Fatal(problems)
		}
		want := now
		for run := range plan.RunsBetween(now, now.AddDate(0, 2, 0)) {
			want = oracle.Next(want)
			if !run.At.Equal(want) {
				t.Fatalf("%s as %s: got %v, want %v", times, trigger.Rules[0].Expr, run.At, want)
			}
		}
	}
}

func TestACronJobsCommandHasTheResultOfItsJob(t *testing.T) {
	command := commandOf(read(t, cronJob("a", `"schedule": "@daily"`), Options{}).Flows[0].Document())
	for state, succeeds := range map[string]bool{"SuccessCriteriaMet Complete": true, "FailureTarget Failed": false} {
		kubectl := "#!/bin/sh\ncase $* in *' get '*) [ ! -e asked ] || echo " + state + "; touch asked ;; *) echo \"$*\" ;; esac\n"
		out, err := runScript(t, command, map[string]string{"kubectl": kubectl, "sleep": "#!/bin/sh\necho waited\n"})
		if (err == nil) != succeeds || !strings.HasPrefix(out, "create job --from=cronjob/a a-") || !strings.Contains(out, "waited\n--namespace=ops logs") {
			t.Errorf("%s: %v, %s", state, err, out)
		}
	}
	if out, err := runScript(t, command, map[string]string{"kubectl": "#!/bin/sh\necho refused; exit 1\n"}); err == nil || out != "refused\n" {
		t.Errorf("a Job that cannot be made gives %v, %s", err, out)
	}
	canceled := "#!/bin/sh\nkill -TERM $PPID\n"
	out, err := runScript(t, command, map[string]string{"kubectl": "#!/bin/sh\ncase $2 in delete) echo deleted ;; esac\n", "sleep": canceled})
	if err == nil || out != "deleted\n" {
		t.Errorf("a canceled run gives %v, %s", err, out)
	}
}

func TestAWorkflowIsStartedWithGH(t *testing.T) {
	const name = `-R it's $(touch x) {{ 1 }}`
	text := strings.Replace(fixture(t, "workflow.yml"), "Nightly report", `"`+name+`"`, 1)
	result := read(t, text, Options{})
	doc := result.Flows[0].Document()
	sameJSON(t, doc.Triggers, `[
		{"id": "schedule", "timezone": "UTC", "overlap": "replace", "rules": [{"kind": "cron", "expr": "17 6 * * 1,4"}, {"kind": "cron", "expr": "0 22 * * 5"}]},
		{"id": "schedule_2", "timezone": "America/New_York", "overlap": "replace", "rules": [{"kind": "cron", "expr": "0 9 1 * *"}]}]`)
	if problems := flow.Validate(doc, flow.Env{Now: now}); len(problems) != 1 || !strings.Contains(problems[0].Path, "GH_REPO") || result.Questions != nil {
		t.Errorf("got the problems %v and the questions %v", problems, result.Questions)
	}
	command := commandOf(doc)
	command.Env["GH_REPO"] = "acme/shop"
	if out, _ := runScript(t, command, map[string]string{"gh": showArguments}); out != "<workflow><run><--repo><acme/shop><--><"+name+">" {
		t.Errorf("gh got %s", out)
	}
}

func TestAWorkflowThatGHCannotStartIsAPlaceholder(t *testing.T) {
	for replacement, note := range map[string]string{"push:": "workflow_dispatch", "workflow_dispatch: {inputs: {region: {required: true}}}": "region"} {
		result := read(t, strings.Replace(fixture(t, "workflow.yml"), "workflow_dispatch:", replacement, 1), Options{})
		if kind := result.Flows[0].Document().Steps[0].Kind().Name; kind != "placeholder" {
			t.Errorf("with %s the step is a %s", replacement, kind)
		}
		wantNote(t, result, "Nightly report", note)
	}
}

func TestATimerAndItsServiceBecomeAFlow(t *testing.T) {
	result := read(t, fixture(t, "backup.units"), Options{Zone: "Europe/London"})
	moveAll(result)
	sameJSON(t, result.Flows[0].Document(), `{"name": "Database backup", "description": "From the systemd timer backup.timer.",
		"triggers": [{"id": "schedule", "timezone": "Europe/London", "missed": "latest", "overlap": "skip", "jitter": "15m",
			"rules": [{"kind": "weeks", "weekdays": ["mon", "tue", "wed", "thu", "fri"], "time": "04:30"}]}],
		"steps": [{"id": "command", "timeout": "90m", "command": {"run": "/usr/local/bin/backup --name backup --label \"${LABEL}\"",
			"user": "postgres", "dir": "/var/backups", "env": {"LABEL": "two words", "PGPASSWORD": "{{ $.secrets.PGPASSWORD }}"}}}]}`)
	wantNote(t, result, "backup.service", "ConditionACPower")
	wantNote(t, result, "backup.timer", "ProtectSystem")
}

func timerWith(t *testing.T, service string) *Result {
	t.Helper()
	return read(t, "[Timer]\nOnCalendar=daily UTC\n[Service]\nType=oneshot\n"+service, Options{})
}

func TestAProgramGetsTheArgumentsThatSystemdGaveIt(t *testing.T) {
	const variables = "# A comment\nOPTS=-a touch x\n  QUOTED=\"b  c\"\nKEY=YQ=="
	for service, want := range map[string]string{
		`ExecStart=show * > x | y & $(id) "a b" 'c"d' ""`:                                          `<*><>><x><|><y><&><$(id)><a b><c"d><>`,
		"Environment=ONE=one 'TWO=two *'\nExecStart=show $ONE $TWO ${TWO} a$ONE":                   "<one><two><*><two *><a$ONE>",
		`ExecStart=show $$ONE 100%% %%h %h/bin \; a\sb\x41 \d ; show next`:                         `<$ONE><100%><%h></home/me/bin><;><a bA><\d><next>`,
		"ExecStart=:show ${ONE} $ONE":                                                              "<${ONE}><$ONE>",
		"ExecStart=show old\nExecStart=\nExecStart=show new":                                       "<new>",
		"ExecStartPost=show 2\nExecStartPre=-false\nExecStart=@show name 1":                        "<1><2>",
		"ExecStart=false\nExecStart=show never":                                                    "failed",
		"ExecCondition=false\nExecStart=show never":                                                "",
		"EnvironmentFile=./vars\nEnvironmentFile=-./none\nExecStart=show ${OPTS} ${QUOTED} ${KEY}": "<-a touch x><b  c><YQ==>",
	} {
		out, err := runScript(t, commandOf(timerWith(t, service).Flows[0].Document()), map[string]string{"show": showArguments, "vars": variables})
		if err != nil {
			out += "failed"
		}
		if out != want {
			t.Errorf("%s\n got %s\nwant %s", service, out, want)
		}
	}
}

func TestAServiceThatCannotRunAsItDidBlocksPublishing(t *testing.T) {
	for service, note := range map[string]string{
		"ExecStart=/bin/job %i": "%i", "RootDirectory=/jail\nExecStart=/bin/job": "RootDirectory", `ExecStart=/bin/job "a`: "never closed", "": "no ExecStart",
	} {
		result := timerWith(t, service)
		if result.Flows[0].Document().Steps[0].Kind().Name != "placeholder" {
			t.Errorf("%q has no placeholder", service)
		}
		wantNote(t, result, "", note)
	}
}

func TestATimerFindsItsServiceAndAccount(t *testing.T) {
	const timer = "\n[Timer]\nOnCalendar=daily UTC\n"
	for text, want := range map[string]string{
		"# /etc/systemd/system/a.timer" + timer: "root: systemctl start --wait -- a.service",
		"# /x/a.timer" + timer + "Unit=b@eu.service\n# /x/a.service\n[Service]\nExecStart=/a\n# /x/b@.service\n[Service]\nExecStart=/b %i": "root: /b eu",
		"# /home/me/.config/systemd/user/a.service\n[Service]\nExecStart=/a\n# /home/me/.config/systemd/user/a.timer" + timer:              "me: /a",
		"# /x/a.timer" + timer + "# /x/a.service\n[Service]\nDynamicUser=yes\nExecStart=/a":                                                "nobody: /a",
	} {
		command := commandOf(read(t, text, Options{User: "me"}).Flows[0].Document())
		if got := command.User + ": " + command.Run; got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAToolsFileIsTheSameJobHoweverItIsSavedOrWhenever(t *testing.T) {
	for name, format := range toolFixtures {
		text := fixture(t, name)
		first := read(t, text, Options{Zone: "UTC"})
		saved := "\ufeff\r\n```yaml\r\n" + strings.ReplaceAll(strings.Replace(text, "  concurrencyPolicy: Forbid\n", "  concurrencyPolicy: Forbid\n  suspend: true\n", 1), "\n", "\r\n") + "```"
		again, err := Read([]byte(saved), Options{Zone: "UTC", Now: now.Add(1000 * time.Hour)})
		if err != nil || first.Format != format || !slices.EqualFunc(first.Flows, again.Flows, func(a, b Flow) bool { return a.Source == b.Source }) {
			t.Errorf("%s is %s, and differs the second time: %v", name, first.Format, err)
		}
		edited := read(t, strings.NewReplacer("30 2", "31 2", "17 6", "18 6", "04:30", "04:31").Replace(text), Options{Zone: "UTC"})
		if reflect.DeepEqual(edited.Flows[0].Source, first.Flows[0].Source) {
			t.Errorf("%s is the same job at another time", name)
		}
	}
}

func TestAToolsFileThatGivesNothingSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"NAME   SCHEDULE    SUSPEND\ntidy   0 * * * *   False":       "-o yaml",
		"NEXT   LEFT   LAST   PASSED   UNIT   ACTIVATES":             "systemctl cat",
		"kind: CronJob\n{{- if .Values.on }}\nspec: {}":              "helm template",
		"apiVersion: apps/v1\nkind: Deployment":                      "Deployment",
		"on: [push]\njobs: {}":                                       "no schedule",
		"on: push\njobs: {}\non: push\njobs: {}":                     "---",
		"[Timer]\nOnBootSec=5min":                                    "OnBootSec",
		"[Service]\nExecStart=/bin/job":                              "no timer",
		"kind: List\nitems: [" + strings.Repeat("a,", 200_001) + "]": "limit",
	} {
		if _, err := Read([]byte(text), Options{Now: now}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestACrontabThatQuotesAnotherFormatIsACrontab(t *testing.T) {
	result := read(t, `0 1 * * * curl -d '{"kind": "List", "on": "jobs:"}' localhost # [Timer] kind: CronJob`, Options{})
	if result.Format != UserCrontab {
		t.Errorf("it is taken for %s", result.Format)
	}
}

func FuzzToolsFiles(f *testing.F) {
	for name := range toolFixtures {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		result, err := Read([]byte(text), Options{Now: now})
		if err != nil {
			return
		}
		for _, imported := range result.Flows {
			if _, err := flow.Parse(imported.Document().JSON()); err != nil {
				t.Fatalf("%q gives a flow that cannot be read back: %v", text, err)
			}
		}
	})
}
