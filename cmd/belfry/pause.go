package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"belfry/internal/format"
	"belfry/internal/schedule"
	"belfry/web/api"
)

// A pauseTarget is what is paused or resumed.
type pauseTarget struct {
	Flow    string `arg:"" optional:"" help:"The flow's slug."`
	Trigger string `placeholder:"ID" xor:"scope" help:"Only this trigger of the flow."`
	All     bool   `xor:"scope" help:"Everything on the server, in place of one flow."`
	JSON    bool   `help:"Print the resulting state as JSON."`
	client
}

type pauseCommand struct {
	pauseTarget
	Note  string `placeholder:"TEXT" help:"Say why, for whoever sees the pause."`
	Until string `placeholder:"TIME" help:"Resume by itself after a duration (2h), or at a time: RFC 3339, or a date and time in UTC."`
}

type resumeCommand struct{ pauseTarget }

func (pauseCommand) Help() string {
	return `Planned times are recorded as skipped, and resuming does not make them up. Webhook deliveries queue, and run afterwards.

    belfry pause order-sync --until 2h --note "Shop upgrade"
    belfry pause --all`
}

func (c pauseCommand) Run(ctx context.Context, terminal *console) (err error) {
	request := api.PauseRequest{}
	ending := ""
	request.Trigger = c.Trigger
	request.Note = c.Note
	if c.Until != "" {
		if length, notOne := schedule.ParseDuration(c.Until); notOne == nil {
			request.Until.Time = time.Now().Add(length).Round(time.Second)
		} else if request.Until.Time, err = schedule.ParseTime(c.Until, time.UTC); err != nil {
			return fmt.Errorf("--until takes a duration such as 2h, or a time: %w", err)
		}
		ending = " until " + format.Exact(request.Until.UTC())
	}
	return c.send(ctx, terminal, "/pause", request, "Paused %s"+ending+".\n")
}

func (c resumeCommand) Run(ctx context.Context, terminal *console) error {
	if err := c.send(ctx, terminal, "/resume", api.ResumeRequest{Trigger: c.Trigger}, "Resumed %s.\n"); err != nil || c.All {
		return err
	}
	var global api.GlobalPause
	err := c.call(ctx, http.MethodGet, "/pause", nil, &global)
	if global.Paused {
		fmt.Fprintln(terminal.err, `Everything is still paused; "belfry resume --all" lifts that.`)
	}
	return err
}

func (t pauseTarget) send(ctx context.Context, terminal *console, path string, request any, done string) error {
	subject := "everything"
	if t.All == (t.Flow != "") {
		return errors.New("name one flow, or give --all for everything")
	}
	if !t.All {
		path = flowPath(t.Flow) + path
		subject = t.Flow
	}
	if t.Trigger != "" {
		subject = "trigger " + t.Trigger + " of " + subject
	}
	var state json.RawMessage
	if err := t.call(ctx, http.MethodPost, path, request, &state); err != nil {
		return err
	}
	if t.JSON {
		return writeJSON(terminal.out, state, "  ")
	}
	_, err := fmt.Fprintf(terminal.out, done, subject)
	return err
}
