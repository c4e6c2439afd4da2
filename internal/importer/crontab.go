package importer

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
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
	if c.Format = c.format; c.Format == "" {
		var open line
		if c.Format, open = detectFormat(text, lines); c.Format == "" {
			word, _ := cutWord(open.command)
			return problem.New("format", "the file does not show whether %q on line %d is a user name, "+
				"as in a system crontab, or the start of the command", word, open.number)
		}
	}
	tab := crontab{conversion: c, env: map[string]string{}}
	for _, l := range lines {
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
		return c.nothingFound("the file holds no crontab job that can be imported, and is not an n8n export.")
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
		t.zone = value
		if loc, err := zone.Load(value); err != nil {
			t.note(where, "CRON_TZ: %v. Choose a zone for the jobs below before publishing them.", err)
		} else if value != "" {
			t.zone = loc.String()
		}
	case "MAILTO", "MAILFROM":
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
			t.note(where, "TZ is passed to the commands and, as in cron, does not move their times; CRON_TZ does.")
		}
	}
}

// addJob converts a line, or says why it cannot.
func (t *crontab) addJob(where string, l line) (fault string) {
	if l.fault != "" {
		return l.fault
	}
	if l.times == reboot {
		return "@reboot names an event, not a time; start this command from the system's service manager"
	}
	rule, remarks, err := cronRule(l.times)
	if err != nil {
		return err.Error()
	}
	text := l.command
	if t.Format == SystemCrontab {
		var user string
		if user, text = cutWord(text); text == "" || strings.Contains(user, "/") {
			return "a system crontab's job needs a user name and then a command"
		}
		remarks = append(remarks, fmt.Sprintf("This job ran as the user %s. Belfry runs every command as "+
			"the account that started it, so check that this account may do the job.", user))
	}
	if option, rest := cutWord(text); option == "-n" || option == "-q" {
		text = rest
		remarks = append(remarks, fmt.Sprintf("The option %s, about cron's mail and log, is not carried over.", option))
	}
	run, stdin := splitInput(text)
	if run = strings.TrimSpace(run); run == "" {
		return "it has no command"
	}
	if stdin != "" {
		remarks = append(remarks, `As in cron, the text after the first % is the command's standard input. `+
			`If that was not meant, move it back into the command, where % needs no backslash.`)
	}
	for _, remark := range remarks {
		t.note(where, "%s", remark)
	}
	t.add(where, t.document(l.comment, rule, run, stdin))
	return ""
}

func (t *crontab) document(comment []string, rule schedule.Rule, run, stdin string) flow.Document {
	command := &flow.Command{Run: run, Shell: t.shell, Dir: t.home, Stdin: literal(stdin)}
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
		Name:     title(run),
		Triggers: []schedule.Trigger{trigger},
		Steps:    []flow.Step{{ID: "command", Command: command, Timeout: "none"}},
	}
	if len(comment) > 0 {
		doc.Name = title(comment[len(comment)-1])
		const longest = 5
		if whole := strings.Join(comment[max(0, len(comment)-longest):], "\n"); title(whole) != doc.Name || strings.HasSuffix(doc.Name, "…") {
			doc.Description = whole
		}
	}
	return doc
}
