package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
	"belfry/web/api"
)

type nextCommand struct {
	Text  []string `arg:"" help:"A schedule in quotes: English, cron, an RRULE, OnCalendar and more. With -, it is read from standard input."`
	TZ    string   `name:"tz" default:"UTC" placeholder:"ZONE" help:"The timezone of a text that names none."`
	Flow  string   `placeholder:"SLUG" help:"The flow that it is for, which fixes a Jenkins H."`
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
	text, err := c.text(terminal.in)
	if err != nil {
		return err
	}
	setting := reading.Setting{Timezone: c.TZ, Now: after, Seed: c.Flow}
	read, err := readSchedule(text, setting)
	if err != nil {
		return c.explain(err)
	}
	plan, problems := schedule.Compile(read.Trigger, setting.Env())
	switch {
	case problems != nil:
		return problems
	case c.JSON:
		return writeJSON(terminal.out, api.PreviewOf(authoring.PreviewOf(read.Trigger, plan, c.Count)).Of(read), "")
	}
	return writeNext(terminal.out, read, plan, c.Count)
}

func (c *nextCommand) text(stdin io.Reader) (string, error) {
	if !slices.Equal(c.Text, []string{"-"}) {
		return strings.Join(c.Text, " "), nil
	}
	// One byte more than can be read is enough for the text to be refused.
	text, err := io.ReadAll(io.LimitReader(stdin, typed.MaxBytes+1))
	return string(text), err
}

// readSchedule takes what a cron rule accepts as that rule does, even if all its times have passed.
func readSchedule(text string, setting reading.Setting) (reading.Reading, error) {
	asCron := schedule.Rule{Kind: "cron", Expr: text}
	if !asCron.IsValid() {
		return typed.Read(text, setting)
	}
	trigger := schedule.Trigger{Timezone: setting.Timezone, Rules: []schedule.Rule{asCron}}
	return reading.Reading{Trigger: trigger, Words: schedule.Summary(trigger)}, nil
}

// explain adds the readings to choose from, or what the shell may have done to the text.
func (c *nextCommand) explain(err error) error {
	message := err.Error()
	refusal, refused := errors.AsType[*reading.Refusal](err)
	if refused && len(refusal.Readings) > 0 {
		for _, choice := range refusal.Readings {
			message += fmt.Sprintf("\n  %s (%s)", choice.Words, choice.Trigger.Timezone)
		}
	} else if len(c.Text) > 1 {
		message = strings.TrimSuffix(message, ".") + ". Put the schedule in quotes, or the shell replaces * with file names"
	}
	return errors.New(message)
}

func writeNext(out io.Writer, read reading.Reading, plan *schedule.Plan, count int) error {
	lines := []string{fmt.Sprintf("%s (%s)", read.Words, plan.Location())}
	preview := plan.Preview(count)
	for _, e := range preview.Entries {
		lines = append(lines, strings.TrimSpace(e.At.In(plan.Location()).Format("Mon "+time.RFC3339)+"  "+e.Note))
	}
	if preview.End != "" {
		lines = append(lines, preview.End)
	}
	for _, assumed := range read.Assumed {
		lines = append(lines, "Note: "+assumed)
	}
	for _, notice := range plan.Notices() {
		if !preview.Explains(notice) {
			lines = append(lines, "Note: "+notice.Text)
		}
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
