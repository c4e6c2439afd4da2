package main

import (
	"errors"
	"fmt"
	"io"

	"belfry/internal/format"
	"belfry/web/api"
)

func (c importCommand) printsCrontab() bool { return c.Monitor && !c.DryRun && c.Dir == "" }

// declined fails where a crontab was expected, so that a script does not install an empty one.
func (c importCommand) declined() error {
	if c.printsCrontab() {
		return errors.New("nothing was stored")
	}
	return nil
}

// printMonitors gives standard output nothing but the crontab, so that it can be saved and installed.
func (c importCommand) printMonitors(terminal *console, stored api.Import) error {
	created := 0
	for _, f := range stored.Flows {
		switch {
		case f.Present:
			fmt.Fprintf(terminal.err, "%s: imported before\n", f.Slug)
		case f.Problems != nil:
			fmt.Fprintf(terminal.err, "%s: left as a draft, which takes no pings: %s\n", f.Slug, plain(f.Problems.Error()))
		default:
			created++
			fmt.Fprintf(terminal.err, "%s: monitor published\n", f.Slug)
		}
	}
	fmt.Fprintf(terminal.err, "Created %s. Install this crontab before the next job is due, or that is recorded as missed.\n",
		format.Plural(created, "monitor"))
	_, err := io.WriteString(terminal.out, stored.Crontab)
	return err
}
