package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/zone"
	"belfry/web/api"
)

type nextCommand struct {
	Expr  []string `arg:"" help:"A cron expression, in quotes."`
	TZ    string   `name:"tz" default:"UTC" placeholder:"ZONE" help:"The timezone in which to read it."`
	After string   `placeholder:"TIME" help:"List times later than this local date and time, or RFC 3339 time, instead of now."`
	Count int      `short:"n" default:"5" help:"How many times to list."`
	JSON  bool     `name:"json" help:"Print JSON, shaped like the API's preview."`
}

func (c *nextCommand) Run(terminal *console) error {
	if c.Count < 1 || c.Count > schedule.MaxPreview {
		return fmt.Errorf("-n must be from 1 to %d", schedule.MaxPreview)
	}
	loc, err := zone.Load(c.TZ)
	if err != nil {
		return fmt.Errorf("--tz: %w", err)
	}
	after := time.Now()
	if c.After != "" {
		if after, err = schedule.ParseTime(c.After, loc); err != nil {
			return fmt.Errorf("--after: %w", err)
		}
	}
	trigger := schedule.Trigger{Timezone: c.TZ, Rules: []schedule.Rule{{Kind: "cron", Expr: strings.Join(c.Expr, " ")}}}
	plan, problems := schedule.Compile(trigger, schedule.Env{Now: after})
	switch {
	case problems != nil && len(c.Expr) > 1:
		return errors.New(problems[0].Message + ". Put the expression in quotes, or the shell replaces * with file names")
	case problems != nil:
		return errors.New(problems[0].Message)
	case c.JSON:
		return writeJSON(terminal.out, api.PreviewOf(schedule.Summaries(trigger), plan.Preview(c.Count).Entries), "")
	}
	return writeNext(terminal.out, schedule.Summary(trigger), plan, c.Count)
}

func writeNext(out io.Writer, words string, plan *schedule.Plan, count int) error {
	lines := []string{fmt.Sprintf("%s (%s)", words, plan.Location())}
	preview := plan.Preview(count)
	for _, e := range preview.Entries {
		lines = append(lines, strings.TrimSpace(e.At.In(plan.Location()).Format("Mon "+time.RFC3339)+"  "+e.Note))
	}
	if preview.End != "" {
		lines = append(lines, preview.End)
	}
	for _, notice := range plan.Notices() {
		if !preview.Explains(notice) {
			lines = append(lines, "Note: "+notice.Text)
		}
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
