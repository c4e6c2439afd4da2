package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/importer"
	"belfry/internal/problem"
	"belfry/internal/zone"
	"belfry/web/api"
)

type importCommand struct {
	File       string `arg:"" help:"A crontab, systemd timers, Kubernetes CronJobs, a GitHub Actions workflow or an n8n export, or - for standard input."`
	TZ         string `name:"tz" placeholder:"ZONE" help:"The zone that it ran in, where the file names none."`
	CronTZ     *bool  `name:"cron-tz" negatable:"" help:"Whether its cron followed CRON_TZ, as cronie does and Debian's does not."`
	User       string `placeholder:"NAME" help:"The account that a user's crontab or systemd service runs as (default: the server's own, or the connection's)."`
	System     *bool  `negatable:"" help:"Whether the crontab has a user name before each command, where the file leaves that open."`
	From       string `placeholder:"DATE" help:"The date of one run of n8n's every-N rules, to keep them in step."`
	MoveTokens bool   `xor:"json,dir,tokens" help:"Store the passwords and keys that it holds as secrets."`
	MoveToken  []int  `xor:"json,dir,tokens" placeholder:"N" help:"Store only the tokens with these numbers, as in 1,3. --dry-run lists them."`
	Host       string `placeholder:"NAME" xor:"where" help:"The ssh connection on which its commands are to run (default: on the server)."`
	Monitor    bool   `xor:"where" help:"Leave a crontab's jobs where they are: publish a monitor for each, and print the crontab with its pings."`
	DryRun     bool   `help:"Only show what the file would become."`
	Yes        bool   `short:"y" help:"Ask nothing at the terminal."`
	Dir        string `placeholder:"DIR" xor:"dir,output" help:"Write flow files into this folder, in place of creating drafts."`
	JSON       bool   `xor:"json,output" help:"Print the flows and notes as JSON, and store nothing."`
	client
}

func (importCommand) Help() string {
	return `It shows each schedule in words, its next runs and what is not carried over. Then, given a token,
it creates the flows as drafts, which fire nothing until someone publishes them.

    crontab -l | belfry import - --tz Europe/Berlin
    ssh web-1 crontab -l | belfry import - --tz UTC --host web-1
    belfry import /etc/crontab --tz UTC --dir flows/
    crontab -l | belfry import - --tz UTC --monitor > pinged && crontab pinged`
}

func (c importCommand) Run(ctx context.Context, terminal *console) error {
	source, err := readInput(c.File, terminal.in, importer.MaxBytes)
	if err != nil {
		return err
	}
	var person *interview
	if !c.Yes && !c.JSON && c.File != "-" && isTerminal(terminal.in) {
		person = &interview{bufio.NewReader(terminal.in), terminal.err}
	}
	options := c.options()
	var result *importer.Result
	if person != nil {
		result, err = person.settle(source, &options)
	} else {
		result, err = importer.Read(source, options)
	}
	if err == nil {
		err = c.check(result)
	}
	if problems, ok := errors.AsType[problem.List](err); ok {
		return c.inFlagTerms(problems)
	} else if err != nil {
		return err
	}
	for _, question := range result.Questions {
		message := "Shown on a guess, because " + question.Message + flagAdvice(question.Path, options.SuggestedZone) + "."
		result.Notes = append(result.Notes, importer.Note{Message: message})
	}
	if c.JSON {
		return printImportJSON(terminal.out, result)
	}
	report := terminal.out
	if c.printsCrontab() {
		report = terminal.err
	}
	printImport(report, result, options.Now)
	printTokens(terminal.out, result, c.choice())
	switch {
	case c.DryRun:
		fmt.Fprintln(terminal.out, "Dry run, so nothing was stored.")
	case c.Dir != "":
		return c.write(terminal.out, result)
	case c.Token == "" && c.Monitor:
		return errors.New("nothing was stored: give --token, as the pings need the addresses of monitors on a server")
	case c.Token == "":
		fmt.Fprintln(terminal.out, "Nothing was stored. Give --token to create these as drafts, or --dir to write them as files.")
	default:
		if person != nil {
			if agreed, err := c.confirm(person, result); err != nil || !agreed {
				return cmp.Or(err, c.declined())
			}
		}
		fmt.Fprintf(terminal.err, "Storing %s…\n", format.Plural(len(result.Flows), "flow"))
		return c.store(ctx, terminal, source, options)
	}
	return nil
}

func (c importCommand) options() importer.Options {
	options := importer.Options{Zone: c.TZ, SuggestedZone: zone.Host(), User: c.User, From: c.From, Host: c.Host, Monitor: c.Monitor, Now: time.Now()}
	if c.System != nil {
		options.Format = crontabFormat(*c.System)
	}
	if c.CronTZ != nil {
		options.CronTZ = cronTZAnswer(*c.CronTZ)
	}
	return options
}

func (c importCommand) choice() importer.TokenChoice {
	return importer.TokenChoice{All: c.MoveTokens, Numbers: c.MoveToken}
}

// check lets a guess be shown, and never kept.
func (c importCommand) check(result *importer.Result) error {
	keeps := !c.DryRun && !c.JSON && (c.Dir != "" || c.Token != "")
	if keeps && result.Questions != nil {
		return result.Questions
	}
	_, err := c.choice().Among(result.Tokens)
	return err
}

// flagAdvice says how to answer the question at a path, if there is one.
func flagAdvice(path, suggestedZone string) string {
	return map[string]string{
		"format":   "; give --system or --no-system",
		"cron_tz":  "; give --cron-tz if it was followed, or --no-cron-tz",
		"timezone": "; give --tz " + suggestedZone + " if that is the one",
	}[path]
}

