package main

import (
	"os/exec"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/format"
	"belfry/internal/ping"
)

// runAsCron runs the command of a user crontab's line as cron does, and returns what cron would mail.
func runAsCron(t *testing.T, line string, env ...string) (mail string, code int) {
	t.Helper()
	text := strings.SplitN(strings.TrimSpace(line), " ", 6)[5]
	parts := strings.Split(strings.ReplaceAll(text, `\%`, "\x00"), "%")
	unescape := strings.NewReplacer("\x00", "%").Replace
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", unescape(parts[0]))
	shell.Stdin = strings.NewReader(unescape(strings.Join(parts[1:], "\n")))
	shell.Env = append([]string{"PATH=/usr/bin:/bin"}, env...)
	output, _ := shell.CombinedOutput()
	return string(output), shell.ProcessState.ExitCode()
}

func needCurl(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("this needs curl")
	}
}

func TestPingedLinesBehaveAsTheOldOnesAndReport(t *testing.T) {
	needCurl(t)
	u := connect(t)
	jobs := []string{
		"0 1 * * * true",
		"0 2 * * * echo out; echo err >&2; exit 3",
		`0 3 * * * echo "100\% it's" # it's a comment )`,
		"0 4 * * * tr a-z A-Z%one 5\\%%two%",
		"0 5 * * * case x in x) echo quiet > /dev/null 2>&1;; esac; exec false",
		"0 6 * * * (echo later) &",
		`0 7 * * * echo "$PATH $GREETING"`,
	}
	head := "# Who hears\nMAILTO=ops@example.com\n\n@reboot warm-up\nGREETING = 'hi'\n"
	u.stdin = head + strings.Join(jobs[:6], "\n") + "\nPATH=/opt/none\n  " + jobs[6]
	printed := u.runs("import", "-", "--tz", "UTC", "--no-system", "--monitor").says("Created 7 monitors", "@reboot names an event")
	rest, kept := strings.CutPrefix(printed.out, head)
	lines := strings.Split(strings.Replace(rest, "PATH=/opt/none\n  ", "", 1), "\n")
	if !kept || len(lines) != len(jobs)+1 {
		t.Fatalf("the crontab is\n%s", printed.out)
	}
	for i, job := range jobs {
		env := []string{"GREETING=hi"}
		if i == 6 {
			env = append(env, "PATH=/opt/none")
		}
		wantMail, wantCode := runAsCron(t, job, env...)
		if mail, code := runAsCron(t, lines[i], env...); mail != wantMail || code != wantCode {
			t.Errorf("%s\ngave %q and %d, want %q and %d", lines[i], mail, code, wantMail, wantCode)
		}
		run := apptest.Await(t, u.site.App, int64(i+1))
		if run.OnlyEndKnown || *run.ExitCode() != wantCode || run.JobLog() != strings.TrimSuffix(wantMail, "\n") {
			t.Errorf("%s\nreported %d and %q", lines[i], *run.ExitCode(), run.JobLog())
		}
	}

	if again := u.runs("import", "-", "--tz", "UTC", "--no-system", "--monitor").says("Created 0 monitors"); again.out != printed.out {
		t.Errorf("a second import gave\n%s", again.out)
	}
	u.stdin = printed.out + "0 8 * * * new-job --password=hunter2hunter2\n"
	added := u.runs("import", "-", "--tz", "UTC", "--no-system", "--monitor").says("Created 1 monitor.", "pings a monitor already")
	if !strings.HasPrefix(added.out, printed.out) || strings.Contains(added.err, "hunter2") {
		t.Errorf("importing the pinged crontab gave\n%s\n%s", added.out, added.err)
	}

	unanswered := strings.Replace(lines[1], "/ping/", "/ping/x", 1)
	if mail, code := runAsCron(t, unanswered); mail != "out\nerr\n" || code != 3 {
		t.Errorf("without its monitor, the job gave %q and %d", mail, code)
	}
}

