package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"text/tabwriter"
	"time"

	"belfry/internal/app/usecase"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/zone"
	"belfry/web/api"
)

type runsCommand struct {
	Only   string `arg:"" optional:"" name:"flow" help:"Only this flow's runs."`
	Flow   string `hidden:"" help:"The same as the argument, named as in the API."`
	Status string `placeholder:"STATUS" help:"Only queued, running, waiting, succeeded, failed, canceled, interrupted, skipped or missed."`
	Source string `placeholder:"SOURCE" help:"Only schedule, catch_up, manual, backfill, trial, webhook, after or monitor."`
	Limit  int    `short:"n" default:"20" help:"How many rows to print, newest first."`
	TZ     string `name:"tz" default:"UTC" placeholder:"ZONE" help:"The zone to show times in (default: ${default})."`
	JSON   bool   `help:"Print the rows as JSON."`
	client
}

func (c runsCommand) Run(ctx context.Context, terminal *console) error {
	location, err := zone.Load(c.TZ)
	if err != nil {
		return fmt.Errorf("--tz: %w", err)
	}
	all, err := c.fetch(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, all, "  ")
	}
	if len(all.Runs) == 0 {
		_, err := fmt.Fprintln(terminal.out, "No runs match.")
		return err
	}
	table := tabwriter.NewWriter(terminal.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "ID\tSTATUS\tFLOW\tSOURCE\tPLANNED (%s)\tSTARTED\tTOOK\tWHY\n", location)
	for _, row := range all.Runs {
		status := string(row.Status)
		started := format.None
		if row.Count > 1 {
			status += " × " + format.Count(row.Count)
		}
		if !row.StartedAt.IsZero() {
			started = row.StartedAt.In(location).Format("15:04:05.000")
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", row.ID, status, row.Flow, row.Source,
			row.PlannedAt.In(location).Format("Mon "+time.DateTime), started, tookWords(row), plain(withInputs(whyWords(row), row.InputsSummary)))
	}
	return table.Flush()
}

// tookWords gives no duration to a monitor's job that pinged only as it ended.
func tookWords(row api.ListedRun) string {
	if row.Source == ledger.Monitor && row.StartedAt.Equal(row.FinishedAt.Time) {
		return format.None
	}
	return took(row.StartedAt, row.FinishedAt)
}

func withInputs(why, inputs string) string {
	if why == "" || inputs == "" {
		return why + inputs
	}
	return why + " (" + inputs + ")"
}

func whyWords(row api.ListedRun) string {
	if row.QueuedFor != "" && row.QueuedBehind == 0 {
		return "Queued for " + row.QueuedFor
	}
	if row.Afterwards == "" || row.Reason == "" {
		return row.Afterwards + row.Reason
	}
	return row.Afterwards + ". " + row.Reason
}

func (c runsCommand) fetch(ctx context.Context) (all api.RunPage, err error) {
	if c.Limit < 1 {
		return all, errors.New("--limit must be 1 or more")
	}
	if c.Only != "" {
		c.Flow = c.Only
	}
	for all.Runs = []api.ListedRun{}; ; {
		var page api.RunPage
		path := withQuery("/runs", "flow", c.Flow, "status", c.Status, "source", c.Source,
			"limit", strconv.Itoa(min(c.Limit-len(all.Runs), usecase.MaxPageSize)), "cursor", string(all.NextCursor))
		if err := c.call(ctx, http.MethodGet, path, nil, &page); err != nil {
			return all, err
		}
		all.Runs = append(all.Runs, page.Runs...)
		all.NextCursor = page.NextCursor
		if all.NextCursor == "" || len(all.Runs) >= c.Limit {
			return all, nil
		}
	}
}
