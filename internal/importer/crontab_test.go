package importer

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"belfry/internal/cron"
	"belfry/internal/flow"
	"belfry/internal/problem"
)

func TestCrontabKeepsCronsBehaviour(t *testing.T) {
	result := read(t, fixture(t, "user.crontab"), Options{Zone: "asia/tokyo"})
	if len(result.Flows) != 3 || !result.NeedsZone {
		t.Fatalf("got %+v", result)
	}
	sameJSON(t, result.Flows[0], `{"Slug": "nightly-backup", "Document": {"name": "Nightly backup",
		"triggers": [{"id": "schedule", "timezone": "Asia/Tokyo", "overlap": "allow", "rules": [{"kind": "cron", "expr": "30 2 * * MON-FRI"}]}],
		"steps": [{"id": "command", "timeout": "none", "command": {"run": "/usr/local/bin/backup --to /srv/backup/$(date +%F)",
			"shell": "/bin/bash", "env": {"SHELL": "/bin/bash", "REGION": "eu west"}}}]}}`)
	sameJSON(t, result.Flows[1].Document.Triggers, `[{"id": "schedule", "timezone": "Europe/Berlin", "overlap": "allow",
		"rules": [{"kind": "cron", "expr": "0 * * * *"}]}]`)
	if got := result.Flows[2].Document; got.Name != "mail -s Reminder ops" || got.Steps[0].Command.Stdin != "Water the plants.\nThanks\n" {
		t.Errorf("got %s", got.JSON())
	}
	wantNote(t, result, "line 2", "ops@example.com")
	wantNote(t, result, "line 12", "*/90")
	wantNote(t, result, "line 13", "standard input")
	wantNote(t, result, "line 14", "@reboot")
	wantNote(t, result, "line 15", "Invalid cron expression")
}

