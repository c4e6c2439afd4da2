package importer

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
	"belfry/internal/zone"
)

const reboot = "@reboot"

// Every job carries its own copy of the variables above it, so a small file could otherwise
// become gigabytes of flows.
const (
	maxLines         = 200_000
	maxVariableBytes = 64 << 20
)

// A crontab holds the variables in force at the line being read.
type crontab struct {
	*conversion
	env                       map[string]string
	shell, home, zone, jitter string
	copied                    int
}

func (c *conversion) readCrontab(text string) error {
	if strings.Count(text, "\n") > maxLines {
		return problem.New("file", "the file has more than the limit of 200,000 lines; import it in parts")
	}
	lines := splitLines(text)
	c.Format = c.format
	if c.Format == "" {
		var open line
		c.Format, open = detectFormat(text, lines)
		if c.Format == "" {
			word, _ := cutWord(open.command)
			return problem.New("format", "the file does not show whether %q on line %d is a user name, "+
				"as in a system crontab, or the start of the command", word, open.number)
		}
	}
	tab := crontab{conversion: c, env: map[string]string{}}
	for l := range lines {
		where := fmt.Sprintf("line %d", l.number)
		if l.name != "" {
			tab.assign(where, l.name, l.value)
		} else if fault := tab.addJob(where, l); fault != "" {
			c.note(where, "Not imported: %s.", strings.TrimSuffix(fault, "."))
		}
		if tab.copied > maxVariableBytes {
			return problem.New("file", "the file passes the limit of 64 MiB of variables "+
				"across all jobs, on line %d; import it in parts", l.number)
		}
	}
	if len(c.Flows) == 0 && strings.Contains(text, `"nodes"`) {
		return problem.New("file", "the file looks like an n8n export with other text before its first {; leave only the JSON")
	}
	if len(c.Flows) == 0 {
		return c.nothingFound("the file holds no crontab job that can be imported, and is not an n8n export, a systemd timer, a CronJob or a workflow.")
	}
	return nil
}

// nothingFound is the error for a file that gave no flow, with the first few reasons.
func (c *conversion) nothingFound(message string) error {
	problems := problem.New("file", "%s", message)
	for _, note := range c.Notes[:min(len(c.Notes), 5)] {
		problems.Add("file", "%s", note)
	}
	return problems
}

func (t *crontab) assign(where, name, value string) {
	switch strings.ToUpper(name) {
	case "SHELL":
		t.shell = value
		t.env["SHELL"] = literal(value)
	case "CRON_TZ":
		t.setZone(where, value)
	case "MAILTO", "MAILFROM":
		if t.monitor {
			return
		}
		if value == "" {
			t.note(where, "%s is not carried over. Belfry never mails a job's output; it keeps it with the run.", name)
		} else {
			t.note(where, "%s is not carried over. Belfry keeps output with each run; to hear of failures, "+
				"add an email channel for %s in Settings.", name, value)
		}
	case "RANDOM_DELAY":
		t.jitter = ""
		if minutes, err := strconv.Atoi(value); err != nil || minutes < 0 {
			t.note(where, "RANDOM_DELAY is not carried over: %q is not a number of minutes.", value)
		} else if minutes > 0 {
			t.jitter = fmt.Sprintf("%dm", minutes)
		}
	default:
		t.env[name] = literal(value)
		switch name {
		case "HOME":
			t.home = value
		case "TZ":
			t.note(where, "TZ is passed to the commands and, as in cron, does not move their times.")
		}
	}
}

