package main

import (
	"bufio"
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
	"belfry/web/api"
)

type importCommand struct {
	File       string `arg:"" help:"A crontab or an n8n export, or - for standard input."`
	TZ         string `name:"tz" placeholder:"ZONE" help:"The zone that it ran in, where the file names none (default: UTC)."`
	System     *bool  `negatable:"" help:"Whether the crontab has a user name before each command, where the file leaves that open."`
	From       string `placeholder:"DATE" help:"The date of one run of n8n's every-N rules, to keep them in step."`
	MoveTokens bool   `xor:"json,dir" help:"Store the passwords and keys that it holds as secrets."`
	DryRun     bool   `help:"Only show what the file would become."`
	Yes        bool   `short:"y" help:"Do not ask before creating the drafts."`
	Dir        string `placeholder:"DIR" xor:"dir,output" help:"Write flow files into this folder, in place of creating drafts."`
	JSON       bool   `xor:"json,output" help:"Print the flows and notes as JSON, and store nothing."`
	client
}

func (importCommand) Help() string {
	return `It shows each schedule in words, its next runs and what is not carried over. Then, given a token,
it creates the flows as drafts, which fire nothing until someone publishes them.

    crontab -l | belfry import - --tz Europe/Berlin
    belfry import /etc/crontab --system --dir flows/`
}

func (c importCommand) Run(ctx context.Context, terminal *console) error {
	source, err := readInput(c.File, terminal.in, importer.MaxBytes)
	if err != nil {
		return err
	}
	options := importer.Options{Zone: c.TZ, From: c.From, Now: time.Now()}
	if c.System != nil {
		options.Format = map[bool]importer.Format{true: importer.SystemCrontab, false: importer.UserCrontab}[*c.System]
	}
	result, err := importer.Read(source, options)
	if problems, ok := errors.AsType[problem.List](err); ok {
		return c.inFlagTerms(problems)
	} else if err != nil {
		return err
	}
	if c.JSON {
		return printImportJSON(terminal.out, result)
	}
	printImport(terminal.out, result, options.Now)
	if tokens := result.Tokens(nil); tokens != nil && !c.MoveTokens {
		fmt.Fprintf(terminal.out, "The file holds %s as plain text, such as %s in %s. --move-tokens stores them as secrets.\n\n",
			format.Plural(len(tokens), "token"), plain(tokens[0].Field), tokens[0].Flow)
	}
	switch {
	case c.DryRun:
		fmt.Fprintln(terminal.out, "Dry run, so nothing was stored.")
	case c.Dir != "":
		return c.write(terminal.out, result)
	case c.Token == "":
		fmt.Fprintln(terminal.out, "Nothing was stored. Give --token to create these as drafts, or --dir to write them as files.")
	case c.confirmed(terminal, len(result.Flows)):
		fmt.Fprintf(terminal.err, "Storing %s…\n", format.Plural(len(result.Flows), "flow"))
		return c.store(ctx, terminal.out, source, options)
	}
	return nil
}

func (c importCommand) inFlagTerms(problems problem.List) error {
	lines := make([]string, len(problems))
	for i, p := range problems {
		if p.Path == "format" {
			p.Message += "; give --system or --no-system"
		}
		p.Path = map[string]string{"timezone": "--tz", "from": "--from", "file": c.File, "format": c.File}[p.Path]
		if p.Line > 0 {
			p.Path, p.Line = fmt.Sprintf("%s:%d", p.Path, p.Line), 0
		}
		lines[i] = plain(p.String())
	}
	return errors.New(strings.Join(lines, "\n"))
}

func printImportJSON(w io.Writer, result *importer.Result) error {
	documents, notes := []flow.Document{}, []string{}
	for _, f := range result.Flows {
		documents = append(documents, f.Document)
	}
	for _, note := range result.Notes {
		notes = append(notes, note.String())
	}
	return writeJSON(w, map[string]any{"flows": documents, "notes": notes}, "  ")
}

func printImport(out io.Writer, result *importer.Result, now time.Time) {
	w := bufio.NewWriter(out)
	defer w.Flush()
	for _, f := range result.Flows {
		outlook := f.Outlook(flow.Env{Now: now})
		fmt.Fprintf(w, "%s  (%s)\n", plain(f.Document.Name), f.Slug)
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

func (c importCommand) confirmed(terminal *console, flows int) bool {
	if c.Yes || c.File == "-" || !isTerminal(terminal.in) {
		return true
	}
	fmt.Fprintf(terminal.err, "Create %s on %s? [y/N] ", format.Plural(flows, "draft"), c.address())
	answer, _ := bufio.NewReader(terminal.in).ReadString('\n') // no answer is a no
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}

func (c importCommand) write(w io.Writer, result *importer.Result) error {
	for _, f := range result.Flows {
		path := filepath.Join(c.Dir, f.Slug+".yaml")
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("nothing was written, because %s exists; choose an empty folder", path)
		}
	}
	for _, f := range result.Flows {
		if err := writeFlowFile(c.Dir, f.Slug, f.Document); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "Wrote %s to %s.\n", format.Plural(len(result.Flows), "flow"), c.Dir)
	return err
}

func (c importCommand) store(ctx context.Context, w io.Writer, source []byte, options importer.Options) error {
	var stored api.Import
	path := withQuery("/import", "timezone", options.Zone, "format", string(options.Format), "from", options.From,
		"move_tokens", strconv.FormatBool(c.MoveTokens))
	if err := c.call(ctx, http.MethodPost, path, source, &stored); err != nil {
		return err
	}
	created := 0
	for _, f := range stored.Flows {
		if f.Present {
			fmt.Fprintf(w, "%s: imported before\n", f.Slug)
		} else {
			created++
			fmt.Fprintf(w, "%s: draft created\n", f.Slug)
		}
	}
	if c.MoveTokens {
		for _, token := range stored.Tokens {
			fmt.Fprintf(w, "%s is now in the secret %s\n", plain(token.Field), token.Secret)
		}
	}
	_, err := fmt.Fprintf(w, "Created %s. Nothing fires until it is published: %s/flows\n", format.Plural(created, "draft"), c.address())
	return err
}