func TestPercentSigns(t *testing.T) {
	for text, want := range map[string][2]string{
		`a \%b`:    {`a %b`, ""},
		`a%`:       {`a`, ""},
		`a%b%c\%d`: {`a`, "b\nc%d\n"},
		`a%b%`:     {`a`, "b\n"},
		`a \\%b`:   {`a \\`, "b\n"},
		`a\ b\`:    {`a\ b\`, ""},
	} {
		if command, stdin := splitInput(text); [2]string{command, stdin} != want {
			t.Errorf("%s: got %q and %q, want %q", text, command, stdin, want)
		}
	}
}

func TestStepsWiderThanTheirFieldKeepTheirTimes(t *testing.T) {
	for expr, want := range map[string]string{
		"*/90 */36 * */13 *":  "0 0 * 1 *",
		"5-50/90,7 * * * *":   "5,7 * * * *",
		"0 0 */45 * MON":      "0 0 */31 * MON",
		"0 0 13 * */9":        "0 0 13 * */7",
		"*/90 */45 * * * */2": "0 */45 * * * */2",
	} {
		if rule, remarks, err := cronRule(expr); rule.Expr != want || len(remarks) == 0 || err != nil {
			t.Errorf("%s: got %q, %q, %v; want %q and a remark", expr, rule.Expr, remarks, err, want)
		}
	}
}

func TestFormatIsAskedOnlyWhereTheFileLeavesItOpen(t *testing.T) {
	for text, want := range map[string]Format{
		"@daily /bin/job":                                   UserCrontab,
		"@daily php job":                                    UserCrontab,
		"@daily backup -v":                                  UserCrontab,
		"@daily backup now\n@daily /bin/job":                UserCrontab,
		"@daily root job\n@daily deploy job":                SystemCrontab,
		"# m h dom mon dow user command\n@daily deploy job": SystemCrontab,
		"@daily deploy job":                                 "",
		"@daily root job\n@daily /bin/other":                "",
	} {
		result, err := Read([]byte(text), Options{})
		if problems, _ := errors.AsType[problem.List](err); want == "" && problems.At("format") == "" {
			t.Errorf("%q: got %v, want a question", text, err)
		} else if want != "" && (err != nil || result.Format != want) {
			t.Errorf("%q: got %+v, %v; want %s", text, result, err, want)
		}
	}
	for format, want := range map[Format]string{UserCrontab: "deploy job", SystemCrontab: "job"} {
		result := read(t, "@daily deploy job", Options{Format: format})
		if got := result.Flows[0].Document.Steps[0].Command.Run; got != want {
			t.Errorf("%s: runs %q, want %q", format, got, want)
		}
	}
	wantNote(t, read(t, "\n@daily root job", Options{}), "line 2", "the user root")
}

func TestNames(t *testing.T) {
	for above, want := range map[string]string{
		"# Tidy up\n":                             "Tidy up",
		"#####\n## Tidy up ##\n#---\n":            "Tidy up",
		"# 5 jobs run on each host\n":             "5 jobs run on each host",
		"# Far above\n\n":                         "/bin/job",
		"# m h  dom mon dow command\n":            "/bin/job",
		"# | | | | |\n# * * * * * user command\n": "/bin/job",
		"# The old one\n# 0 1 * * * /bin/old\n":   "/bin/job",
	} {
		if got := read(t, above+"0 0 * * * /bin/job", Options{}).Flows[0].Document.Name; got != want {
			t.Errorf("below %q: got %q, want %q", above, got, want)
		}
	}
	result := read(t, "@daily job\n@daily job-2\n@daily job\n", Options{})
	sameJSON(t, []string{result.Flows[0].Slug, result.Flows[1].Slug, result.Flows[2].Slug}, `["job", "job-2", "job-3"]`)
}

func TestVariablesApplyFromTheirLineDown(t *testing.T) {
	result := read(t, "CRON_TZ=UTC\nA=1\n@daily one\nA='{{ 2 }}'\nHOME=/srv\nRANDOM_DELAY=5\n@daily two", Options{})
	sameJSON(t, result.Flows[0].Document.Steps[0].Command, `{"run": "one", "env": {"A": "1"}}`)
	sameJSON(t, result.Flows[1].Document.Steps[0].Command, `{"run": "two", "dir": "/srv", "env": {"A": "{{ \"{{\" }} 2 }}", "HOME": "/srv"}}`)
	if jitter := result.Flows[1].Document.Triggers[0].Jitter; jitter != "5m" || result.NeedsZone || result.Notes != nil {
		t.Errorf("got jitter %q in %+v", jitter, result)
	}
}

// FuzzCrontab checks that every job line ends as a flow that can be stored or as a note with its number.
func FuzzCrontab(f *testing.F) {
	f.Add(fixture(f, "user.crontab"), false)
	f.Add("-*/90 22-2 * * FRI-MON root -n a%b\\%\r0 0 0 * * * x\n@daily %\n'A'=\xff", true)
	f.Fuzz(func(t *testing.T, text string, system bool) {
		format := map[bool]Format{false: UserCrontab, true: SystemCrontab}[system]
		result, err := Read([]byte("@daily root true\n"+text), Options{Format: format, Zone: "UTC"})
		if err != nil {
			t.Fatal(err)
		}
		accounted := len(result.Flows)
		for _, note := range result.Notes {
			if strings.HasPrefix(note.Message, "Not imported") && strings.HasPrefix(note.Where, "line ") {
				accounted++
			}
		}
		jobs := 1
		text, _ = Text([]byte("\n" + text))
		for _, l := range splitLines(text) {
			if l.name == "" {
				jobs++
			}
		}
		if accounted != jobs {
			t.Fatalf("%d job lines, %d accounted for", jobs, accounted)
		}
		slugs := map[string]bool{}
		for _, imported := range result.Flows {
			_, cronErr := cron.Parse(imported.Document.Triggers[0].Rules[0].Expr)
			_, parseErr := flow.Parse(imported.Document.JSON())
			if err := errors.Join(cronErr, parseErr, flow.CheckSlug(imported.Slug)); err != nil || slugs[imported.Slug] {
				t.Fatalf("%s %s: %v", imported.Slug, imported.Document.JSON(), err)
			}
			slugs[imported.Slug] = true
		}
	})
}

func BenchmarkReadCrontab(b *testing.B) {
	for _, jobs := range []int{1000, 10_000} {
		var text strings.Builder
		for i := range jobs {
			fmt.Fprintf(&text, "# The same name\n%d %d * * * /bin/job %d\n", i%60, i%24, i)
		}
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			for b.Loop() {
				read(b, text.String(), Options{})
			}
		})
	}
}
