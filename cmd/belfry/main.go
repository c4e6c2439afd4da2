// Command belfry is the server and its command-line client.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has one field for each subcommand. A Run method may take a context.Context and a *console.
type commands struct {
	Next  nextCommand  `cmd:"" help:"Print a schedule in words, and its next times."`
	Serve serveCommand `cmd:"" help:"Run the web app and fire schedules."`
	Token tokenCommand `cmd:"" help:"Make API tokens on the server's machine."`
	User  userCommand  `cmd:"" help:"Recover accounts on the server's machine."`

	Import  importCommand  `cmd:"" help:"Turn a crontab or another scheduler's file into drafts."`
	Check   checkCommand   `cmd:"" help:"Validate flow files, with no server."`
	Apply   applyCommand   `cmd:"" help:"Save flow files as drafts, and publish them if asked."`
	Export  exportCommand  `cmd:"" help:"Write flows as files."`
	Run     runCommand     `cmd:"" help:"Run a flow now."`
	Runs    runsCommand    `cmd:"" help:"List runs, and planned times that did not run."`
	Pause   pauseCommand   `cmd:"" help:"Pause a trigger, a flow or everything."`
	Resume  resumeCommand  `cmd:"" help:"End a pause."`
	Freeze  freezeCommand  `cmd:"" help:"Plan a stop of some flows, or of all."`
	Address addressCommand `cmd:"" help:"Print or replace the secret address of a webhook or a monitor."`
	Var     varCommand     `cmd:"" help:"List and set variables."`
	State   stateCommand   `cmd:"" help:"Show and edit what a flow remembers."`

	Connection connectionCommand `cmd:"" help:"Set up and test the APIs, databases and hosts that steps use."`

	Backup  backupCommand  `cmd:"" help:"Copy all data to one file, while serving or not."`
	Restore restoreCommand `cmd:"" help:"Put a backup into an empty data folder or database."`

	Completion completionCommand `cmd:"" help:"Print a script that completes commands and flags in a shell."`
	Complete   completeCommand   `cmd:"" hidden:""`
	Version    versionCommand    `cmd:"" help:"Print the versions of Belfry and its zone data."`
}

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process without waiting.
	context.AfterFunc(ctx, stop)
	if err := run(ctx, os.Args[1:], &console{in: os.Stdin, out: os.Stdout, err: os.Stderr}); err != nil {
		fmt.Fprintln(os.Stderr, "belfry:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, terminal *console) error {
	parser := kong.Must(&commands{},
		kong.Name("belfry"),
		kong.Description("Build flows in the browser, schedule them, and account for every planned time."),
		kong.DefaultEnvars("BELFRY"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Writers(terminal.out, terminal.err),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(terminal),
	)
	dropEmptyVariables()
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see belfry --help)", err)
	}
	return command.Run()
}

// dropEmptyVariables makes BELFRY_X= mean the default, as Compose files and service settings expect.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "BELFRY_") {
			_ = os.Unsetenv(name) // it fails only for a name that is not valid
		}
	}
}
