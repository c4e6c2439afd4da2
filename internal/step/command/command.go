// Package commandstep is the kind of step that runs a script, on the server or on another host.
package commandstep

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/problem"
	"belfry/internal/remote"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:        "command",
	Label:       "Command",
	Icon:        "terminal",
	About:       "Run a script here or on another host",
	Doc:         "Run a shell command, on the server or on another host. Gives exit_code, stdout and stderr.",
	New:         func() step.Spec { return &Command{} },
	Traits:      step.Traits{Queue: step.CommandQueue, Timeout: "24h", LiveLog: true, CleansUp: true, ToldPlannedTime: true},
	Unavailable: unavailable,
}

// TurnedOff is why a command step is refused on a server started with --no-commands.
const TurnedOff = "commands are turned off on this server (--no-commands)"

func unavailable(env step.Env, spec step.Spec) string {
	if env.NoCommands && !spec.(*Command).isRemote() {
		return "Commands are switched off on this server."
	}
	return ""
}

// Command runs a script.
type Command struct {
	Host         string            `json:"host,omitempty" doc:"The ssh connection to the host to run it on. By default it runs on the server."`
	Run          string            `json:"run" doc:"The command. It is never templated: pass data through env or stdin."`
	Shell        string            `json:"shell,omitempty" doc:"The shell to run it with. By default the interpreter that a first line such as #!/bin/bash names, or else sh."`
	Dir          string            `json:"dir,omitempty" doc:"The folder to run it in."`
	Env          map[string]string `json:"env,omitempty" doc:"Variables by name."`
	Stdin        string            `json:"stdin,omitempty" doc:"Text for its standard input."`
	User         string            `json:"user,omitempty" doc:"The account to run it as. By default the server's own, or the connection's; any other needs that to be root."`
	LeaveRunning bool              `json:"leave_running,omitempty" doc:"Let what it starts in the background live on after it exits, as under cron."`
}

func (c *Command) isRemote() bool { return c.Host != "" }

// Refine implements step.Refiner. A command on another host gives no power over the server and uses
// none of its slots. Who may write one is for its connection to say.
func (c *Command) Refine(traits step.Traits) step.Traits {
	if c.isRemote() {
		return step.Traits{OpenToEditors: true, Outlives: true, Timeout: traits.Timeout, LiveLog: true, ToldPlannedTime: true}
	}
	return traits
}

func (c *Command) Summary() string {
	if c.isRemote() {
		return c.Host + ": " + c.Run
	}
	return c.Run
}

// Caption names the host and the account, as those decide what the command can do.
func (c *Command) Caption() string {
	caption := Kind.Label
	if c.isRemote() {
		caption += " on " + c.Host
	}
	if c.User != "" {
		caption += " as " + c.User
	}
	return caption
}

func (c *Command) Form() []stepform.Control {
	ownAccount := "The server's"
	if c.isRemote() {
		ownAccount = "The connection's"
	}
	return []stepform.Control{
		stepform.Connection{Path: "command.host", Label: "Run on", Kinds: []string{sshconn.Kind.Name}, None: "This server", Value: &c.Host},
		stepform.Text{
			Path: "command.run", Label: "Command", Value: &c.Run, Rows: 4,
			Placeholder: "./backup.sh",
			Hint:        `A first line such as #!/bin/bash chooses the interpreter. Pass values in as variables below and read them as "$NAME"; {{ }} is not expanded here.`,
		},
		stepform.Pairs{Path: "command.env", Label: "Environment variables", Noun: "Variable", Value: &c.Env},
		stepform.Row{Controls: []stepform.Control{
			stepform.Line{Path: "command.user", Label: "User", Value: &c.User, Placeholder: ownAccount},
			stepform.Line{Path: "command.dir", Label: "Working folder", Value: &c.Dir, Placeholder: "Home"},
			stepform.Line{Path: "command.shell", Label: "Shell", Value: &c.Shell, Placeholder: "sh"},
		}},
		stepform.Text{Path: "command.stdin", Label: "Standard input", Value: &c.Stdin, Rows: 2},
		stepform.Checkbox{
			Path: "command.leave_running", Label: "Leave background processes running", Value: &c.LeaveRunning,
			Hint: "As under cron. Otherwise they end a second after the command does.",
		},
	}
}

func (c *Command) Templates(visit step.Visitor) {
	visit.Pairs("command.env", c.Env)
	visit.Text("command.stdin", &c.Stdin)
}

func (c *Command) Outputs() []string { return []string{"exit_code", "stdout", "stderr"} }

var validVariable = regexp.MustCompile(`^\s*[^\s=]+\s*$`)

func (c *Command) Check(check *step.Checker) {
	if check.NoCommands && !c.isRemote() {
		check.Add("command", TurnedOff)
	}
	if strings.TrimSpace(c.Run) == "" {
		check.Add("command.run", "give a command to run")
	}
	shell, _ := programOf(strings.Fields(c.Shell))
	shebang, _ := programOf(c.shebang())
	if shell != "" && shebang != "" && !namesProgram(c.Shell, shebang) {
		check.Add("command.shell", "is %s, but the command's first line asks for %s; remove one of the two", shell, shebang)
	}
	if check.OnServer && !c.isRemote() {
		_, err := findAccount(c.User)
		check.AddError("command.user", err)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		path := problem.Field("command.env", name)
		if !validVariable.MatchString(name) {
			check.Add(path, "%q is not a variable name; leave out spaces and =", name)
		} else if err := remote.CheckName(strings.TrimSpace(name)); err != nil && c.isRemote() {
			check.AddError(path, err)
		} else if c.Env[name] == "" && strings.Contains(c.Run, "${"+name+":?") {
			check.Add(path, "give it a value: the command stops if %s is empty", name)
		}
	}
}

// Present leaves out stdout and stderr, which the log has.
func (c *Command) Present(input, output json.RawMessage) []step.Section {
	fields := step.JSONFields(input)
	lines := []string{step.JSONText(fields["run"]), ""}
	lines = append(lines, step.JSONLines(fields["env"], "=")...)
	for _, name := range []string{"host", "user", "shell", "dir", "stdin"} {
		if value := step.JSONText(fields[name]); value != "" {
			lines = append(lines, name+": "+value)
		}
	}
	return []step.Section{
		{Title: "Command", Text: strings.TrimSpace(strings.Join(lines, "\n"))},
		{Title: "Exit code", Text: step.JSONText(step.JSONFields(output)["exit_code"])},
	}
}