func TestALineThatTheShellCannotReadReportsItsFailure(t *testing.T) {
	needCurl(t)
	u := connect(t)
	for i, command := range []string{"echo dump-$(date +%F)", `echo "50% off"`, "echo a ) ; echo b", "echo one &&"} {
		u.stdin = "0 1 * * * " + command
		printed := u.runs("import", "-", "--tz", "UTC", "--no-system", "--monitor")
		_, wantCode := runAsCron(t, u.stdin)
		mail, code := runAsCron(t, printed.out)
		run := apptest.Await(t, u.site.App, int64(i+1))
		if code == 0 || *run.ExitCode() != code || wantCode == 0 || mail == "" || run.JobLog() != strings.TrimSpace(mail) {
			t.Errorf("%s gave %q and %d, and reported %q and %d", command, mail, code, run.JobLog(), *run.ExitCode())
		}
	}
}

func TestALineThatPingsGetsNoSecondMonitor(t *testing.T) {
	const url = "https://belfry.example.com/ping/123e4567-e89b-12d3-a456-426614174000"
	u := connect(t)
	var pinging string
	for _, command := range []string{"dump; " + ping.AfterCommand(url), ping.CronCommand(url, "dump"), "dump && wget -q " + url} {
		pinging += "@daily " + command + "\n"
	}
	u.stdin = pinging + "@daily check https://example.com/ping/status\n"
	printed := u.runs("import", "-", "--tz", "UTC", "--no-system", "--monitor").says("Created 1 monitor.", "pings a monitor already")
	if !strings.HasPrefix(printed.out, pinging) {
		t.Errorf("the crontab is\n%s", printed.out)
	}
}

func TestRunsGivesNoDurationToAJobThatOnlyPingedItsEnd(t *testing.T) {
	u := connect(t)
	apptest.Publish(t, u.site.App, "dump", "name: Dump\ntriggers: [{id: m, monitor: true, rules: [{kind: hours}]}]")
	url := strings.TrimSpace(u.runs("address", "dump", "m").out)
	u.site.Stranger().Get(url).Want(200)
	if listed := u.runs("runs", "--source", "monitor").says("succeeded", format.None); strings.Contains(listed.out, " ms") {
		t.Errorf("the list is\n%s", listed.out)
	}
}

func TestImportingMonitorsKeepsUsersAndOptions(t *testing.T) {
	u := connect(t)
	u.stdin = "RANDOM_DELAY=10\r\n-*/2 *\t* * *  root  -n sync\r\n~ 3 * * * root random\r\nSHELL=/bin/tcsh\r\n@daily root other\r\n"
	printed := u.runs("import", "-", "--tz", "UTC", "--system", "--monitor").says("at random", "/bin/tcsh")
	if !strings.HasPrefix(printed.out, "RANDOM_DELAY=10\n-*/2 *\t* * *  root  -n belfry_url=") || strings.Count(printed.out, "/ping/") != 1 {
		t.Errorf("the crontab is\n%s", printed.out)
	}
	f, err := u.site.App.Flows.Flow(t.Context(), apptest.Admin, "sync")
	if err != nil || f.Live == nil || !f.Live.OnlyWatches() || f.Live.Triggers[0].Grace != "15m" {
		t.Errorf("the flow is %+v, %v", f.Live, err)
	}
}

func TestAFailedImportOfMonitorsPrintsNoCrontab(t *testing.T) {
	t.Setenv("BELFRY_TOKEN", "")
	for file, want := range map[string]string{
		"@daily /bin/job\n":            "give --token",
		"# caf\xe9\n@daily /bin/job\n": "UTF-8",
		"# /etc/systemd/system/a.timer\n[Timer]\nOnCalendar=daily\n# /etc/systemd/system/a.service\n[Service]\nExecStart=/bin/job\n": "only a crontab",
	} {
		u := &terminalUser{t: t, stdin: file}
		if printed := u.fails("import", "-", "--tz", "UTC", "--monitor").says(want); printed.out != "" {
			t.Errorf("it printed %q", printed.out)
		}
	}
}