// setZone reads CRON_TZ. Some crons follow it and some do not, and the file does not show which read it.
func (t *crontab) setZone(where, name string) {
	t.zone = ""
	if name == "" {
		return
	}
	t.HasCronTZ = true
	// This machine's zone says nothing about another host's.
	if t.host != "" && t.cronTZ != CronTZFollowed {
		t.NeedsZone = true
	}
	if zone.Canonical(name) != zone.Canonical(t.conversion.zone.String()) {
		if t.cronTZ == "" && !t.NeedsCronTZ {
			t.Questions.Add("cron_tz", "%s sets CRON_TZ to %s, which cronie follows, while the cron of Debian and Ubuntu "+
				"ignores it and keeps the host's zone, %s", where, title(zone.Canonical(name)), t.conversion.zone)
		}
		t.NeedsCronTZ = true
	}
	if t.cronTZ == CronTZIgnored {
		t.note(where, "CRON_TZ is left out, since this cron ignored it.")
		return
	}
	loc, err := zone.Load(name)
	if err != nil {
		t.zone = name
		t.note(where, "CRON_TZ: %v. Choose a zone for the jobs below before publishing them.", err)
		return
	}
	t.zone = loc.String()
}

// addJob converts a line, or says why it cannot.
func (t *crontab) addJob(where string, l line) (fault string) {
	if l.fault != "" {
		return l.fault
	}
	if l.times == reboot && t.monitor {
		return "@reboot names an event, so there is no time at which to expect it"
	}
	if l.times == reboot {
		return "@reboot names an event, not a time; start this command from the system's service manager"
	}
	times := chooseRandom(l.times, strings.Join(strings.Fields(l.command), " "))
	rule, remarks, err := cronRule(times)
	if err != nil {
		return err.Error()
	}
	remarksOnTimes := len(remarks)
	if times != l.times {
		remarks = append(remarks, fmt.Sprintf("For a range with ~, cron chose a value each time it loaded the file. "+
			"Here the choice is made once: %s.", rule.Expr))
	}
	user := t.user
	text := l.command
	if t.Format == SystemCrontab {
		user, text = cutWord(text)
		if text == "" || strings.Contains(user, "/") {
			return "a system crontab's job needs a user name and then a command"
		}
	}
	if option, rest := cutWord(text); option == "-n" || option == "-q" {
		text = rest
		remarks = append(remarks, fmt.Sprintf("The option %s, about cron's mail and log, is not carried over.", option))
	}
	run, stdin := splitInput(text)
	run = strings.TrimSpace(run)
	if run == "" {
		return "it has no command"
	}
	if stdin != "" {
		remarks = append(remarks, `As in cron, the text after the first % is the command's standard input. `+
			`If that was not meant, move it back into the command, where % needs no backslash.`)
	}
	if t.monitor {
		remarks = remarks[:remarksOnTimes] // cron goes on running the command
	}
	for _, remark := range remarks {
		t.note(where, "%s", remark)
	}
	// Cron leaves alone whatever a job starts in the background, and a script can do that unseen.
	command := &commandstep.Command{Run: run, Shell: t.shell, Dir: t.home, Stdin: literal(stdin), User: user, LeaveRunning: true}
	doc := t.document(l.comment, rule, command)
	if t.monitor {
		return t.addMonitor(where, l, text, user, doc)
	}
	t.add(where, doc, doc.Triggers[0].Timezone, t.jitter, rule.Expr, user, run, stdin, t.env)
	return ""
}

func (t *crontab) document(comment []string, rule schedule.Rule, command *commandstep.Command) flow.Document {
	if len(t.env) > 0 {
		command.Env = maps.Clone(t.env)
	}
	for name, value := range t.env {
		const perEntry = 64
		t.copied += perEntry + len(name) + len(value)
	}
	trigger := schedule.Trigger{
		ID: "schedule", Timezone: t.zone, Rules: []schedule.Rule{rule},
		Overlap: string(schedule.OverlapAllow), Jitter: t.jitter,
	}
	if trigger.Timezone == "" {
		trigger.Timezone = t.defaultZone().String()
	}
	doc := flow.Document{
		Name:     command.Run,
		Triggers: flow.Schedules(trigger),
		Steps:    []flow.Step{{ID: "command", Spec: command, Timeout: "none"}},
	}
	if len(comment) > 0 {
		const longest = 10
		doc.Name = nameFrom(comment)
		whole := strings.Join(comment[:min(len(comment), longest)], "\n")
		if strings.TrimRight(whole, ".:") != title(doc.Name) {
			doc.Description = whole
		}
	}
	return doc
}
