package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"belfry/internal/format"
	"belfry/internal/zone"
	"belfry/web/api"
)

type freezeCommand struct {
	Set    setFreezeCommand    `cmd:"" help:"Plan a freeze, or change one."`
	List   listFreezesCommand  `cmd:"" help:"List the freezes."`
	Delete deleteFreezeCommand `cmd:"" help:"Call off a freeze, or end it now."`
}

type setFreezeCommand struct {
	Name     string   `arg:"" help:"The freeze's name, such as year-end."`
	From     string   `placeholder:"TIME" help:"Its first day, or the time at which it starts (default: now)."`
	Until    string   `required:"" placeholder:"TIME" help:"Its last day, or the time at which it ends."`
	Timezone string   `placeholder:"ZONE" help:"The zone of those dates and times (default: UTC)."`
	Tag      []string `placeholder:"TAG" help:"Stop only the flows with this tag. It may be repeated."`
	Note     string   `placeholder:"TEXT" help:"Say why, for whoever sees the freeze."`
	JSON     bool     `help:"Print the freeze as JSON."`
	client
}

func (setFreezeCommand) Help() string {
	return `Planned times within it are recorded as skipped, and webhook deliveries wait for its end.

    belfry freeze set year-end --from 2027-12-20 --until 2028-01-02 --timezone Europe/Berlin --tag finance`
}

func freezePath(name string) string { return "/freezes/" + url.PathEscape(strings.TrimSpace(name)) }

func (c setFreezeCommand) Run(ctx context.Context, terminal *console) error {
	request := api.FreezeRequest{From: c.From, Until: c.Until, Timezone: c.Timezone, Tags: c.Tag, Note: c.Note}
	var freeze api.Freeze
	if err := c.call(ctx, http.MethodPut, freezePath(c.Name), request, &freeze); err != nil {
		return err
	}
	for _, tag := range freeze.UnusedTags {
		fmt.Fprintf(terminal.err, "No flow has the tag %s.\n", plain(tag))
	}
	if c.JSON {
		return writeJSON(terminal.out, freeze, "  ")
	}
	_, err := fmt.Fprintf(terminal.out, "The freeze %s stops %s from %s until %s.\n",
		freeze.Name, frozenFlows(freeze), freezeTime(freeze, freeze.From), freezeTime(freeze, freeze.Until))
	return err
}

func frozenFlows(freeze api.Freeze) string {
	if len(freeze.Tags) == 0 {
		return "all flows"
	}
	return "flows tagged " + plain(format.Joined(freeze.Tags, "or"))
}

func freezeTime(freeze api.Freeze, at api.Time) string {
	loc, err := zone.Load(freeze.Timezone)
	if err != nil {
		loc = time.UTC
	}
	return at.In(loc).Format("2006-01-02 15:04 MST")
}

type listFreezesCommand struct {
	JSON bool `help:"Print them as JSON."`
	client
}

func (c listFreezesCommand) Run(ctx context.Context, terminal *console) error {
	var list api.FreezeList
	if err := c.call(ctx, http.MethodGet, "/freezes", nil, &list); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(terminal.out, list, "  ")
	}
	table := tabwriter.NewWriter(terminal.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tFROM\tUNTIL\tSTOPS\tNOTE")
	for _, f := range list.Freezes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", f.Name, f.State, freezeTime(f, f.From), freezeTime(f, f.Until), frozenFlows(f), plain(f.Note))
	}
	return table.Flush()
}

type deleteFreezeCommand struct {
	Name string `arg:"" help:"The freeze's name."`
	client
}

func (c deleteFreezeCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.call(ctx, http.MethodDelete, freezePath(c.Name), nil, nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(terminal.out, "Deleted the freeze %s.\n", c.Name)
	return err
}