func (c importCommand) inFlagTerms(problems problem.List) error {
	flags := map[string]string{"from": "--from", "monitor": "--monitor", "move_token": "--move-token"}
	if c.TZ != "" {
		flags["timezone"] = "--tz"
	}
	lines := make([]string, len(problems))
	for i, p := range problems {
		if flags[p.Path] == "" {
			p.Message += flagAdvice(p.Path, zone.Host())
		}
		p.Path = cmp.Or(flags[p.Path], c.File)
		if p.Line > 0 {
			p.Path = fmt.Sprintf("%s:%d", p.Path, p.Line)
			p.Line = 0
		}
		lines[i] = plain(p.String())
	}
	return errors.New(strings.Join(lines, "\n"))
}

func printTokens(w io.Writer, result *importer.Result, choice importer.TokenChoice) {
	if len(result.Tokens) == 0 {
		return
	}
	fmt.Fprintf(w, "The file holds %s as plain text:\n", format.Plural(len(result.Tokens), "token"))
	for _, token := range result.Tokens {
		fmt.Fprintf(w, "  %d  %s\n", token.Number, tokenWords(result, token))
	}
	if !choice.Any() {
		fmt.Fprintln(w, "--move-tokens stores them all as secrets, and --move-token those whose numbers you give.")
	}
	fmt.Fprintln(w)
}

func printImportJSON(w io.Writer, result *importer.Result) error {
	return format.WriteJSONLists(w, "  ", struct{}{},
		format.JSONList{Name: "flows", Length: len(result.Flows), Item: func(i int) any { return result.Flows[i].Document() }},
		format.JSONList{Name: "notes", Length: len(result.Notes), Item: func(i int) any { return result.Notes[i].String() }})
}

func printImport(out io.Writer, result *importer.Result, now time.Time) {
	w := bufio.NewWriter(out)
	defer w.Flush()
	for _, f := range result.Flows {
		outlook := f.Outlook(flow.Env{Now: now})
		fmt.Fprintf(w, "%s  (%s)\n", plain(outlook.Document.Name), f.Slug)
		for _, words := range outlook.Words {
			fmt.Fprintf(w, "  %s\n", words)
		}
		var next []string
		for _, at := range outlook.Next {
			next = append(next, format.DateTime(at, now))
		}
		if next != nil {
			fmt.Fprintf(w, "  Next: %s\n", strings.Join(next, "; "))
		}
		if outlook.Problems != nil {
			fmt.Fprintf(w, "  %s to settle before it can be published\n", format.Plural(len(outlook.Problems), "problem"))
		}
		fmt.Fprintln(w)
	}
	if result.Notes != nil {
		fmt.Fprintln(w, "Not carried over, or not exactly:")
		for _, note := range result.Notes {
			fmt.Fprintf(w, "  %s\n", plain(note.String()))
		}
		fmt.Fprintln(w)
	}
}

// confirm asks which tokens to move, unless a flag says, and then whether to go ahead.
func (c *importCommand) confirm(person *interview, result *importer.Result) (agreed bool, err error) {
	if c.Monitor {
		return person.yesOrNo("n", "Publish %s on %s? [y/N] ", format.Plural(len(result.Flows), "monitor"), c.address())
	}
	if !c.choice().Any() {
		if c.MoveToken, err = person.chooseTokens(result); err != nil {
			return false, err
		}
	}
	return person.yesOrNo("n", "Create %s on %s? [y/N] ", format.Plural(len(result.Flows), "draft"), c.address())
}

func (c importCommand) write(w io.Writer, result *importer.Result) error {
	for _, f := range result.Flows {
		path := filepath.Join(c.Dir, f.Slug+".yaml")
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("nothing was written, because %s exists; choose an empty folder", path)
		}
	}
	for _, f := range result.Flows {
		if err := writeFlowFile(c.Dir, f.Slug, f.Document()); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "Wrote %s to %s.\n", format.Plural(len(result.Flows), "flow"), c.Dir)
	return err
}

func (c importCommand) store(ctx context.Context, terminal *console, source []byte, options importer.Options) error {
	var stored api.Import
	numbers := make([]string, len(c.MoveToken))
	for i, number := range c.MoveToken {
		numbers[i] = strconv.Itoa(number)
	}
	// A CRON_TZ that raised no question here is the zone of this machine, which the server's may not be.
	path := withQuery("/import", "timezone", options.Zone, "cron_tz", cmp.Or(options.CronTZ, importer.CronTZFollowed),
		"user", options.User, "format", string(options.Format), "from", options.From, "monitor", strconv.FormatBool(c.Monitor),
		"host", options.Host, "move_tokens", strconv.FormatBool(c.MoveTokens), "move_token", strings.Join(numbers, ","))
	if err := c.call(ctx, http.MethodPost, path, source, &stored); err != nil {
		return err
	}
	if c.Monitor {
		return c.printMonitors(terminal, stored)
	}
	w := terminal.out
	created := 0
	for _, f := range stored.Flows {
		if f.Present {
			fmt.Fprintf(w, "%s: imported before\n", f.Slug)
		} else {
			created++
			fmt.Fprintf(w, "%s: draft created\n", f.Slug)
		}
	}
	for _, token := range stored.Tokens {
		if token.Moved {
			fmt.Fprintf(w, "%s is now in the secret %s\n", plain(token.Field), token.Secret)
		}
	}
	if created == 0 {
		_, err := fmt.Fprintln(w, "Nothing was stored, because all of it was imported before.")
		return err
	}
	_, err := fmt.Fprintf(w, "Created %s. Nothing fires before you publish: %s%s\n", format.Plural(created, "draft"), c.address(), stored.Review)
	return err
}
